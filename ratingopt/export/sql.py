"""Printing terms as SQL that SQLite, DuckDB and PostgreSQL all read in the same way."""

import textwrap
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from ratingopt.dataset.column_spec import ColumnSpec
from ratingopt.errors import InputError
from ratingopt.export.terms import Call, Constant, Input, Operand, Step, Term
from ratingopt.model.polyline import Polyline
from ratingopt.runtime.cell_text import plain

WIDTH = 100
_DOUBLE = "CAST({0} AS DOUBLE PRECISION)"
# SQLite lets any column hold text, and casts n.a. to 0. Beyond 9e15 a whole number differs from its cast.
_IS_NUMBER = f"({{0}} = {_DOUBLE} OR ABS({_DOUBLE}) > 9e15)"
_TEMPLATES = {
    **{sign: f"({{0}} {sign} {{1}})" for sign in ("+", "-", "*", "/")},
    **{sign: f"{{0}} {sign} {{1}}" for sign in ("<", "<=", ">", ">=", "=")},
    **{name: f"{name.upper()}({{0}})" for name in ("abs", "sign", "ln", "exp")},
    "power": "POWER({0}, {1})",
    "min": "CASE WHEN {0} < {1} THEN {0} ELSE {1} END",
    "max": "CASE WHEN {0} > {1} THEN {0} ELSE {1} END",
    "blank": "{0} IS NULL",
    "fill": "COALESCE({0}, {1})",
    "among": "{0} IN ({1})",
    "number": (
        f"CASE\n  WHEN NOT {_IS_NUMBER}\n"
        "    THEN CASE LOWER(CAST({0} AS TEXT)) WHEN 'true' THEN 1e0 WHEN 'false' THEN 0e0 END\n"
        f"  WHEN ABS({_DOUBLE}) < 1e308 THEN {_DOUBLE}\nEND"  # which NaN is not
    ),
    "stray": f"CASE WHEN NOT {_IS_NUMBER}\n  THEN CAST({{0}} AS TEXT) ELSE '' END",
    "digits": "(" + " OR ".join(f"{{0}} LIKE '%{digit}%'" for digit in range(10)) + ")",
}
_PLAIN_MARKS = [
    *((space, " ") for space in "\t\n\r\u00a0\u3000"),
    *((dash, "-") for dash in "\u2212\u2013\u2014"),
    *[("  ", " ")] * 3,
]
# These stand for the line breaks in a name or a level until the end, so that indenting cannot change it.
_HIDDEN = {"\n": "\0n", "\r": "\0r"}


def identifier(name: str) -> str:
    """Return `name` as a quoted SQL identifier, escaped so that it cannot leave its quotes."""
    return _quoted(name, '"')


def finished(text: str) -> str:
    """Return the printed SQL `text` ready to run, with the line breaks inside its quotes restored."""
    for mark, stand_in in _HIDDEN.items():
        text = text.replace(stand_in, mark)
    return text


def indented(text: str) -> str:
    """Return `text` indented by two spaces. Only a line feed ends a line."""
    return "  " + text.replace("\n", "\n  ")


def comment(text: str) -> str:
    """Return `text` as lines of SQL comment.

    Whatever is not printable is escaped, so that nothing can end a comment early.
    """
    shown = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
    return "\n".join(f"-- {line}" for line in textwrap.wrap(shown, WIDTH))


def expression(operand: Operand, names: Mapping[Term, str]) -> str:
    """Return `operand` in SQL, to be `finished`. `names` says what each input and step is called."""

    def printed(operand: Operand) -> str:
        match operand:
            case Input() | Step():
                return names[operand]
            case Constant(value=value):
                return _list(value) if isinstance(value, list) else _literal(value)
            case Call("case", parts):
                *branches, otherwise = map(printed, parts)
                return _case(zip(branches[::2], branches[1::2], strict=True), otherwise)
            case Call("or", parts):
                return " OR ".join(map(printed, parts))
            case Call("join", parts):
                return "\n|| ".join(map(printed, parts))
            case Call("tidy", (cell,)):
                return _tidy(printed(cell))
            case Call("level", (text, Constant(value=spec))):
                return _level(printed(text), spec)
            case Call("entry", (Constant(value=entries), position)):
                tests = (f"{printed(position)} = {at}" for at in range(1, len(entries) + 1))
                return _case(zip(tests, map(_literal, entries), strict=True), "NULL")
            case Call("clip", (number, Constant(value=limits))):
                value, low, high = printed(number), _literal(min(limits)), _literal(max(limits))
                return _case([(f"{value} < {low}", low), (f"{value} > {high}", high)], value)
            case Call("along", (number, Constant(value=line))):
                return _along(printed(number), line)
            case Call("band", (number, Constant(value=cutoffs), Constant(value=entries))):
                tests = (f"{printed(number)} >= {_literal(each)}" for each in cutoffs)
                return _case(zip(tests, map(_literal, entries), strict=False), _literal(entries[-1]))
            case Call("sum", (tuple() as run,)):
                return _sum(map(printed, run))
            case Call("dot", (tuple() as run, Constant(value=vector))):
                return _dot(list(map(printed, run)), vector)
            case Call("form", (tuple() as run, Constant(value=matrix))):
                x = list(map(printed, run))
                rows = zip(x, np.triu(matrix) + np.tril(matrix, -1).T, strict=True)
                return _sum(f"{each} * {_dot(x, row)}" for each, row in rows if row.any())
            case Call("weigh_blanks", (tuple() as run, Constant(value=weights))):
                flags = [f"CASE WHEN {printed(each)} IS NULL THEN 1 ELSE 0 END" for each in run]
                return _dot(flags, weights)
            case Call(operation, operands):
                return _TEMPLATES[operation].format(*map(printed, operands))
        return _literal(operand)

    return printed(operand)


