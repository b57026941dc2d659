"""The Run record sheet: what it takes to make this report again."""

import datetime
import platform
from collections.abc import Mapping
from dataclasses import asdict
from importlib.metadata import version

from xlsxwriter import Workbook

from ratingopt import __version__
from ratingopt.dataset.dataset import Dataset
from ratingopt.model import saved
from ratingopt.report.fit.findings import method_name, status
from ratingopt.report.wording import has_bound
from ratingopt.training.pipeline import ValidatedFit
from ratingopt.workbook.page import Page

WIDTHS = (26, 76)
LIBRARIES = (
    *("numpy", "scipy", "pandas", "numba", "scikit-learn", "cvxpy"),
    *("clarabel", "highspy", "pyomo", "pyscipopt", "xlsxwriter"),
)

Entries = Mapping[str, object]


def write_run_record(book: Workbook, fit: ValidatedFit) -> Page:
    """Add the Run record of `fit` to `book`, and return its page."""
    result = fit.final.result
    bounded = has_bound(result.bound, result.gap)
    final = {
        "Classifier": str(fit.model.shape),
        "q": fit.model.q,
        "Scaling": fit.final.candidate.scaling,
        "Candidates in the problem": len(fit.final.pool),
        "Method": method_name(fit),
        "Solvers": ", ".join(result.solvers),
        "Status": result.status,
        "Search": status(fit),
        "bAUC on fitted firms": round(fit.measures.bauc, 4),
        "Objective f": result.objective,
        "Lower bound on f": result.bound if bounded else "none",
        "Gap": f"{result.gap:.3%}" if bounded else "unknown",
        "Nodes": "none: this method searches no tree" if result.nodes is None else result.nodes,
        "Seconds": round(fit.final.seconds, 2),
    }
    return write_record(book, fit.dataset, asdict(fit.settings), final)


def write_record(book: Workbook, dataset: Dataset, settings: Entries, final: Entries | None = None) -> Page:
    """Add a Run record of `dataset` and `settings` to `book`, and return its page.

    `final` describes the final fit, which a sweep does not have.
    """
    sections: dict[str, Entries | None] = {
        "Input": {
            "Table": dataset.rows.source,
            "SHA-256 of the file": dataset.rows.sha256,
            "Target": dataset.target.column.name,
            "Firm": dataset.rows.firm.name if dataset.rows.firm else "none",
            "Date": dataset.rows.date.name if dataset.rows.date else "none",
            "Rows read": len(dataset.ratios),
            "Rows used": len(dataset.good),
            "Candidate variables": dataset.ratios.shape[1],
        },
        "Final fit": final,
        "Settings": {name: _shown(value) for name, value in settings.items()}
        | {"weight": settings["weight"] or "none"},
        "Software": {
            "Written": f"{datetime.datetime.now(datetime.UTC):%Y-%m-%d %H:%M} UTC",
            "ratingopt": __version__,
            "Model format": saved.VERSION,
            "Python": f"{platform.python_version()} on {platform.system()} {platform.machine()}",
            **{name: version(name) for name in LIBRARIES},
        },
    }
    page = Page(book, "Run record", WIDTHS)
    page.sheet.fit_to_pages(1, 1)
    page.title("Run record")
    for title, entries in sections.items():
        if entries:
            page.section(title)
            for label, value in entries.items():
                page.starts += [page.row] * (title == "Settings")  # the one long list, which may be cut
                page.write([label, value], ["label", "prose"])
    return page


def _shown(setting: object) -> object:
    if isinstance(setting, tuple):
        return (
            ", ".join(f"({_shown(each)})" if type(each) is tuple else str(each) for each in setting) or "none"
        )
    if isinstance(setting, bool):
        return "yes" if setting else "no"
    return "auto" if setting is None else setting
