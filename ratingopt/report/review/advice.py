"""What would move each firm's grade: its columns on the Scores sheet, and the What-if sheet."""

import numpy as np
from xlsxwriter import Workbook

from ratingopt.model.what_if import WhatIf
from ratingopt.report import rows
from ratingopt.report.review.monitoring import Scored
from ratingopt.workbook.page import Field, write_listing


def distance_fields(advice: WhatIf) -> list[Field]:
    """Return the columns of each score's distance to an upgrade and to a downgrade, from `advice`."""
    return [
        Field("To upgrade", advice.to_upgrade, "score"),
        Field("To downgrade", advice.to_downgrade, "score"),
    ]


def advice_fields(advice: WhatIf) -> list[Field]:
    """Return the distance columns of `advice` and, if moves were searched for, those moves in words."""
    return [
        *distance_fields(advice),
        *[Field("What would move the grade", advice.sentences)] * advice.searched,
    ]


def write_what_if(book: Workbook, scored: Scored) -> None:
    """Add the What-if sheet to `book`, with the moves of `scored` as figures, one firm to a row."""
    advice = scored.what_if
    fields = [
        Field("Grade", scored.model.grades(scored.firms.ratios)),
        *distance_fields(advice),
        Field("Grade after", advice.grades),
    ]
    for turn in range(max(1, *map(len, advice.moves))):
        moves = [each[turn] if turn < len(each) else ("", np.nan, np.nan) for each in advice.moves]
        names, now, needed = zip(*moves, strict=True)
        fields += [
            Field(f"Input {turn + 1}", names),
            Field(f"Now {turn + 1}", now, "number"),
            Field(f"Needed {turn + 1}", needed, "number"),
        ]
    write_listing(
        book, "What-if", rows.labelled(fields, scored.firms, None), frozen=2 if scored.firms.firm else 1
    )