def _quoted(text: str, mark: str) -> str:
    if "\0" in text:
        raise InputError(f"SQL cannot hold the null character in {text!r}.")
    return mark + text.replace(mark, 2 * mark).translate(str.maketrans(_HIDDEN)) + mark


def _literal(value: object) -> str:
    if value is None:
        return "NULL"
    if isinstance(value, str):
        return _quoted(value, "'")
    # Without an exponent, 3 would divide as a whole number, and DuckDB would take 0.1 for a short decimal.
    digits = repr(np.float64(value).item()).removesuffix(".0")  # type: ignore[arg-type]
    digits += "" if "e" in digits else "e0"
    return f"({digits})" if digits.startswith("-") else digits


def _list(values: Iterable[object]) -> str:
    return ", ".join(map(_literal, values))


def _case(branches: Iterable[tuple[str, str]], otherwise: str) -> str:
    lines = [*(f"WHEN {test} THEN {then}" for test, then in branches), f"ELSE {otherwise}"]
    if len(lines) == 1:
        return otherwise
    line = " ".join(["CASE", *lines, "END"])
    return (
        line if len(line) <= WIDTH and "\n" not in line else "\n".join(["CASE", *map(indented, lines), "END"])
    )


def _sum(parts: Iterable[str]) -> str:
    return "(\n{}\n)".format(indented("\n+ ".join(parts) or "0e0"))


def _dot(x: Sequence[str], vector: Iterable[float]) -> str:
    return _sum(f"{_literal(weight)} * {each}" for each, weight in zip(x, vector, strict=True) if weight)


def _along(value: str, line: Polyline) -> str:
    branches = []
    for start, end, height, slope in zip(line.knots, line.knots[1:], line.values, line.slopes, strict=False):
        rise = f" + {_literal(slope)} * ({value} - {_literal(start)})" if slope else ""
        branches.append((f"{value} < {_literal(end)}", _literal(height) + rise))
    return _case(branches, _literal(line.values[-1]))


def _tidy(cell: str) -> str:
    text = f"COALESCE(CAST({cell} AS TEXT), '')"
    for mark, plainer in _PLAIN_MARKS:
        text = f"REPLACE({text}, {_list([mark, plainer])})"
    return f"LOWER(TRIM({text}))"


def _level(text: str, spec: ColumnSpec) -> str:
    """The column spec decides what each spelling means, so SQL needs none of its rules."""
    levels = spec.levels or ()
    words = [*levels, *sorted(spec.blank_words)]
    spellings = list(dict.fromkeys(each for word in words for each in _spellings(word, word in levels)))
    indices = spec.text(spellings).codes
    branches = []
    for position, index in [*enumerate(range(len(levels)), start=1), (len(levels) + 2, -1)]:
        # SQLite lowers only the letters of ASCII, so others are left for the database to lower.
        listed = dict.fromkeys(
            _literal(each.lower()) if each.isascii() else f"LOWER({_literal(each)})"
            for each, meant in zip(spellings, indices, strict=True)
            if meant == index
        )
        if listed:
            branches.append((f"{text} IN ({', '.join(listed)})", str(position)))
    return _case(branches, str(len(levels) + 1))


def _spellings(word: str, is_level: bool) -> list[str]:
    for mark, plainer in _PLAIN_MARKS:
        word = word.replace(mark, plainer)
    stems = [word, plain(word), word.lower(), word.upper(), word.title(), word.capitalize()]
    stems = [*(each.removesuffix(".") for each in stems), *stems]
    if word.lstrip("-").isdecimal():
        stems += [word.lstrip("0"), f"{word}.0", f"{word.lstrip('0')}.0"]
    return [*stems, *(f"{each}." for each in stems if is_level)]
