"""The tests of a yearly review, and the verdict that they come to.

A red light needs a gap that is both beyond chance and large enough to matter. Tests that use no outcome, or
that judge something other than the model, are amber at most and never decide.
"""

from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple

import numpy as np
from scipy.special import bdtrc, ndtr, ndtri, stdtr

from ratingopt.arrays import Floats, Indices
from ratingopt.validation.backtests import Tally, herfindahl
from ratingopt.validation.metrics import UPPER_TAIL, Estimate

# P-values. A sound model has errors of estimation too, and must pass all of its tests in most years.
AMBER, RED, STRICT = 0.05, 0.01, 0.001
RED_FOR_RANKING = 0.025  # its test already allows for the error of the fit
LEAST_RATIO = 1.25  # between observed and expected defaults, either way
LEAST_DROP = 0.03  # in AUC
LEAST_BIAS = 0.5  # in notches
POOR_AUC = 0.6
FEWEST_OF_A_CLASS = 10  # defaults, or firms on either side of the cut-off
FEWEST_IN_A_GRADE = 3  # defaults
FEWEST_FIRMS = 30


class Light(StrEnum):
    """The colour that one test of a review comes out with."""

    GREEN = "green"
    AMBER = "amber"
    RED = "red"
    GREY = "grey"  # not tested, or too little evidence


class Verdict(StrEnum):
    """What a review advises doing with the model."""

    KEEP = "keep"
    RECALIBRATE = "recalibrate"
    REFIT = "refit"
    TOO_LITTLE = "too little evidence"


class Finding(NamedTuple):
    """The outcome of one test."""

    test: str
    light: Light
    words: str  # whole sentences, which can stand alone as a warning
    p_value: float | None = None


def verdict_of(ranking: Finding, levels: Sequence[Finding]) -> Verdict:
    """Return the verdict that follows from the test of `ranking` and from those of `levels`.

    `levels` are the tests of probabilities or of grades, that of the whole portfolio first.
    """
    if ranking.light == Light.RED:
        return Verdict.REFIT
    if any(each.light == Light.RED for each in levels):
        return Verdict.RECALIBRATE
    return Verdict.TOO_LITTLE if not levels or levels[0].light == Light.GREY else Verdict.KEEP


def failed(findings: Iterable[Finding]) -> list[str]:
    """The words of the red lights."""
    return [each.words for each in findings if each.light == Light.RED]


def check_ranking(now: Estimate | None, initial: Estimate | None, fewest: int) -> Finding:
    """The drop in AUC over its standard error, which comes from the facing halves of the two intervals.

    `fewest` counts the firms of the rarer class.
    """
    if not now:
        return Finding("Ranking", Light.GREY, "The AUC takes both good and bad firms.")
    words = f"The AUC is {now.value:.3f}" + (
        f", against {initial.value:.3f} when fitted." if initial else "."
    )
    if fewest < FEWEST_OF_A_CLASS:
        return Finding(
            "Ranking", Light.GREY, f"{words} A test takes {FEWEST_OF_A_CLASS} firms of each class."
        )
    if not initial:
        if now.high < POOR_AUC:
            return Finding("Ranking", Light.RED, f"{words} That is clearly below {POOR_AUC}.")
        return Finding("Ranking", Light.GREY, f"{words} The model holds no initial AUC to test it against.")
    drop = initial.value - now.value
    error = np.hypot(initial.value - initial.low, now.high - now.value) / ndtri(UPPER_TAIL)
    p_value = float(ndtr(-drop / max(error, 1e-12)))
    light = _light(p_value < RED_FOR_RANKING and drop >= LEAST_DROP, p_value < AMBER)
    return Finding(
        "Ranking", light, words + " The ranking has clearly weakened." * (light == Light.RED), p_value
    )


def check_portfolio(tally: Tally) -> Finding:
    """Jeffreys' test of a tally with one entry, for too many defaults and for too few."""
    observed, expected, size, p_value = (
        float(each[0]) for each in (tally.observed, tally.expected, tally.effective, tally.jeffreys)
    )
    words = f"{observed:.2%} of the rows defaulted, against {expected:.2%} expected" + (
        f": {tally.bad[0]:,} against {expected * size:,.1f}." if np.isclose(size, tally.rows[0]) else "."
    )
    high = p_value < RED and observed >= LEAST_RATIO * expected and tally.bad[0] >= FEWEST_IN_A_GRADE
    low = 1 - p_value < STRICT and LEAST_RATIO * observed <= expected
    if high or low:
        words += f" The probabilities are clearly too {'low' if high else 'high'}."
    elif min(max(observed, expected), 1 - min(observed, expected)) * size < FEWEST_OF_A_CLASS:
        words += f" A test takes {FEWEST_OF_A_CLASS} defaults, observed or expected, and as many other rows."
        return Finding("Defaults", Light.GREY, words)
    elif min(p_value, 1 - p_value) < AMBER:
        words += f" The probabilities may be too {'low' if p_value < AMBER else 'high'}."
    return Finding("Defaults", _light(high or low, min(p_value, 1 - p_value) < AMBER), words, p_value)


