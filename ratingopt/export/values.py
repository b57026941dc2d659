"""Working out steps for one row. A workbook stores these values for readers that do not calculate."""

import math
import operator
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from ratingopt.dataset.column_spec import ColumnSpec
from ratingopt.export.terms import Call, Constant, Input, Operand, Step, Term
from ratingopt.runtime.cell_text import plain


def _level(text: str, spec: ColumnSpec) -> int:
    index = spec.numbers(pd.Series([text]))[0]
    return len(spec.levels or ()) + 2 if math.isnan(index) else int(index) + 1


_OPERATIONS: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "or": lambda *tests: any(tests),
    "abs": abs,
    "sign": np.sign,
    "ln": math.log,
    "exp": np.exp,
    "power": math.pow,
    "min": min,
    "max": max,
    "blank": lambda value: value is None,
    "fill": lambda value, other: other if value is None else value,
    "among": lambda value, numbers: value in numbers,
    "number": lambda cell: None if isinstance(cell, str | None) else float(cell),
    "stray": lambda cell: cell if isinstance(cell, str) else "",
    "join": lambda *parts: "".join(map(str, parts)),
    "digits": lambda text: any(map(str.isdigit, text)),
    "tidy": lambda cell: "" if cell is None else plain(cell),
    "level": _level,
    "entry": lambda entries, position: entries[int(position) - 1],
    "clip": lambda value, numbers: max(min(numbers), min(max(numbers), value)),
    "along": lambda value, line: line(value),
    "band": lambda value, cutoffs, entries: entries[sum(each > value for each in cutoffs)],
    "sum": sum,
    "dot": np.dot,
    "form": lambda x, matrix: x @ matrix @ x,
    "weigh_blanks": lambda run, weights: np.dot([each is None for each in run], weights),
    "position": lambda value, entries: entries.index(value) + 1,
    "whole": lambda value: value % 1 == 0,
    "count_blanks": lambda run: run.count(None),
    "count_changes": lambda run, after: sum(a not in (None, b) for a, b in zip(run, after, strict=True)),
}


def evaluator(cells: Mapping[Term, object]) -> Callable[[Operand], Any]:
    """Return a function that gives any term's value in the row with the inputs `cells`.

    None stands for a blank.
    """
    known = dict(cells)

    def value(operand: Operand) -> Any:
        match operand:
            case Input():
                return known.get(operand)
            case Step():
                if operand not in known:
                    known[operand] = value(operand.term)
                return known[operand]
            case Constant():
                return operand.value
            case Call("case", parts):
                branches = zip(parts[::2], parts[1::2], strict=False)
                return value(next((then for test, then in branches if value(test)), parts[-1]))
            case Call(operation, operands):
                return _OPERATIONS[operation](*map(value, operands))
            case tuple():
                return list(map(value, operand))
        return operand

    return value
