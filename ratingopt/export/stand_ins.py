"""The values that stand in where a derived variable's formula has none, in words."""

from collections.abc import Iterable

from ratingopt.dataset import formula

STAND_INS_NOTE = (
    "A formula is blank if any of its inputs is blank. Where a denominator is zero or negative, the "
    "quotient is the figure below with the numerator's sign, or 0 if the numerator is 0. The logarithm of "
    "zero or of a negative value is the figure below. positive(x) is blank unless x is above zero."
)


def stand_ins(formulas: Iterable[formula.Formula]) -> dict[formula.Node, tuple[str, float]]:
    """Return each quotient and logarithm in `formulas`, with its text and its stand-in value."""
    return {
        node: (_text(node), node.limit if isinstance(node, formula.Quotient) else node.floor)
        for each in formulas
        for node in formula.walk(each.tree)
        if isinstance(node, formula.Quotient | formula.Logarithm)
    }


def _text(node: formula.Node, nested: bool = False) -> str:
    parts = formula.operands(node).values()
    match node:
        case formula.Input(name):
            return f"[{name}]"
        case formula.Number(value):
            return f"{value:.15g}"
        case formula.Quotient() | formula.Operation("+" | "-" | "*"):
            sign = node.operator if isinstance(node, formula.Operation) else "/"
            text = f" {sign} ".join(_text(each, nested=True) for each in parts)
            return f"({text})" if nested else text
        case formula.Operation(operator):
            function = operator
        case _:
            function = {formula.Logarithm: "log", formula.Absolute: "abs"}.get(type(node), "positive")
    return f"{function}({', '.join(map(_text, parts))})"
