"""A fit in brief: for scripts as JSON, and for the terminal."""

import math
from dataclasses import asdict

from ratingopt.dataset.dataset import Dataset
from ratingopt.report.benchmarks import benchmark_facts, in_words
from ratingopt.report.fit import analysis, demands, findings, variables
from ratingopt.report.fit.verdict import verdict
from ratingopt.report.wording import has_bound, with_interval
from ratingopt.training.one_row import one_row_auc
from ratingopt.training.pipeline import ValidatedFit
from ratingopt.validation.factors import Factor


def table_facts(dataset: Dataset) -> dict[str, object]:
    """Return the JSON facts about `dataset`, such as its numbers of rows and its columns' roles."""
    return {
        "rows_read": len(dataset.ratios),
        "rows_used": len(dataset.good),
        "good": int(dataset.good.sum()),
        "bad": int((~dataset.good).sum()),
        "target": dataset.target.column.name,
        "id": dataset.rows.firm.name if dataset.rows.firm else None,
        "date": dataset.rows.date.name if dataset.rows.date else None,
        "weight": dataset.schema.weight,
        "candidates": list(dataset.ratios.columns),
        "formulas": {name: each.text for name, each in dataset.derivation.formulas.items()},
        "notes": dataset.rows.notes,
    }


def facts(fit: ValidatedFit) -> dict[str, object]:
    """Return the facts of `fit` that `solve --json` prints.

    Outside scripts rely on these keys. Add freely, but rename none.
    """
    model, result = fit.model, fit.final.result
    folds, later = fit.validation or (None, None)
    rivals = folds.challengers if folds else []
    by_grades = demands.grade_aucs(fit) if model.pairs == "grades" else (None, None)
    own = list(zip(model.variables, model.score.specs, model.score.effects, strict=True))
    return {
        **table_facts(fit.dataset),
        "screened": list(fit.final.pool),
        "variables": list(model.variables),
        "classifier": model.shape.classifier,
        "inside": model.shape.inside,
        "q": model.q,
        "scaling": fit.final.candidate.scaling,
        "b": model.b.tolist(),
        "B": model.B.tolist(),
        "blank_effects": {
            name: effect
            for name, effect in zip(model.variables, model.score.blank_effects.tolist(), strict=True)
            if effect
        },
        "level_effects": {
            name: dict(zip(spec.levels, effects.levels, strict=True))
            for name, spec, effects in own
            if spec.levels
        },
        "turning": variables.turning(fit),
        "directions": variables.directions(fit),
        **asdict(model.constraints),
        "negative_worst": variables.negative_worst(fit),
        "zero_apart": variables.zero_apart(fit),
        "rows_without_grade": int(model.withheld(fit.dataset.ratios).sum()),
        "pairs": model.pairs,
        "grades": list(model.scale.names),
        "cutoffs": list(model.scale.cutoffs),
        "central_tendency": model.scale.central_tendency,
        "pd_floor": model.scale.floor,
        "grade_probabilities": list(model.scale.grade_probabilities),
        "method": fit.settings.method,
        "objective": result.objective,
        "bound": result.bound,
        "gap": result.gap,
        "nodes": result.nodes,
        "status": result.status,
        "solvers": list(result.solvers),
        "auc_train": fit.measures.auc,
        "auc_validation": folds.auc.value if folds else None,
        "auc_interval": [folds.auc.low, folds.auc.high] if folds else None,
        "auc_folds": [each.auc for each in folds.measures] if folds else [],
        "auc_one_row": alone.value if (alone := one_row_auc(fit)) else None,
        "auc_out_of_time": later.test.auc.value if later else None,
        "grade_auc_train": by_grades[0],
        "grade_auc_validation": by_grades[1],
        "challengers": [
            {"name": name, "auc": auc.value, "lead": lead.value, "lead_interval": [lead.low, lead.high]}
            for name, auc, lead in rivals
        ],
        "benchmarks": benchmark_facts(fit.benchmarks),
        "fit_seconds": fit.final.seconds,
        "factors": list(map(_factor_facts, analysis.factors(fit).values())),
        "verdict": verdict(fit).headline,
        "warnings": list(findings.warnings(fit)),
    }


def _factor_facts(factor: Factor) -> dict[str, object]:
    """The raw values of text have no order, and so no AUC."""
    return {
        "name": factor.name,
        "auc": None if factor.is_text or math.isnan(factor.auc) else factor.auc,
        "blank_share": factor.blank_share,
        "information_value": factor.information_value,
    }


def digest(fit: ValidatedFit) -> str:
    """Return the few lines about `fit` that `solve` prints in the terminal."""
    model, result, good, validation = fit.model, fit.final.result, fit.dataset.good, fit.validation
    bounded = has_bound(result.bound, result.gap)
    bound = f"bound {result.bound:.5f}, gap {result.gap:.2%}" if bounded else "no lower bound"
    nodes = "" if result.nodes is None else f", {result.nodes:,} nodes"
    unseen = f"{with_interval(validation.folds.auc)} on unseen firms, " if validation else ""
    learnt = variables.sign_off(fit)
    lines = [
        f"Rows: {len(good):,} used, {good.sum():,} good ({model.good_means}), {(~good).sum():,} bad",
        f"Model: {model.shape}, q = {model.q:g}",
        f"Fit: {fit.settings.method}, {result.status}; objective {result.objective:.5f}, {bound}{nodes}",
        f"Variables: {', '.join(model.variables)}",
        *(["Directions learnt from the data, to sign off or overrule:"] if learnt else []),
        *(f"  {line}" for line in learnt),
        f"Grades: {', '.join(model.scale.names)}",
        f"AUC: {unseen}{fit.measures.auc:.3f} on fitted firms",
        *([f"AUC from one row only: {with_interval(alone)}"] if (alone := one_row_auc(fit)) else []),
        *([f"Challengers: {findings.challenge(fit, validation.folds)}"] if validation else []),
        *(f"Benchmark: {in_words(each)}" for each in fit.benchmarks),
        f"Verdict: {verdict(fit).headline}",
        *(f"Warning: {warning}" for warning in findings.warnings(fit)),
    ]
    return "\n".join(lines)
