"""A table of firms that a saved model is to score."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from ratingopt.settings import Settings
from ratingopt.tables import roles
from ratingopt.tables.dataset import Firms, Layout, sha256_of
from ratingopt.tables.dates import read_dates
from ratingopt.tables.numbers import read_numbers
from ratingopt.tables.table import Column, read_table
from ratingopt.tables.target import Target, read_outcomes


def read_new_firms(
    path: Path, variables: Sequence[str], settings: Settings, fitted: Layout | None = None
) -> tuple[Firms, Target | None]:
    """Every row, with the model's variables, and its outcomes if the table has them.

    `fitted` is the layout of the table that the model was fitted to. Options override it.
    """
    table = read_table(path, settings.sheet, settings.encoding)
    columns = [table.column(name, "The model's variable") for name in variables]

    def role(given: str | None, option: str, known: str | None) -> Column | None:
        if given:
            return table.column(given, option)
        return next((column for column in table.columns if column.name == known), None)

    outcome = role(settings.target, "--target", fitted.target if fitted else None)
    firm = role(settings.id, "--id", fitted.firm if fitted else None)
    date = role(settings.date, "--date", fitted.date if fitted else None)
    numbers = read_numbers([each for each in table.columns if each is not outcome], settings.decimal)
    others = {column: read for column, read in numbers.items() if column not in columns}
    firm, date = firm or roles.find_firm(others), date or roles.find_date(others)
    firms = Firms(
        source=f"{path.name}, sheet {table.sheet}" if table.sheet else path.name,
        sha256=sha256_of(path),
        lines=columns[0].lines,
        ratios=pd.DataFrame({n: numbers[each].values for n, each in zip(variables, columns, strict=True)}),
        firm=firm,
        date=date,
        dates=read_dates(date, settings.date_order) if date else None,
        notes=[],
    )
    if not (outcome and fitted):
        return firms, None
    return firms, read_outcomes(outcome, fitted.grades, fitted.worst_good, fitted.is_ratings)
