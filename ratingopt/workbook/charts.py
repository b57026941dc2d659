"""Native Excel charts in one look."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from ratingopt.workbook.page import Page
from ratingopt.workbook.styles import DIGIT_PIXELS, NAVY

COLOURS = (NAVY, "#E07B00", "#2E8B57", "#8E5EA2")
GREY = "#A6A6A6"
ROW_PIXELS = 20
FONT = {"size": 9}


class Series(NamedTuple):
    name: str
    x: str  # ranges of cells
    y: str
    faint: bool = False  # a line to judge the others by


class Axis(NamedTuple):
    name: str
    number_format: str = "General"
    low: float | None = None
    high: float | None = None
    logarithmic: bool = False
    step: float | None = None


def lines(page: Page, title: str, series: Sequence[Series], x: Axis, y: Axis, marked: bool = False) -> Any:
    chart = page.book.add_chart({"type": "scatter", "subtype": "straight"})
    for index, each in enumerate(series):
        colour = GREY if each.faint else COLOURS[index % len(COLOURS)]
        line = {
            "color": colour,
            "width": 1 if each.faint else 2,
            "dash_type": "dash" if each.faint else "solid",
        }
        marker = {"type": "circle", "size": 5, "fill": {"color": colour}, "border": {"color": colour}}
        chart.add_series(_data(each) | {"line": line} | ({"marker": marker} if marked else {}))
    return _dressed(chart, title, x, y, legend=len(series) > 1)


def bars(page: Page, title: str, series: Sequence[Series], x: Axis, y: Axis) -> Any:
    chart = page.book.add_chart({"type": "column"})
    for each, colour in zip(series, COLOURS, strict=False):
        chart.add_series(_data(each) | {"fill": {"color": colour}, "gap": 60})
    return _dressed(chart, title, x, y, legend=len(series) > 1, crossing=None)  # bars rise from zero


def arrange(page: Page, charts: Sequence[Any], across: int, width: int, rows: int = 15) -> None:
    """Lay charts out `across` to a line within `width` pixels, and move the page on past them."""
    for turn, chart in enumerate(charts):
        chart.set_size({"width": width // across - 6, "height": rows * ROW_PIXELS - 6})
        offset = {"x_offset": turn % across * (width // across), "y_offset": 3, "object_position": 2}
        page.sheet.insert_chart(page.row + turn // across * rows, 0, chart, offset)
    page.row += math.ceil(len(charts) / across) * rows


def pixels(widths: Sequence[float]) -> int:
    return int(sum(DIGIT_PIXELS * width + 5 for width in widths))


def _data(series: Series) -> dict[str, object]:
    return {"name": series.name, "categories": f"={series.x}", "values": f"={series.y}"}


def _dressed(chart: Any, title: str, x: Axis, y: Axis, legend: bool, crossing: str | None = "min") -> Any:
    # XlsxWriter reads a title that looks like Sheet!A1 as a reference. A joiner keeps it text.
    title = title.replace("!", "!\u2060")
    chart.set_title({"name": title, "name_font": {"size": 11, "color": NAVY}})
    for set_axis, axis in ((chart.set_x_axis, x), (chart.set_y_axis, y)):
        set_axis(
            {
                "name": axis.name,
                "name_font": FONT | {"bold": False},
                "num_font": FONT,
                "num_format": axis.number_format,
                "min": axis.low,
                "max": axis.high,
                "major_unit": axis.step,
                "log_base": 10 if axis.logarithmic else None,
                "label_position": "low",
                "crossing": crossing,
                "line": {"color": GREY},
                "major_gridlines": {"visible": axis is y, "line": {"color": "#E7E7E7"}},
            }
        )
    chart.set_legend({"position": "bottom", "font": FONT} if legend else {"none": True})
    chart.set_chartarea({"border": {"color": "#D9D9D9"}})
    return chart
