"""The small language in which a model is described. `sql.py` and `excel.py` print it; `values.py` runs it.

A term gives a number, a text, a truth value or a blank. Only `blank`, `fill`, `among` and the operations on
runs take a blank, so a description guards all others with `case`. A run is a tuple of steps that stand side
by side on a sheet. Positions count from 1.

    + - * / < <= > >= = or      as usual; `or` takes any number of operands
    abs sign ln exp power       as usual
    min max                     of two numbers
    case(if, then, ..., else)   the first `then` whose `if` holds
    blank(a), fill(a, b)        whether a is blank; a, or else b
    among(a, numbers)           whether a is one of the numbers
    number(input)               the input's number, or a blank
    stray(input)                the input's text, or "" if it holds a number or nothing
    join(a, ...), digits(a)     the texts end to end; whether a text has a digit
    tidy(input)                 the input as text, in lower case and with plain spaces and dashes
    level(a, column spec)       a tidy text's position among the levels; 1 after them if unseen, 2 if blank
    entry(list, position)       the list's entry
    clip(a, numbers)            a, brought within the least and the greatest of the numbers
    along(a, polyline)          the polyline's value at an a that lies within its knots
    band(a, cut-offs, list)     the entry of the first cut-off that a reaches, or else the last entry
    sum(run), dot(run, vector), form(run, matrix)       the sum, x'b and x'Bx
    weigh_blanks(run, vector)   the sum of the vector's entries whose steps are blank

Only the Calculator uses these, so they have no SQL:

    position(a, list)           of a in the list
    whole(a)                    whether a is a whole number
    count_blanks(run)           how many steps are blank
    count_changes(run, run)     how many numbers of the first run differ from those of the second
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

Operand: TypeAlias = "Term | tuple[Step, ...] | float | str | None"  # None is a blank


class Key(NamedTuple):
    """The name of a constant, by which the Calculator finds the cells that hold it."""

    name: str
    owner: object = None  # such as a variable's index


class Term:
    """An expression of this language. Arithmetic and comparisons on terms make larger terms."""

    def __add__(self, other: Operand) -> "Call":
        return call("+", self, other)

    def __sub__(self, other: Operand) -> "Call":
        return call("-", self, other)

    def __mul__(self, other: Operand) -> "Call":
        return call("*", self, other)

    def __truediv__(self, other: Operand) -> "Call":
        return call("/", self, other)

    def __lt__(self, other: Operand) -> "Call":
        return call("<", self, other)

    def __le__(self, other: Operand) -> "Call":
        return call("<=", self, other)

    def __gt__(self, other: Operand) -> "Call":
        return call(">", self, other)

    def __ge__(self, other: Operand) -> "Call":
        return call(">=", self, other)

    def equals(self, other: Operand) -> "Call":
        """Return the term that tests whether this one equals `other`."""
        return call("=", self, other)


@dataclass(frozen=True, eq=False)
class Input(Term):
    """A column of the user's table."""

    name: str


@dataclass(frozen=True, eq=False)
class Constant(Term):
    """Something that the fit learnt. SQL spells out its value, and a formula points at its cells."""

    key: Key
    value: Any


@dataclass(frozen=True, eq=False)
class Call(Term):
    """One of the operations that are listed above."""

    operation: str
    operands: tuple[Operand, ...]


@dataclass(frozen=True, eq=False)
class Step(Term):
    """A term that is worked out once for each row, in a column of its own."""

    heading: str
    term: Operand
    style: str = "number"  # of its cells on a sheet


def call(operation: str, *operands: Operand) -> Call:
    """Return the term that applies `operation` to `operands`."""
    return Call(operation, operands)


def case(*branches: tuple[Operand, Operand], otherwise: Operand) -> Operand:
    """Return the term for the value of the first of `branches` that holds, or else `otherwise`.

    Each branch is a condition and a value.
    """
    if not branches:
        return otherwise
    return call("case", *(part for branch in branches for part in branch), otherwise)


def any_blank(*operands: Operand) -> Call:
    """Return the term that tests whether any of `operands` is blank."""
    return call("or", *(call("blank", each) for each in operands))


def steps_in(operand: Operand) -> list[Step]:
    """Return the steps that `operand` reads directly."""
    if isinstance(operand, Step):
        return [operand]
    parts = operand.operands if isinstance(operand, Call) else operand if isinstance(operand, tuple) else ()
    return [step for part in parts for step in steps_in(part)]


def layers(results: Iterable[Step], known: Iterable[Step] = ()) -> list[list[Step]]:
    """Return `results` and every step that they need but the `known` ones, in layers.

    A layer reads only earlier layers.
    """
    depths = dict.fromkeys(known, -1)
    found: list[list[Step]] = []

    def visit(step: Step) -> int:
        if step not in depths:
            depth = depths[step] = 1 + max(map(visit, steps_in(step.term)), default=-1)
            found.extend([[]] if depth == len(found) else [])
            found[depth].append(step)
        return depths[step]

    for step in results:
        visit(step)
    return found