def check_grades(tally: Tally, names: Sequence[str]) -> Finding:
    """Jeffreys' test of each grade for too many defaults, with Bonferroni's allowance for their number."""
    p_values = np.minimum(1, tally.jeffreys * np.count_nonzero(tally.rows))
    enough = tally.bad >= FEWEST_IN_A_GRADE
    red = enough & (p_values < STRICT) & (tally.observed >= LEAST_RATIO * tally.expected)
    amber = enough & (p_values < AMBER)
    if not enough.any():
        return Finding("Defaults by grade", Light.GREY, f"No grade has {FEWEST_IN_A_GRADE} defaults.")
    listed = ", ".join(
        f"{names[index]} ({tally.observed[index]:.2%} against {tally.expected[index]:.2%})"
        for index in np.flatnonzero(red if red.any() else amber).tolist()
    )
    words = f"Defaults {'clearly ' * bool(red.any())}exceeded the stated probability in {listed}."
    words = words if listed else "No grade had more defaults than its probability allows."
    return Finding("Defaults by grade", _light(red.any(), amber.any()), words, float(p_values[enough].min()))


def check_notch_bias(gaps: Indices, firms: Indices, weights: Floats, unit: str = "notches") -> Finding:
    """Student's test of the mean gap, in which a firm counts once. A positive gap is a kind grade."""
    shares, firms = weights / weights.sum(), np.unique(firms, return_inverse=True)[1]
    bias, count = float(shares @ gaps), int(firms.max()) + 1
    side = "kinder" if bias > 0 else "stricter"
    words = f"The grades are on average {abs(bias):.2f} {unit} {side} than the given ratings."
    if count < FEWEST_FIRMS:
        return Finding("Notch bias", Light.GREY, f"{words} A test takes {FEWEST_FIRMS} firms.")
    by_firm = np.bincount(firms, shares * (gaps - bias))
    error = float(np.sqrt(by_firm @ by_firm * count / (count - 1)))
    p_value = float(2 * stdtr(count - 1, -abs(bias) / max(error, 1e-12)))
    return Finding(
        "Notch bias", _light(p_value < RED and abs(bias) >= LEAST_BIAS, p_value < AMBER), words, p_value
    )


def check_concentration(counts: Indices, initial: Indices | None) -> Finding:
    """The Herfindahl index of the grades, beside that of the `initial` counts."""
    rows, now = int(counts.sum()), herfindahl(counts)
    words = (
        f"The largest grade holds {counts.max() / rows:.0%} of the rows. The Herfindahl index is {now:.3f}"
    )
    if initial is None:
        return Finding("Concentration", Light.GREY, f"{words}. The model holds no initial one.")
    then = herfindahl(initial)
    words += f", against {then:.3f} when fitted."
    if rows < FEWEST_FIRMS:
        return Finding("Concentration", Light.GREY, words)
    unbiased = (rows * now - 1) / (rows - 1)  # few rows look concentrated by chance
    return Finding("Concentration", _light(False, unbiased > LEAST_RATIO * then), words)


def check_migration(moves: Indices) -> Finding:
    """The sign test of upgrades against downgrades. `moves` counts steps from a row's grade to a column's."""
    distances = np.subtract.outer(np.arange(len(moves)), np.arange(len(moves)))
    words = f"{np.trace(moves) / moves.sum():.0%} of {moves.sum():,} steps between dates keep their grade."
    up, down = int(moves[distances > 0].sum()), int(moves[distances < 0].sum())
    for count, side, word in ((up, distances > 0, "up"), (down, distances < 0, "down")):
        if count:
            words += (
                f" {count:,} go {word}, by {abs((moves * distances)[side].sum()) / count:.1f} on average."
            )
    p_value = min(1.0, float(2 * bdtrc(max(up, down) - 1, up + down, 0.5))) if up + down else 1.0
    lopsided = p_value < RED and max(up, down) >= LEAST_RATIO * min(up, down)
    return Finding("Migration", _light(False, lopsided), words, p_value)


def _light(red: object, amber: object) -> Light:
    return Light.RED if red else Light.AMBER if amber else Light.GREEN
