"""The variables that are computed from a table's columns, and not read from it."""

from collections.abc import Collection, Iterable
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any, get_args

from ratingopt.arrays import Floats
from ratingopt.dataset.column_spec import ColumnSpec
from ratingopt.dataset.formula import OPERATORS, Columns, Formula, Node, Operation, evaluate, operands
from ratingopt.dataset.history import History, Past

_KINDS = {kind.__name__: kind for kind in get_args(Node)}


@dataclass(frozen=True)
class Derivation:
    """Formulas and histories, each by its variable's name."""

    formulas: dict[str, Formula] = field(default_factory=dict)
    histories: dict[str, History] = field(default_factory=dict)
    specs: dict[str, ColumnSpec] = field(default_factory=dict)  # of the columns that they read
    firm: str | None = None  # the columns from which a history is told
    date: str | None = None

    def __contains__(self, name: str) -> bool:
        return name in self.formulas or name in self.histories

    def sources(self, name: str, past: bool = True) -> tuple[str, ...]:
        """The columns that a variable comes from. Without `past`, a history is a column of its own."""
        if past and name in self.histories:
            name = self.histories[name].ratio
        return self.formulas[name].inputs if name in self.formulas else (name,)

    def inputs(self, specs: dict[str, ColumnSpec], past: bool = True) -> dict[str, ColumnSpec]:
        """The columns that these variables come from, and how each is read."""
        known = self.specs | specs
        return {column: known[column] for name in specs for column in self.sources(name, past)}

    def only(self, variables: Collection[str]) -> "Derivation":
        """Return the part of the derivation that is needed to compute `variables`."""
        histories = {name: each for name, each in self.histories.items() if name in variables}
        needed = {*variables, *(each.ratio for each in histories.values())}
        formulas = {name: each for name, each in self.formulas.items() if name in needed}
        columns = (column for name in (*formulas, *histories) for column in self.sources(name))
        specs = {column: self.specs[column] for column in columns}
        return replace(self, formulas=formulas, histories=histories, specs=specs)

    @property
    def years(self) -> int:
        """The length of the longest history in years, or 0 if there is none."""
        return max((each.years for each in self.histories.values()), default=0)

    def values(self, name: str, columns: Columns, past: Past | None = None) -> Floats:
        """Compute the variable `name` from `columns`. Without a `past`, each row stands alone."""
        if history := self.histories.get(name):
            ratio = self.values(history.ratio, columns)
            return history.values(ratio, past or Past.none(len(ratio)))
        return evaluate(self.formulas[name].tree, columns) if name in self.formulas else columns[name]

    def saved(self) -> dict[str, Any]:
        """Return the derivation as a dictionary that JSON can hold."""
        return {
            "formulas": [
                {"name": each.name, "text": each.text, "tree": _saved(each.tree)}
                for each in self.formulas.values()
            ],
            "histories": [asdict(each) for each in self.histories.values()],
            "codes": {name: spec.codes for name, spec in self.specs.items()},
            "firm": self.firm,
            "date": self.date,
        }

    @classmethod
    def restored(cls, saved: dict[str, Any]) -> "Derivation":
        """Rebuild a derivation from the dictionary `saved`.

        A damaged entry raises LookupError, TypeError or ValueError.
        """
        formulas: Iterable[dict[str, Any]] = saved.get("formulas", ())
        return cls(
            {each["name"]: Formula(each["name"], each["text"], _restored(each["tree"])) for each in formulas},
            {each["name"]: History(**each) for each in saved.get("histories", ())},
            {name: ColumnSpec(tuple(codes)) for name, codes in saved.get("codes", {}).items()},
            saved.get("firm"),
            saved.get("date"),
        )


def _saved(node: Node) -> dict[str, Any]:
    under = {name: _saved(each) for name, each in operands(node).items()}
    return {"node": type(node).__name__} | vars(node) | under


def _restored(saved: dict[str, Any]) -> Node:
    kind = _KINDS[saved["node"]]
    # A field's type is a class for a number or a text, and a forward reference for an operand.
    node: Node = kind(
        *((each.type if callable(each.type) else _restored)(saved[each.name]) for each in fields(kind))
    )
    if isinstance(node, Operation) and node.operator not in OPERATORS:
        raise ValueError("An operator is not known.")
    return node
