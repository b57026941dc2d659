"""The first steps of a description: reading a row's numbers, and working out its derived variables."""

from collections import Counter

import numpy as np

from ratingopt.dataset import formula
from ratingopt.export.terms import Constant, Input, Key, Operand, Step, Term, any_blank, call, case
from ratingopt.model.rating_model import RatingModel

JOINED = 100  # inputs in one formula, whose length a spreadsheet limits


class Inputs:
    """The columns that a model reads from one row. A history counts as a column."""

    def __init__(self, model: RatingModel) -> None:
        self._specs, self._formulas = model.row_inputs, model.formulas
        self.columns = {name: Input(name) for name in self._specs}
        self._parts: dict[formula.Node, Step] = {}  # which formulas may share
        self._part_counts: Counter[str] = Counter()

    def value(self, variable: str, label: str) -> Operand:
        """Return the term for the numeric `variable`, which may be blank. `label` names its steps."""
        if variable in self._formulas:
            return self._computed(self._formulas[variable].tree, label)
        return self._number(variable)

    def unreadable(self) -> list[Term]:
        """Return tests for a number stored as text, such as 12.5%, which must not pass for a blank."""
        strays = [call("stray", self.columns[name]) for name, spec in self._specs.items() if not spec.is_text]
        return [
            call("digits", Step("Text among the numbers", call("join", *strays[at : at + JOINED]), "text"))
            for at in range(0, len(strays), JOINED)
        ]

    def _number(self, name: str) -> Operand:
        number, codes = call("number", self.columns[name]), self._specs[name].blank_numbers
        if not codes:
            return number
        # A column of single precision holds 999.9 as 999.90002.
        singles = [float(np.float32(code)) for code in codes if code % 1]
        coded = call("among", number, Constant(Key("codes", name), list(dict.fromkeys(codes + singles))))
        return case((coded, None), otherwise=number)

    def _part(self, node: formula.Node, label: str) -> Operand:
        if isinstance(node, formula.Number):
            return node.value
        if node not in self._parts:
            term = self._computed(node, label)
            if isinstance(node, formula.Input):
                self._parts[node] = Step(f"Input {list(self.columns).index(node.name) + 1} read as", term)
            else:
                self._part_counts[label] += 1
                self._parts[node] = Step(f"Part {self._part_counts[label]} of {label}", term)
        return self._parts[node]

    def _computed(self, node: formula.Node, label: str) -> Operand:
        """Return the term for a formula's node, by the rules at the head of `dataset/formula.py`."""
        parts = [self._part(each, label) for each in formula.operands(node).values()]
        steps = [each for each in parts if isinstance(each, Step)]
        blank = [(any_blank(*steps), None)] if steps else []
        match node:
            case formula.Number(value):
                return value
            case formula.Input(name):
                number = Step(f"Input {list(self.columns).index(name) + 1}", self._number(name))
                return _bounded(number, (any_blank(number), None))
            case formula.Operation(operator):
                return _bounded(call(operator, *parts), *blank)
            case formula.Quotient(limit=limit):
                extreme = call("sign", parts[0]) * Constant(Key("stand-in", node), limit)
                return _bounded(call("/", *parts), *blank, (call("<=", parts[1], formula.SMALLEST), extreme))
            case formula.Logarithm(floor=floor):
                least = call("<=", *parts, 0), Constant(Key("stand-in", node), floor)
                return case(*blank, least, otherwise=call("ln", *parts))
            case formula.Absolute():
                return case(*blank, otherwise=call("abs", *parts))
            case formula.Positive():
                return case(*blank, (call("<=", *parts, 0), None), otherwise=parts[0])


def _bounded(value: Term, *guards: tuple[Operand, Operand]) -> Operand:
    return case(*guards, (call("abs", value) > formula.LARGEST, None), otherwise=value)
