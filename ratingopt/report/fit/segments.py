"""The Segments sheet."""

from ratingopt.report.fit import analysis
from ratingopt.report.segment_tables import write_segment_tables
from ratingopt.training.pipeline import ValidatedFit
from ratingopt.workbook.page import Page


def write_segments(page: Page, fit: ValidatedFit) -> None:
    """Write the results of `fit` by segment on `page`, or a note that there are no segments."""
    page.title("Segments")
    if not (breakdown := analysis.segments(fit)):
        page.paragraph(
            "The table has no dates and no text to break the results down by. --segment names a column."
        )
        return
    whose = (
        "Each row is graded by a model that never saw its firm" if fit.validation else "On the fitted firms"
    )
    letters = " A notch is a whole letter here." * fit.model.scale.letters_only
    page.paragraph(f"{whose}.{letters}")
    write_segment_tables(page, breakdown, fit.model.schema.is_ratings)
