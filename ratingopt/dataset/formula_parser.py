"""From a formula's text to its tree. Python's parser reads the text, and nothing runs it."""

import ast
import re
import warnings
from functools import partial, reduce

from ratingopt.dataset.formula import (
    LARGEST,
    Absolute,
    Input,
    Logarithm,
    Node,
    Number,
    Operation,
    Positive,
    Quotient,
    walk,
)
from ratingopt.errors import InputError

MOST_CHARACTERS = 500
MOST_NODES = 100  # columns, numbers, operators and functions
_COLUMN = re.compile(r"\[((?:[^\]]|\]\])+)\]")  # ]] stands for a ] in the name
_STRAY = re.compile(r"[^\w\s.,()*/+-]|\*\*|//")
_TYPESET = str.maketrans("\u2212\u2013\u00d7\u00f7", "--*/")
_OPERATORS: dict[type, str] = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*"}
_OF_ONE: dict[str, type[Absolute | Logarithm | Positive]] = {
    "abs": Absolute,
    "log": Logarithm,
    "positive": Positive,
}
_GRAMMAR = "Use [column names], numbers, + - * /, brackets, and min, max, abs, log or positive."


def bracketed(name: str) -> str:
    """A column's name as a formula has it."""
    return f"[{name.replace(']', ']]')}]"


def name_and_value(entry: str) -> tuple[str, str]:
    """The two sides of NAME=VALUE. A name that holds an equals sign stands in square brackets."""
    entry = entry.strip()
    found = _COLUMN.match(entry)
    if found and (rest := entry[found.end() :].lstrip()).startswith("="):
        name, value = found[1].replace("]]", "]"), rest[1:]
    else:
        name, _, value = entry.partition("=")
    return " ".join(name.split()), value.strip()


def parse(name: str, text: str) -> Node:
    """The tree of the formula `text`. An InputError calls the formula by its `name`."""
    if len(text) > MOST_CHARACTERS:
        raise formula_error(name, f"has {len(text):,} characters, and the most is {MOST_CHARACTERS}.")
    pieces = _COLUMN.split(text)
    pieces[::2] = [re.sub(r"\s", " ", piece.translate(_TYPESET)) for piece in pieces[::2]]
    if called := [
        word for word in re.findall(r"(\w+) *\(", "#".join(pieces[::2])) if not _is_function_or_number(word)
    ]:
        raise formula_error(name, f"calls '{called[0]}', which is not a listed function. {_GRAMMAR}")
    if stray := _STRAY.search(" ".join(pieces[::2])):
        raise formula_error(name, f"has '{stray[0]}', which a formula cannot hold there. {_GRAMMAR}")
    pieces[1::2] = [f"({column.replace(']]', ']').strip()!r})" for column in pieces[1::2]]
    try:
        with warnings.catch_warnings(action="ignore"):
            expression = ast.parse("".join(pieces).strip(), mode="eval").body
        if sum(isinstance(each, ast.expr) for each in ast.walk(expression)) > 2 * MOST_NODES:
            raise _too_many_parts(name)
        return checked_size(name, _node(name, expression))
    except SyntaxError:
        raise formula_error(name, f"cannot be read: {' '.join(text.split())}. {_GRAMMAR}") from None


def checked_size(name: str, tree: Node) -> Node:
    """The tree, unless it has too many nodes."""
    if sum(1 for _ in walk(tree)) > MOST_NODES:
        raise _too_many_parts(name)
    return tree


def formula_error(name: str, problem: str) -> InputError:
    """Return the error which says that the formula of `name` has this `problem`."""
    return InputError(f"The formula of '{name}' {problem}")


def _too_many_parts(name: str) -> InputError:
    return formula_error(name, f"has over {MOST_NODES} parts, with those of any formula that it names.")


def _is_function_or_number(word: str) -> bool:
    return word.lower() in ("min", "max", *_OF_ONE) or word[0].isdecimal()


def _node(name: str, expression: ast.expr) -> Node:
    node = partial(_node, name)
    match expression:
        case ast.Name(id=column) | ast.Constant(value=str() as column):
            return Input(column)
        case ast.Constant(value=int() | float() as value) if abs(value) <= LARGEST:
            return Number(float(value))
        case ast.UnaryOp(op=ast.UAdd(), operand=operand):
            return node(operand)
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return _negated(node(operand))
        case ast.BinOp(left=left, op=ast.Div(), right=right):
            return _quotient(name, node(left), node(right))
        case ast.BinOp(left=left, op=operator, right=right) if type(operator) in _OPERATORS:
            return Operation(_OPERATORS[type(operator)], node(left), node(right))
        case ast.Call(func=ast.Name(id=function), args=arguments, keywords=[]):
            return _call(name, function.lower(), list(map(node, arguments)))
    raise SyntaxError


def _negated(node: Node) -> Node:
    return Number(-node.value) if isinstance(node, Number) else Operation("-", Number(0.0), node)


def _quotient(name: str, numerator: Node, denominator: Node) -> Node:
    """A negative number that is typed as a divisor is meant."""
    if denominator == Number(0.0):
        raise formula_error(name, "divides by zero.")
    if isinstance(denominator, Number) and denominator.value < 0:
        return _negated(Quotient(numerator, _negated(denominator)))
    return Quotient(numerator, denominator)


def _call(name: str, function: str, arguments: list[Node]) -> Node:
    if function in _OF_ONE and len(arguments) == 1:
        return _OF_ONE[function](arguments[0])
    if function in ("min", "max") and len(arguments) > 1:
        return reduce(lambda left, right: Operation(function, left, right), arguments)
    wanted = "one value" if function in _OF_ONE else "two values or more"
    raise formula_error(name, f"gives {len(arguments)} to {function}, which takes {wanted}.")
