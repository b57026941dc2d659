"""A model as one SQL SELECT, which adds the score, the grade and the probability to a table's own columns.

Each result is a subquery on one row, whose steps stay inside it. So the SELECT adds no other column, and no
step's name can collide with one of the table's.
"""

import csv
import re
from collections import Counter
from collections.abc import Mapping

from ratingopt.errors import InputError
from ratingopt.export.description import describe
from ratingopt.export.sql import comment, expression, finished, identifier, indented
from ratingopt.export.terms import Step, Term, layers
from ratingopt.model.rating_model import RatingModel

# DuckDB turns a subquery into a join, which would shuffle the rows.
IN_ORDER = "ORDER BY ROW_NUMBER() OVER ()"


def select_statement(model: RatingModel, table: str = "firms") -> str:
    """Return the SELECT, with a header of comments and no semicolon, so that it can stand in a view.

    Parameters
    ----------
    model : The model to apply.
    table : The table or view that holds the model's inputs. A dot parts a schema from the name.
    """
    description = describe(model)
    lowered = Counter(name.encode().lower() for name in description.inputs)
    if twins := [name for name in description.inputs if lowered[name.encode().lower()] > 1]:
        raise InputError(f"SQL cannot tell column {twins[0]!r} from {twins[1]!r}. Rename one, and fit again.")
    names: dict[Term, str] = {each: f"firm.{identifier(name)}" for name, each in description.inputs.items()}
    score, *others = description.results
    source, columns = _table_name(table), [f'{_subquery(score, names)} AS "score"']
    # The other results read the score from an inner SELECT, unless the table has a column of that name.
    if b"score" not in {*lowered, model.schema.target.encode().lower()}:
        source, columns = f"(\n{indented(_select(columns, source))}\n)", []
        names[score] = 'firm."score"'
    columns += [f"{_subquery(step, names)} AS {identifier(step.heading)}" for step in others]
    return finished(f"{_header(model)}\n{_select(columns, source)}\n")


def _header(model: RatingModel) -> str:
    lines = [
        "A rating model, exported by ratingopt. A higher score is more creditworthy.",
        "NULL is a blank. A grade is NULL where blanks carry over half of the weight of the model."
        if model.importances
        else "NULL is a blank.",
        "Figures must be in the units of the fit, which this query does not check. A figure that was "
        "written as 12% must be stored as 0.12. A row with a number stored as such text gets no score.",
    ]
    if histories := [name for name in model.variables if name in model.score.derivation.histories]:
        lines.append(
            "This query does not work out a history from earlier rows. The table must hold these history "
            f"variables as inputs: {', '.join(histories)}."
        )
    for number, name in enumerate(model.variables, start=1):
        formula = model.formulas.get(name)
        lines.append(f"x{number}: {name}" + (f" = {formula.text}" if formula else ""))
    return "\n".join(map(comment, lines))


def _table_name(table: str) -> str:
    try:
        parts = next(csv.reader([table], delimiter=".", strict=True))
    except csv.Error:
        parts = []
    if not parts or not all(parts):
        raise InputError(f"--table needs a name such as firms or risk.firms, unlike {table!r}.")
    return ".".join(map(identifier, parts))


def _select(columns: list[str], source: str) -> str:
    """The results come first, so that they keep their names where the table has the same ones."""
    listed = ",\n".join([*columns, "firm.*"])
    return f"SELECT\n{indented(listed)}\nFROM {source} AS firm\n{IN_ORDER}"


def _subquery(result: Step, known: Mapping[Term, str]) -> str:
    names = dict(known)
    stages: list[str] = []
    *before, _ = layers([result], [each for each in known if isinstance(each, Step)])
    for number, layer in enumerate(before, start=1):
        columns = ["done.*"] if stages else []
        for step in layer:
            name = re.sub(r"\W", "_", step.heading.lower())
            while f"done.{name}" in names.values():
                name += "_more"
            columns.append(f"{expression(step.term, names)} AS {name}")
            names[step] = f"done.{name}"
        # On its one row, DISTINCT only stops the database from copying a step into every use of it.
        body = "SELECT DISTINCT\n" + indented(",\n".join(columns)) + _from(number - 1)
        stages.append(f"step{number} AS (\n{indented(body)}\n)")
    body = f"WITH {', '.join(stages)}\n" * bool(stages)
    body += f"SELECT {expression(result.term, names)}{_from(len(stages))}"
    return f"(\n{indented(body)}\n)"


def _from(stage: int) -> str:
    return f"\nFROM step{stage} AS done" if stage else ""
