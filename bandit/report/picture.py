"""The curves as a PNG."""

import io
import math

from bandit.report.findings import COLOURS, Findings


def picture(findings: Findings) -> bytes:
    """Return the panels of `findings` as the content of a PNG file."""
    from matplotlib.figure import Figure

    panels = findings.panels
    across = 2 if len(panels) == 4 else len(panels)
    down = math.ceil(len(panels) / across)
    # Fixed margins, in inches: a layout engine would draw everything twice.
    width, height = max(8, 5.2 * across), 3.9 * down + 1.4
    figure = Figure(figsize=(width, height), dpi=110)
    figure.subplots_adjust(0.9 / width, 1.1 / height, 1 - 0.4 / width, 1 - 1 / height, 0.24, 0.3)
    heading = f"{findings.title}\nMeans and 95% intervals over {findings.extent}"
    figure.suptitle(heading, y=1 - 0.15 / height, parse_math=False)
    for axes, panel in zip(figure.subplots(down, across, squeeze=False).flat, panels, strict=True):
        for curve in panel.curves:
            style = "--" if curve.is_dashed else "-"
            axes.plot(panel.rounds, curve.mean, style, color=curve.colour, label=curve.label)
            band = curve.mean - curve.margin, curve.mean + curve.margin
            axes.fill_between(panel.rounds, *band, color=curve.colour, alpha=0.12, linewidth=0)
        if panel.logarithmic:
            axes.set(xscale="log", yscale="log")
            axes.minorticks_off()
            axes.yaxis.set_major_formatter("{x:,g}")
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.set(title=panel.title, xlabel="Round", ylabel=panel.measure, ylim=findings.limits(panel))
        axes.set_xlim(panel.first_round, panel.rounds[-1])
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", color="#E7E7E7")
    lines = {str(line.get_label()): line for axes in figure.axes for line in axes.lines}
    # A legend fills column by column. This sets the two forms of a policy one above the other.
    names = sorted(lines, key=lambda name: list(COLOURS.values()).index(str(lines[name].get_color())))
    columns = min(len(names), 4 if len(panels) == 1 else 6 if len(names) > 7 else 7)
    figure.legend(
        [lines[name] for name in names], names, loc="lower center", ncols=columns, fontsize=8, columnspacing=1
    )
    output = io.BytesIO()
    figure.savefig(output, format="png")
    return output.getvalue()
