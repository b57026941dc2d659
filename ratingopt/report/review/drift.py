"""The Drift and Migration sheets."""

import numpy as np
from xlsxwriter import Workbook

from ratingopt.arrays import Indices
from ratingopt.report import parts
from ratingopt.report.review.monitoring import FAR_SHIFTED, SHIFTED, Scored, drift_verdict
from ratingopt.workbook.page import Field, Page


def write_drift(book: Workbook, scored: Scored) -> None:
    """Add the Drift sheet to `book`, which compares the rows of `scored` with the fitted ones."""
    psi, chance, then, now = np.array(scored.drift).T
    clipped = scored.model.score.clipped(scored.firms.ratios)[scored.described].mean(axis=0)
    names = Field("Of", ["The score", *scored.model.variables], "prose")
    page = Page(book, "Drift", [names.width, 11, 20, *[14] * 4])
    page.title("Drift")
    page.paragraph(
        "The population stability index (PSI) compares these rows with the fitted ones, over the fitted "
        "deciles and a bin for blanks. An empty bin counts as half a row. "
        f"From {SHIFTED} is a shift, and from {FAR_SHIFTED} a far one, "
        "unless chance alone could give as much with so few rows."
        + " Rows that the model was fitted on are left out."
        * (not scored.described.all())
    )
    page.row += 1
    page.table(
        [
            names,
            Field("PSI", psi, "measure"),
            Field("Verdict", [drift_verdict(each).capitalize() for each in scored.drift]),
            Field("Chance gives up to", chance, "measure"),
            Field("Blank when fitted", [None, *then[1:]], "share"),
            Field("Blank now", [None, *now[1:]], "share"),
            Field("Clipped now", [None, *clipped], "share"),
        ]
    )


def write_migration(book: Workbook, names: tuple[str, ...], moves: Indices) -> None:
    """Add the Migration sheet to `book`. `moves` counts the steps between the grades in `names`."""
    page = Page(book, "Migration", parts.matrix_widths(len(names)))
    page.sheet.set_landscape()
    page.title("Migration")
    totals = moves.sum(axis=1)
    up, down = np.tril(moves, -1).sum(), np.triu(moves, 1).sum()
    page.paragraph(
        "How the model's grade moves from each of a firm's dates to its next, however far apart they are. "
        f"Of {totals.sum():,} steps, {up:,} go up, {down:,} go down and {np.trace(moves):,} keep their grade."
    )
    corner = "From (down), to (across)"
    page.section("Shares")
    parts.write_matrix(page, corner, names, moves / np.maximum(totals, 1)[:, None], "share cell", totals)
    page.section("Counts")
    parts.write_matrix(page, corner, names, moves, "cell", totals)
