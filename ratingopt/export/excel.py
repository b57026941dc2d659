"""Printing terms as spreadsheet formulas, in functions that Excel 2007 and LibreOffice both have."""

from collections.abc import Mapping

from xlsxwriter.utility import xl_col_to_name

from ratingopt.export.terms import Call, Constant, Input, Key, Operand, Step, Term

# A polyline lies in the ranges of its knots, values and slopes. A column spec lies in those of its levels
# and their numbers, and in one cell that holds its words for a blank, each between bars.
Addresses = Mapping[Key, str | tuple[str, ...]]
ROW = "\0"  # stands for the row's number, so that a formula is printed once for all rows

_FOLDED = 'LOWER(SUBSTITUTE({},"\u2013","-"))'
_TEMPLATES = {
    **{sign: f"({{0}}{sign}{{1}})" for sign in ("+", "-", "*", "/", "<", "<=", ">", ">=", "=")},
    **{name: f"{name.upper()}({{0}})" for name in ("abs", "sign", "ln", "exp", "sum")},
    **{name: f"{name.upper()}({{0}},{{1}})" for name in ("power", "min", "max")},
    "blank": '{0}=""',
    "fill": 'IF({0}="",{1},{0})',
    "among": "ISNUMBER(MATCH({0},{1},0))",
    "number": 'IF(OR(ISNUMBER({0}),ISLOGICAL({0})),{0}*1,"")',
    "stray": 'IF(ISTEXT({0}),{0},"")',
    "digits": "SUMPRODUCT(--ISNUMBER(FIND({{0,1,2,3,4,5,6,7,8,9}},{0})))>0",
    "tidy": 'IF(ISERROR({0}),"",' + _FOLDED.format('TRIM(SUBSTITUTE({0},"\u00a0"," "))') + ")",
    "entry": "INDEX({0},{1})",
    "clip": "MAX(MIN({1}),MIN(MAX({1}),{0}))",
    "along": "(LOOKUP({0},{1[0]},{1[1]})+LOOKUP({0},{1[0]},{1[2]})*({0}-LOOKUP({0},{1[0]})))",
    "band": "INDEX({2},1+SUMPRODUCT(--({1}>{0})))",
    "dot": "SUMPRODUCT(MMULT({0},{1}))",
    "form": "SUMPRODUCT(MMULT({0},{1}),{0})",
    "weigh_blanks": "SUMPRODUCT(MMULT(1-ISNUMBER({0}),{1}))",
    "position": "MATCH({0},{1},0)",
    "whole": "{0}=INT({0})",
    "count_blanks": "(COLUMNS({0})-COUNT({0}))",
    "count_changes": "SUMPRODUCT(ISNUMBER({0})*({0}<>{1}))",
}


def formula(operand: Operand, columns: Mapping[Term, int], addresses: Addresses) -> str:
    """Return `operand` as a formula, without its equals sign and with ROW for the row's number.

    `columns` holds the column of each input and step, and `addresses` the cells of each constant.
    """

    def printed(operand: Operand) -> str | tuple[str, ...]:
        match operand:
            case Input() | Step():
                return f"{xl_col_to_name(columns[operand])}{ROW}"
            case Constant(key):
                return addresses[key]
            case Call(operation, operands):
                return _operation(operation, list(map(printed, operands)))
            case tuple():
                return f"{printed(operand[0])}:{printed(operand[-1])}"
            case str() | None:
                return '"{}"'.format((operand or "").replace('"', '""'))
        return repr(operand).upper()

    return str(printed(operand))


def _operation(name: str, parts: list[str | tuple[str, ...]]) -> str:
    texts = list(map(str, parts))
    match name:
        case "case":
            tests = "".join(f"IF({test},{then}," for test, then in zip(texts[::2], texts[1::2], strict=False))
            return f"{tests}{texts[-1]}{')' * (len(texts) // 2)}"
        case "or":
            return f"OR({','.join(texts)})" if texts[1:] else texts[0]
        case "join":
            return "&".join(texts)
        case "level":
            return _level(texts[0], *parts[1])
    return _TEMPLATES[name].format(*parts)


def _level(typed: str, levels: str, numbers: str, blank_words: str) -> str:
    # MATCH and COUNTIF would take ? and * in a level for wildcards.
    folded = _FOLDED.format(levels)
    same = f'EXACT({folded},{typed})+EXACT({folded}&".",{typed})+EXACT({folded},{typed}&".")'
    number = f'SUMPRODUCT(({same}+EXACT({folded}&".0",{typed})>0)*{numbers})'
    other = f'ROWS({levels})+1+ISNUMBER(FIND("|"&{typed}&"|",{blank_words}))'
    return f"IF({number}>0,{number},{other})"
