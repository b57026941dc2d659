"""A derived variable's formula: a small tree of arithmetic on columns, and its values.

Every node gives a finite number or a blank, which is NaN here, NULL in SQL and "" in Excel.
A node is blank if any of its operands is blank, and min and max are no exception. Otherwise:

    Input(name)                 the column's figure; its special codes are blank
    Number(value)               the value
    Operation(operator, a, b)   a + b, a - b, a * b, min(a, b) or max(a, b)
    Quotient(a, b, limit)       a / b if b > SMALLEST, and otherwise sign(a) * limit, where sign(0) is 0
    Logarithm(a, floor)         ln(a) if a > 0, and otherwise floor
    Absolute(a)                 |a|
    Positive(a)                 a if a > 0, and otherwise blank

An Input, an Operation or a Quotient whose size is over LARGEST is blank, so that nothing overflows.

A denominator at or below zero thus counts as one just above zero, and never turns a ratio's sign: debt over
negative equity is the highest gearing, and a loss over it is the lowest return.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from ratingopt.arrays import Floats, Mask

# Products of values, and sums of those, must stay finite.
LARGEST = 1e50
SMALLEST = 1e-50
OPERATORS = {"+": np.add, "-": np.subtract, "*": np.multiply, "min": np.minimum, "max": np.maximum}


@dataclass(frozen=True)
class Input:
    """A node that reads the column `name`."""

    name: str


@dataclass(frozen=True)
class Number:
    """A node that holds the constant `value`."""

    value: float


@dataclass(frozen=True)
class Operation:
    """A node that applies `operator` to `left` and `right`."""

    operator: str  # one of OPERATORS
    left: "Node"
    right: "Node"


@dataclass(frozen=True)
class Quotient:
    """A node that divides. With a zero or negative `denominator` it is the numerator's sign times `limit`."""

    numerator: "Node"
    denominator: "Node"
    limit: float = 1.0  # the largest size that the quotient had in the fitted table


@dataclass(frozen=True)
class Logarithm:
    """A node for the natural logarithm of `operand`, which is `floor` if that is zero or negative."""

    operand: "Node"
    floor: float = 0.0  # the least value that the logarithm had in the fitted table


@dataclass(frozen=True)
class Absolute:
    """A node for the absolute value of `operand`."""

    operand: "Node"


@dataclass(frozen=True)
class Positive:
    """A node that keeps `operand` where it is above zero, and is blank elsewhere."""

    operand: "Node"


Node = Input | Number | Operation | Quotient | Logarithm | Absolute | Positive
Columns = Mapping[str, Floats]


@dataclass(frozen=True)
class Formula:
    """A derived variable."""

    name: str
    text: str  # as the analyst wrote it
    tree: Node  # on the table's own columns: any derived variable that the text names is written out

    @property
    def inputs(self) -> tuple[str, ...]:
        """The columns that it reads."""
        return tuple(dict.fromkeys(node.name for node in walk(self.tree) if isinstance(node, Input)))


def operands(node: Node) -> dict[str, Node]:
    """The nodes directly under this one, by field."""
    values = {each.name: getattr(node, each.name) for each in fields(node)}
    return {name: value for name, value in values.items() if isinstance(value, Node)}


def walk(node: Node) -> Iterator[Node]:
    """The node and all that are under it."""
    yield node
    for each in operands(node).values():
        yield from walk(each)


def rebuilt(node: Node, change: Callable[[Node], Node]) -> Node:
    """The tree with `change` applied to every node, operands first."""
    changed: dict[str, Any] = {name: rebuilt(each, change) for name, each in operands(node).items()}
    return change(replace(node, **changed))


def evaluate(node: Node, columns: Columns) -> Floats:
    """The node's value in each row. `columns` have NaN for a blank. A constant gives one value for all."""
    match node:
        case Input(name):
            return _bounded(columns[name])
        case Number(value):
            return np.array(value)
        case Operation(operator, left, right):
            return _bounded(OPERATORS[operator](evaluate(left, columns), evaluate(right, columns)))
        case Quotient(numerator, denominator, limit):
            above, below = evaluate(numerator, columns), evaluate(denominator, columns)
            return _bounded(
                np.where(below <= SMALLEST, np.sign(above) * limit, above / np.maximum(below, SMALLEST))
            )
        case Logarithm(operand, floor):
            values = evaluate(operand, columns)
            return np.where(values <= 0, floor, np.log(np.where(values <= 0, 1, values)))
        case Absolute(operand):
            return np.abs(evaluate(operand, columns))
        case Positive(operand):
            values = evaluate(operand, columns)
            return np.where(values > 0, values, np.nan)


def out_of_domain(node: Quotient | Logarithm, columns: Columns) -> Mask:
    """The rows whose denominator, or whose logarithm's operand, is zero or negative."""
    if isinstance(node, Quotient):
        return evaluate(node.denominator, columns) <= SMALLEST
    return evaluate(node.operand, columns) <= 0


def with_limits(tree: Node, columns: Columns) -> Node:
    """The tree with each limit and floor taken from these rows."""

    def limited(node: Node) -> Node:
        if not isinstance(node, Quotient | Logarithm):
            return node
        values = np.where(out_of_domain(node, columns), np.nan, evaluate(node, columns))
        known = values[~np.isnan(values)]
        if isinstance(node, Quotient):
            return replace(node, limit=float(np.abs(known).max(initial=0)) or 1.0)
        return replace(node, floor=float(known.min()) if len(known) else 0.0)

    return rebuilt(tree, limited)


def _bounded(values: Floats) -> Floats:
    return np.where(np.abs(values) > LARGEST, np.nan, values)
