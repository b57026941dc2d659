"""Phrases that several sheets share."""

from ratingopt.validation.metrics import CONFIDENCE, Estimate


def figure(value: float) -> str:
    """Return `value` to three significant digits, or as a whole number from 1,000 up."""
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.3g}"


def short_figure(value: float) -> str:
    """Return `value` for an axis: to three significant digits, with k, m or bn for large numbers."""
    rounded = float(f"{value:.3g}")
    for unit, letters in ((1e9, "bn"), (1e6, "m"), (1e3, "k")):
        if unit <= abs(rounded) < 1000 * unit:
            return f"{rounded / unit:g}{letters}"
    return f"{rounded + 0.0:.3g}"


def with_interval(estimate: Estimate) -> str:
    """Return `estimate` as text, with its interval in brackets."""
    return f"{estimate.value:.3f} ({CONFIDENCE:.0%} interval {estimate.low:.3f} to {estimate.high:.3f})"


def has_bound(bound: float | None, gap: float | None) -> bool:
    """Return whether `bound` and `gap` are worth showing.

    f is never negative, so a bound of zero says nothing, and nor does its gap of 100%.
    """
    return bool(bound and bound > 0) or gap == 0


def counted(count: int, noun: str) -> str:
    """Return `count` followed by `noun`, in the plural unless the count is 1."""
    return f"{count:,} {noun}{'s' * (count != 1)}"
