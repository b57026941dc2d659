"""A fit in brief: for scripts as JSON, and for the terminal."""

from ratingopt.fitting import Fit


def facts(fit: Fit) -> dict[str, object]:
    """Outside scripts rely on these keys. Add freely, but rename none."""
    dataset, model, result = fit.dataset, fit.model, fit.result
    return {
        "rows_read": len(dataset.ratios),
        "rows_used": len(dataset.good),
        "good": int(dataset.good.sum()),
        "bad": int((~dataset.good).sum()),
        "target": dataset.target.column.name,
        "id": dataset.firm.name if dataset.firm else None,
        "date": dataset.date.name if dataset.date else None,
        "candidates": list(dataset.ratios.columns),
        "variables": list(model.variables),
        "classifier": model.shape.classifier,
        "inside": model.shape.inside,
        "q": model.q,
        "b": model.b.tolist(),
        "B": model.B.tolist(),
        "objective": result.objective,
        "bound": result.bound,
        "gap": result.gap,
        "status": result.status,
        "solvers": list(result.solvers),
        "auc_train": fit.auc_train,
        "auc_validation": fit.validation.auc if fit.validation else None,
        "fit_seconds": fit.seconds,
        "notes": dataset.notes,
    }


def digest(fit: Fit) -> str:
    model, good = fit.model, fit.dataset.good
    unseen = f"{fit.validation.auc:.3f} on unseen firms, " if fit.validation else ""
    return (
        f"Rows: {len(good):,} used, {good.sum():,} good ({model.good_means}), {(~good).sum():,} bad\n"
        f"Model: {model.shape}, q = {model.q:g} ({fit.result.status})\n"
        f"Variables: {', '.join(model.variables)}\n"
        f"AUC: {unseen}{fit.auc_train:.3f} on fitted firms"
    )
