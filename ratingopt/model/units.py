"""Noticing a column that comes in other units than those in which it was fitted."""

from dataclasses import dataclass

import numpy as np

from ratingopt.arrays import Floats

SHARES = (0, 0.01, 0.1, 0.5, 0.9, 0.99, 1)
# Units differ by a hundred times or more, and a change of portfolio seldom moves a median this far.
FAR = 30
# With at least so many different figures, their median must lie this many of SHARES inside the fitted ends.
STRICTNESS = ((20, 2), (5, 1), (1, 0))
OUTLIER = 3  # times beyond the fitted extremes, which a few figures must be


@dataclass(frozen=True)
class Magnitudes:
    """How large a column's nonzero figures were in the fit, whatever their signs."""

    quantiles: tuple[float, ...]  # at SHARES
    percent: bool = False  # they were written with a percent sign

    def __post_init__(self) -> None:
        if len(self.quantiles) != len(SHARES) or not min(self.quantiles) > 0:
            raise ValueError("Each share needs a size above zero.")

    @classmethod
    def of(cls, values: Floats) -> "Magnitudes | None":
        """Return the magnitudes of `values`, or None if they hold no nonzero figure."""
        sizes = _sizes(values)
        return cls(tuple(np.quantile(sizes, SHARES, method="nearest").tolist())) if len(sizes) else None

    def mismatch(self, values: Floats, percent: bool) -> str | None:
        """What is wrong with these figures and how to mend it, or None if they may be in the fitted units.

        `percent` says that they were written with a percent sign.
        """
        sizes = _sizes(values)
        if not len(sizes):
            return None
        now, usual = float(np.median(sizes)), self.quantiles[3]
        ratio, count = now / usual, len(np.unique(sizes))
        # Beyond ten times, a factor of a hundred would bring the figures nearer to the fitted ones.
        if percent and not self.percent and ratio < 0.1 and self.quantiles[4] > 1:
            return (
                f"has percent signs, so {100 * now:.4g}% reads as {now:.4g}, but it was fitted on bare "
                f"figures near {usual:.4g}. Remove the signs"
            )
        inside = next(inside for fewest, inside in STRICTNESS if count >= fewest)
        low, high = self.quantiles[inside], self.quantiles[-1 - inside]
        if self.percent and not percent and ratio > 10 and now > min(high, self.quantiles[-2]):
            return (
                f"has bare figures near {now:.4g}, but it was fitted on percentages near {100 * usual:.4g}%. "
                "Add the percent signs, or divide by 100"
            )
        margin = 1 if inside else OUTLIER
        if (ratio > FAR and now > margin * high) or (ratio < 1 / FAR and now < low / margin):
            factor = 10.0 ** round(abs(np.log10(ratio)))
            # A lone figure that no usual change of units explains is an outlier, which is clipped.
            if inside or factor <= 1e6:
                return (
                    f"has figures near {now:.4g}, but it was fitted on figures near {usual:.4g}, about "
                    f"{factor:,.0f} times {'smaller' if ratio > 1 else 'larger'}. Convert it to those units"
                )
        return None


def _sizes(values: Floats) -> Floats:
    return np.abs(values[np.isfinite(values) & (values != 0)])
