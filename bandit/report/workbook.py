"""The workbook: a summary with charts, then the points of the curves, then any detail."""

from functools import partial
from typing import Any

import numpy as np
from xlsxwriter import Workbook

from bandit.report.findings import Findings, Panel
from ratingopt.workbook import charts
from ratingopt.workbook.page import Field, Page, workbook_bytes, write_listing

CHART_WIDTHS = [16] * 8


def workbook(findings: Findings) -> bytes:
    """Return `findings` as the content of an .xlsx file."""
    return workbook_bytes(partial(_write, findings))


def _write(findings: Findings, book: Workbook) -> None:
    summary = Page(book, "Summary", [28, *[18] * (max(map(len, findings.tables.values())) - 1)])
    summary.title(findings.title)
    for line in findings.setting.splitlines():
        summary.paragraph(line, "prose")
    for title, fields in findings.tables.items():
        summary.section(title)
        summary.table(fields)
    summary.row += 1
    for note in findings.notes:
        summary.paragraph(note)

    if findings.panels:
        figures = Page(book, "Charts", CHART_WIDTHS)
        figures.title(f"Means and 95% intervals over {findings.extent}")
        points = Page(book, "Curves", [11, *[18] * 2 * max(len(each.curves) for each in findings.panels)])
        points.title("The points of the charts")
        points.sheet.set_landscape()
        drawn = [_chart(points, panel, findings.limits(panel)) for panel in findings.panels]
        charts.arrange(figures, drawn, across=2, width=charts.pixels(CHART_WIDTHS), rows=19)
    for name, fields in findings.listings.items():
        write_listing(book, name, fields)


def _chart(points: Page, panel: Panel, limits: tuple[float, float]) -> Any:
    fields = [Field("Round", panel.rounds, "whole")]
    for curve in panel.curves:
        fields += [Field(curve.label, curve.mean, "measure"), Field("+/- (95%)", curve.margin, "measure")]
    points.section(panel.title)
    block = points.table(fields)

    x = charts.Axis("Round", "#,##0", panel.first_round, int(panel.rounds[-1]), panel.logarithmic)
    y = charts.Axis(panel.measure, "General", *limits, panel.logarithmic)
    chart = charts.lines(points, panel.title, [], x, y)
    chart.set_legend({"position": "bottom", "font": charts.FONT})
    for index, curve in enumerate(panel.curves):
        line = {"color": curve.colour, "width": 1.75, "dash_type": "dash" if curve.is_dashed else "solid"}
        series = {"name": curve.label, "line": line}
        series |= {"categories": f"={block.column(0)}", "values": f"={block.column(2 * index + 1)}"}
        if np.isfinite(curve.margin).all():
            margins = dict.fromkeys(("plus_values", "minus_values"), f"={block.column(2 * index + 2)}")
            faint = {"color": curve.colour, "width": 0.5, "transparency": 60}
            series["y_error_bars"] = {"type": "custom", "end_style": 0, "line": faint, **margins}
        chart.add_series(series)
    return chart
