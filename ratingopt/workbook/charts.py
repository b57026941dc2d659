"""Native Excel charts in one look."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from ratingopt.workbook.page import Page
from ratingopt.workbook.styles import DIGIT_PIXELS, NAVY

COLOURS = (NAVY, "#E07B00", "#2E8B57", "#8E5EA2")
BORDERS = (NAVY, "#00859B", "#2E8B57", "#8E5EA2", "#C00000", "#404040")
GREY = "#A6A6A6"
ROW_PIXELS = 20
FONT = {"size": 9}


class Series(NamedTuple):
    """One series of a chart: its name, the ranges of its x and y, and whether it is drawn faintly."""

    name: str
    x: str  # ranges of cells
    y: str
    faint: bool = False  # a line to judge the others by


class Axis(NamedTuple):
    """An axis's title, number format and scale. The spreadsheet chooses any figure that is None."""

    name: str
    number_format: str = "General"
    low: float | None = None
    high: float | None = None
    logarithmic: bool = False
    step: float | None = None


class Profile(NamedTuple):
    """What `profile` draws over one row of categories."""

    joined: Series | None  # values on a line
    apart: Series | None  # values that stand alone
    spread: str  # the range of cells that says how far each value's band reaches
    bars: Series
    dots: Series


def lines(page: Page, title: str, series: Sequence[Series], x: Axis, y: Axis, marked: bool = False) -> Any:
    """Return a line chart for `page` of `series`, with a `title` and the axes `x` and `y`.

    If `marked`, each point has a marker.
    """
    chart = page.book.add_chart({"type": "scatter", "subtype": "straight"})
    for index, each in enumerate(series):
        colour = GREY if each.faint else COLOURS[index % len(COLOURS)]
        line = {
            "color": colour,
            "width": 1 if each.faint else 2,
            "dash_type": "dash" if each.faint else "solid",
        }
        chart.add_series(_data(each) | {"line": line} | ({"marker": _marker(colour)} if marked else {}))
    return _dressed(chart, title, x, y, legend=len(series) > 1)


def bars(page: Page, title: str, series: Sequence[Series], x: Axis, y: Axis, labelled: bool = False) -> Any:
    """Return a bar chart for `page` of up to four `series`, with a `title` and the axes `x` and `y`.

    If `labelled`, each bar shows its value.
    """
    chart = page.book.add_chart({"type": "column"})
    labels = {"data_labels": {"value": True, "num_format": y.number_format, "font": FONT}} if labelled else {}
    for each, colour in zip(series, COLOURS, strict=False):
        chart.add_series(_data(each) | {"fill": {"color": colour}, "gap": 60} | labels)
    return _dressed(chart, title, x, y, legend=len(series) > 1, crossing=None)  # bars rise from zero


def profile(page: Page, title: str, drawn: Profile, x: Axis, y: Axis, shares: Axis) -> Any:
    """Return a chart for `page` of `drawn` over the categories of `x`, with a `title`.

    Values and their spread use the left axis, `y`. The bars and dots use the right one, `shares`.
    """
    # A chart draws its secondary axis last, so the values go there, and the two axes change sides.
    chart, columns = (page.book.add_chart({"type": kind}) for kind in ("line", "column"))
    columns.add_series(_data(drawn.bars) | {"fill": {"color": "#808080", "transparency": 78}, "gap": 25})
    chart.add_series(
        _data(drawn.dots) | {"line": {"none": True}, "marker": _marker(COLOURS[1], "diamond", 6)}
    )
    spread = {"type": "custom", "plus_values": f"={drawn.spread}", "minus_values": f"={drawn.spread}"}
    band = spread | {"end_style": 0, "line": {"color": NAVY, "width": 6, "transparency": 75}}
    for series, line in ((drawn.joined, {"color": NAVY, "width": 2}), (drawn.apart, {"none": True})):
        if series:
            looks = {"line": line, "marker": _marker(NAVY, size=4), "y_error_bars": band, "y2_axis": True}
            chart.add_series(_data(series) | looks)
    chart.combine(columns)
    _dressed(chart, title, x, shares, legend=False, crossing=None)
    chart.set_x_axis(_axis(x) | {"crossing": "max", "interval_unit": 1, "num_font": FONT | {"rotation": -45}})
    chart.set_y_axis(_axis(shares) | {"label_position": "next_to", "num_font": FONT | {"color": COLOURS[1]}})
    chart.set_y2_axis(_axis(y, gridlines=True))
    chart.set_x2_axis({"crossing": "min", "visible": False})
    return chart


