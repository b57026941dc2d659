"""Writing a table as a CSV file that a spreadsheet opens safely."""

import csv
import io
from collections.abc import Callable, Sequence

from ratingopt.runtime.cell_text import csv_text
from ratingopt.workbook.cells import Field


def csv_bytes(fields: Sequence[Field], cells_of: Callable[[Field], Sequence[object]]) -> bytes:
    """Return `fields` as the content of a .csv file.

    `cells_of` gives a field's cells as they are to be written, so it must guard any text with `csv_text`.
    """
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(csv_text(field.heading) for field in fields)
    writer.writerows(zip(*map(cells_of, fields), strict=True))
    return text.getvalue().encode("utf-8-sig")  # Excel needs the mark to see UTF-8
