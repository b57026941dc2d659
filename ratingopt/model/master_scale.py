"""Putting a score on a bank's master scale."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy.special import logit

from ratingopt.dataset.ratings import GRADES, read_rating
from ratingopt.dataset.schema import Schema
from ratingopt.errors import InputError
from ratingopt.model.grades import Scale
from ratingopt.model.polyline import Polyline
from ratingopt.runtime.cell_text import name_key
from ratingopt.settings.master_scale import MasterScale, percent


def upper_bounds(master: MasterScale) -> list[float]:
    """The highest probability in each grade but the last.

    Where the scale states none, it is the geometric mean of the neighbouring probabilities. A grade whose
    probability is 100% is for firms that have defaulted, so it is left out.
    """
    living = [grade for grade in master if grade.probability < 1] or master[:1]
    for better, worse in pairwise(living):
        if better.probability == worse.probability and better.upper is None:
            raise InputError(
                f"Grades {better.name} and {worse.name} of the master scale both have a PD of "
                f"{percent(better.probability)}, so no probability parts them. Give each its own."
            )
    return [
        (better.probability * worse.probability) ** 0.5 if better.upper is None else better.upper
        for better, worse in pairwise(living)
    ]


def graded_by_master(log_odds: Polyline, floor: float, master: MasterScale) -> Scale:
    """A scale whose cut-offs are the scores at which the probability passes from one grade to the next.

    It leaves out the grades that no score reaches, such as those below the floor.
    """
    bounds, odds = np.array(upper_bounds(master)), np.array(log_odds.values)
    wanted = np.where(bounds < floor, np.inf, -logit(bounds))
    lowest = np.append(np.interp(wanted, odds, log_odds.knots, left=-np.inf, right=np.inf), -np.inf)
    reached = np.flatnonzero(lowest < np.append(np.inf, lowest[:-1]))
    return Scale(
        names=tuple(master[index].name for index in reached),
        cutoffs=tuple(lowest[reached[:-1]].tolist()),
        log_odds=log_odds,
        floor=floor,
        grade_probabilities=tuple(max(floor, master[index].probability) for index in reached),
        master=master,
    )


def priced_by_master(scale: Scale, schema: Schema, floor: float, master: MasterScale) -> Scale:
    """A scale of ratings in which each grade has the master scale's probability, if there is such a scale."""
    listed = rating_probabilities(scale.names, schema, master) if master else []
    probabilities = tuple(max(floor, each) for each in listed)
    return replace(scale, floor=floor, grade_probabilities=probabilities, master=master)


def rating_probabilities(ratings: Sequence[str], schema: Schema, master: MasterScale) -> list[float]:
    """The master scale's probability for each of the `ratings`, which stand best first."""

    def key(name: str) -> int | str:
        level = read_rating(name) if schema.grades == GRADES else None  # so that Baa1 is BBB+
        return name_key(name) if level is None else level

    listed = {key(grade.name): grade.probability for grade in master}
    if missing := [name for name in ratings if key(name) not in listed]:
        raise InputError(
            f"The master scale has no PD for {', '.join(missing)}. "
            "For a model of ratings, it must list each rating that the model can give."
        )
    for better, worse in pairwise(ratings):
        if listed[key(better)] > listed[key(worse)]:
            raise InputError(
                f"The master scale gives {better} a higher PD than {worse}, but {better} is the better one."
            )
    return [listed[key(name)] for name in ratings]