def scatter(
    page: Page, title: str, dots: Sequence[Series], borders: Sequence[Series], x: Axis, y: Axis
) -> Any:
    """Return a chart for `page` of two series of `dots`, with up to six `borders` drawn over them.

    It has a `title` and the axes `x` and `y`.
    """
    chart = page.book.add_chart({"type": "scatter", "subtype": "straight"})
    for each, colour, shape in zip(dots, ("#8FAADC", "#F0A860"), ("circle", "diamond"), strict=True):
        chart.add_series(_data(each) | {"line": {"none": True}, "marker": _marker(colour, shape, 4)})
    for each, colour in zip(borders, BORDERS, strict=False):
        chart.add_series(_data(each) | {"line": {"color": colour, "width": 2}})
    _dressed(chart, title, x, y, legend=True).set_legend({"position": "right", "font": FONT})
    return chart


def arrange(page: Page, charts: Sequence[Any], across: int, width: int, rows: int = 15) -> None:
    """Lay `charts` out `across` to a line within `width` pixels, and move `page` on past them.

    Each chart is `rows` rows tall.
    """
    for turn, chart in enumerate(charts):
        chart.set_size({"width": width // across - 6, "height": rows * ROW_PIXELS - 6})
        offset = {"x_offset": turn % across * (width // across), "y_offset": 3, "object_position": 2}
        page.sheet.insert_chart(page.row + turn // across * rows, 0, chart, offset)
    top, page.row = page.row, page.row + math.ceil(len(charts) / across) * rows
    page.starts += range(top + rows, page.row, rows)


def round_axis(name: str, least: float, most: float, steps: int = 5) -> Axis:
    """Return an axis called `name` that spans `least` to `most` in about `steps` round steps or fewer."""
    reach = (most - least) or 1.0
    unit = 10.0 ** math.floor(math.log10(reach / steps))
    step = next(unit * each for each in (1, 2, 5, 10) if steps * unit * each >= reach)
    low = math.floor(least / step) * step
    return Axis(name, low=low, high=max(math.ceil(most / step) * step, low + step), step=step)


def in_percent(axis: Axis) -> Axis:
    """Return `axis` with its labels as percentages, which have a decimal if its steps need one."""
    return axis._replace(number_format="0.0%" if axis.step and axis.step < 0.01 else "0%")


def pixels(widths: Sequence[float]) -> int:
    """Return the total width in pixels of columns with these `widths`."""
    return int(sum(DIGIT_PIXELS * width + 5 for width in widths))


def _data(series: Series) -> dict[str, object]:
    return {"name": _as_text(series.name), "categories": f"={series.x}", "values": f"={series.y}"}


def _marker(colour: str, shape: str = "circle", size: int = 5) -> dict[str, object]:
    return {"type": shape, "size": size, "fill": {"color": colour}, "border": {"color": colour}}


def _as_text(name: str) -> str:
    """XlsxWriter reads a name that looks like Sheet!A1 as a reference. A joiner keeps it text."""
    return name.replace("!", "!\u2060")


def _axis(axis: Axis, gridlines: bool = False) -> dict[str, object]:
    return {
        "name": _as_text(axis.name),
        "name_font": FONT | {"bold": False},
        "num_font": FONT,
        "num_format": axis.number_format,
        "min": axis.low,
        "max": axis.high,
        "major_unit": axis.step,
        "log_base": 10 if axis.logarithmic else None,
        "label_position": "low",
        "line": {"color": GREY},
        "major_gridlines": {"visible": gridlines, "line": {"color": "#E7E7E7"}},
    }


def _dressed(chart: Any, title: str, x: Axis, y: Axis, legend: bool, crossing: str | None = "min") -> Any:
    chart.set_title({"name": _as_text(title), "name_font": {"size": 11, "color": NAVY}})
    chart.set_x_axis(_axis(x) | {"crossing": crossing})
    chart.set_y_axis(_axis(y, gridlines=True) | {"crossing": crossing})
    chart.set_legend({"position": "bottom", "font": FONT} if legend else {"none": True})
    chart.set_chartarea({"border": {"color": "#D9D9D9"}})
    return chart
