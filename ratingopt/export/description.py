"""A model as steps, from the raw columns of one row to its score, grade and default probability."""

from dataclasses import dataclass
from typing import NamedTuple

from ratingopt.export.inputs import Inputs
from ratingopt.export.terms import Constant, Input, Key, Operand, Step, Term, any_blank, call, case
from ratingopt.model.grades import Scale
from ratingopt.model.rating_model import MOST_MISSING, RatingModel
from ratingopt.model.scaling import PowerScaling, Scaling, TableScaling

NOT_A_NUMBER = "A number is stored as text"
# Nearer to zero than this, ((1 + v)^power - 1) / power loses digits, and its series is used.
SMALL_POWER = 1e-4


class Variable(NamedTuple):
    """The steps of one variable."""

    known: Step  # its number, or its level's; blank for a blank and for an unseen level
    used: Step  # the same once it is filled and clipped
    x: Step
    added: Step | None  # by a blank or a level, if any adds something


@dataclass(frozen=True)
class Description:
    """The last steps of a model, each of which holds the steps that it needs."""

    inputs: dict[str, Input]
    variables: list[Variable]
    score: Step
    grade: Step
    probability: Step | None
    check: Step  # counts the blank, clipped and unseen inputs

    @property
    def results(self) -> list[Step]:
        """The score, the grade and, if the scale gives one, the default probability."""
        return [self.score, self.grade, *filter(None, [self.probability])]


def describe(model: RatingModel) -> Description:
    """Return the steps that give what `model.scores`, `model.grades` and `model.probabilities` give."""
    inputs = Inputs(model)
    variables = [
        (_text_variable if text else _number_variable)(model, index, inputs)
        for index, text in enumerate(model.score.is_text)
    ]
    x, known = tuple(each.x for each in variables), tuple(each.known for each in variables)
    total = call("dot", x, Constant(Key("b"), model.b))
    if model.B.any():
        total += call("form", x, Constant(Key("B"), model.B))
    if added := tuple(each.added for each in variables if each.added):
        total += call("sum", added)
    unreadable = inputs.unreadable()
    score = Step("Score", case(*((each, None) for each in unreadable), otherwise=total), "score")

    withheld: list[tuple[Operand, Operand]] = [(any_blank(score), None)]
    if model.importances:
        shares = Constant(Key("shares"), model.importances)
        weight = Step("Weight of blanks", call("weigh_blanks", known, shares), "share")
        withheld.append((weight > MOST_MISSING + 1e-9, None))
    names = Constant(Key("grades"), model.scale.names)
    grade = Step("Grade", case(*withheld, otherwise=_by_grade(model.scale, score, names)), "text")
    probability = None
    if model.scale.has_probabilities:
        chance = case(*withheld, otherwise=_probability(model.scale, score))
        probability = Step("Default probability", chance, "rate")
    check = case(*((each, NOT_A_NUMBER) for each in unreadable), otherwise=_counts(model, variables))
    return Description(inputs.columns, variables, score, grade, probability, Step("Check", check, "text"))


def _number_variable(model: RatingModel, index: int, inputs: Inputs) -> Variable:
    scaling, name = model.score.scalings[index], f"x{index + 1}"
    known = Step(f"{name} read as", inputs.value(model.variables[index], name))
    blank, filled = any_blank(known), call("fill", known, Constant(Key("median", index), scaling.fill))
    tests = {"blank": blank, "negative": filled < 0, "zero": filled.equals(0)}
    apart = {
        kind: (test, Constant(Key(kind, index), value))
        for kind, test in tests.items()
        if (value := getattr(scaling, kind)) is not None
    }
    clipped = filled
    if isinstance(scaling, TableScaling) or scaling.clip:
        clipped = call("clip", filled, Constant(Key("limits", index), scaling.limits))
    unclipped = [(test, filled) for kind, (test, _) in apart.items() if kind != "blank"]
    used = Step(f"Value used for {name}", case(*unclipped, otherwise=clipped))
    x = Step(name, case(*apart.values(), otherwise=_scaled(used, scaling, index)), "score")
    effect = Constant(Key("added for a blank", index), model.score.effects[index].blank)
    added = Step(f"Added for {name}", case((blank, effect), otherwise=0), "score")
    return Variable(known, used, x, added if effect.value else None)


def _text_variable(model: RatingModel, index: int, inputs: Inputs) -> Variable:
    spec, name = model.score.specs[index], f"x{index + 1}"
    typed = Step(f"{name} tidied", call("tidy", inputs.columns[model.variables[index]]), "text")
    used = Step(f"Value used for {name}", call("level", typed, Constant(Key("levels", index), spec)))
    known = Step(f"{name} read as", case((used <= len(spec.levels or ()), used), otherwise=None))
    effects = Constant(Key("effects", index), model.score.effects[index].by_kind.tolist())
    added = Step(f"Added for {name}", call("entry", effects, used), "score")
    return Variable(known, used, Step(name, 0, "score"), added)


def _scaled(value: Term, scaling: Scaling, index: int) -> Operand:
    if isinstance(scaling, TableScaling):
        return call("along", value, Constant(Key("table", index), scaling.table))
    mean, deviation = (Constant(Key(name, index), getattr(scaling, name)) for name in ("mean", "deviation"))
    return (_yeo_johnson(value, scaling, index) - mean) / deviation


def _yeo_johnson(value: Term, scaling: PowerScaling, index: int) -> Term:
    if scaling.power == 1:
        return value
    power, base = Constant(Key("power", index), scaling.power), call("abs", value) + 1
    above = _box_cox(base, power, scaling.power)
    below = _box_cox(base, call("-", 2, power), 2 - scaling.power)
    return call("case", value >= 0, above, call("-", 0, below))


def _box_cox(base: Term, power: Term, size: float) -> Term:
    if abs(size) >= SMALL_POWER:
        return (call("power", base, power) - 1) / power
    log = call("ln", base)
    small = power * log
    return log * (((small / 4 + 1) * small / 3 + 1) * small / 2 + 1)


def _by_grade(scale: Scale, score: Step, entries: Constant) -> Term:
    if not scale.cutoffs:
        return call("entry", entries, 1)
    return call("band", score, Constant(Key("cutoffs"), scale.cutoffs), entries)


def _probability(scale: Scale, score: Step) -> Term:
    if not scale.log_odds:
        return _by_grade(scale, score, Constant(Key("grade probabilities"), scale.grade_probabilities))
    unscored = any_blank(score), None
    limits = Constant(Key("log odds limits"), scale.log_odds.knots)
    clipped = Step("Score within the odds", case(unscored, otherwise=call("clip", score, limits)), "score")
    line = call("along", clipped, Constant(Key("log odds"), scale.log_odds))
    log_odds = Step("Log odds", case(unscored, otherwise=line), "score")
    chance = call("/", 1, call("exp", log_odds) + 1)
    return call("max", chance, Constant(Key("floor"), scale.floor)) if scale.floor else chance


def _counts(model: RatingModel, variables: list[Variable]) -> Term:
    known, used = tuple(each.known for each in variables), tuple(each.used for each in variables)
    blank, clipped = call("count_blanks", known), call("count_changes", known, used)
    flags = [
        call("case", step.equals(len(spec.levels) + 1), 1, 0)
        for step, spec in zip(used, model.score.specs, strict=True)
        if spec.levels is not None
    ]
    if not flags:
        return call("join", blank, " blank, ", clipped, " clipped")
    unseen = Step("Unseen levels", sum(flags[1:], flags[0]))
    return call("join", blank - unseen, " blank, ", clipped, " clipped, ", unseen, " unseen")
