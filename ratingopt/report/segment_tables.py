"""Results by segment as tables and as warnings, for the report and for `score`."""

from collections.abc import Mapping, Sequence

import numpy as np

from ratingopt.report import parts
from ratingopt.validation.segments import Segment, clearly_biased
from ratingopt.workbook.page import Field, Page

WIDTHS = (30, *[8.5] * 4, 11.5, 14, *[9] * 3, 10)
MOST_NAMED = 3  # segments in one warning
RATINGS_NOTE = (
    "The bias is the mean gap in notches between the model's grade and the given rating. "
    "It is positive where the model is the kinder."
)
DEFAULTS_NOTE = (
    "The bias is the default rate less the mean default probability. "
    "It is positive where the model is too kind."
)
CLEAR_NOTE = (
    "Its interval counts a firm once. A bias is called clear if it is large enough to matter, is beyond "
    "chance among this many segments, and is not shared by the whole table. "
    "An AUC needs five rows of each class."
)

Breakdown = Mapping[str, Sequence[Segment]]  # the segments of each column


def write_segment_tables(page: Page, breakdown: Breakdown, is_ratings: bool) -> None:
    """Write a note and a table for each column of `breakdown` on `page`, which has `WIDTHS`.

    `is_ratings` says whether the outcomes are ratings or defaults.
    """
    page.paragraph(f"{RATINGS_NOTE if is_ratings else DEFAULTS_NOTE} {CLEAR_NOTE}")
    for name, segments in breakdown.items():
        page.section(f"By {name}")
        page.table(_fields(name, segments, is_ratings))


def bias_warnings(breakdown: Breakdown, is_ratings: bool, unit: str = "notches") -> list[str]:
    """Return a warning for each column of `breakdown` in which a segment has a clear bias.

    If `is_ratings`, the bias is given in `unit`. Otherwise it is given as default rates.
    """

    def phrase(segment: Segment) -> str:
        if is_ratings:
            return f"{segment.label} ({abs(segment.bias.value):.1f} {unit} {_side(segment)})"
        return f"{segment.label} ({segment.observed:.1%} defaulted, against {segment.expected:.1%})"

    found = []
    for name, segments in breakdown.items():
        if biased := clearly_biased(segments):
            more = f", and {len(biased) - MOST_NAMED} more" * (len(biased) > MOST_NAMED)
            found.append(
                f"The model is biased by {name}: {', '.join(map(phrase, biased[:MOST_NAMED]))}{more}."
            )
    return found


def _side(segment: Segment) -> str:
    return "too kind" if segment.bias.value > 0 else "too strict"


def _fields(name: str, segments: Sequence[Segment], is_ratings: bool) -> list[Field]:
    def field(heading: str, attribute: str, style: str) -> Field:
        return Field(heading, np.array([getattr(each, attribute) for each in segments]), style)

    rates = (
        [field("Share rated low", "observed", "share"), field("Within one notch", "within_one", "share")]
        if is_ratings
        else [field("Default rate", "observed", "rate"), field("Default probability", "expected", "rate")]
    )
    return [
        Field(name, [each.label for each in segments], "prose"),
        field("Rows", "rows", "whole"),
        field("Firms", "firms", "whole"),
        field("Bad", "bad", "whole"),
        field("AUC", "auc", "measure"),
        *rates,
        *parts.interval_fields(
            "Bias", [each.bias for each in segments], "notches" if is_ratings else "rate gap"
        ),
        Field(
            "Clear bias", [_side(each).capitalize() if each.clear else None for each in segments], "warning"
        ),
    ]
