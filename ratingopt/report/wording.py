"""Phrases that several sheets share."""

from ratingopt.validation.metrics import CONFIDENCE, Estimate


def figure(value: float) -> str:
    """To three significant digits, or more for a large whole number."""
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.3g}"


def short_figure(value: float) -> str:
    """To three significant digits, with thousands as k, millions as m and billions as bn, for an axis."""
    rounded = float(f"{value:.3g}")
    for unit, letters in ((1e9, "bn"), (1e6, "m"), (1e3, "k")):
        if unit <= abs(rounded) < 1000 * unit:
            return f"{rounded / unit:g}{letters}"
    return f"{rounded + 0.0:.3g}"


def with_interval(estimate: Estimate) -> str:
    return f"{estimate.value:.3f} ({CONFIDENCE:.0%} interval {estimate.low:.3f} to {estimate.high:.3f})"


def has_bound(bound: float | None, gap: float | None) -> bool:
    """f is never negative, so a bound of zero says nothing, and nor does its gap of 100%."""
    return bool(bound and bound > 0) or gap == 0


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
