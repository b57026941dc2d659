"""Which figures behind a derived variable are checked for their units."""

import numpy as np
import pandas as pd

from ratingopt.arrays import Floats
from ratingopt.dataset.derivation import Derivation
from ratingopt.dataset.formula import Columns, Formula, evaluate
from ratingopt.model.units import Magnitudes

# A power of two, so that a ratio of two amounts keeps its every digit.
OTHER_UNITS = 1024


def source_magnitudes(derivation: Derivation, inputs: pd.DataFrame) -> dict[str, Magnitudes]:
    """Return the magnitudes, in `inputs`, by which the units behind a `derivation` are checked.

    A ratio is checked itself, since its amounts may all change units together. Any other formula is checked
    by its inputs.
    """
    columns = {name: inputs[name].to_numpy() for name in derivation.specs}
    names = [each.ratio for each in derivation.histories.values() if each.ratio not in derivation.formulas]
    for name, formula in derivation.formulas.items():
        names += [name] if _is_ratio(formula, columns) else formula.inputs
    found = {name: Magnitudes.of(derivation.values(name, columns)) for name in names}
    return {name: each for name, each in found.items() if each}


def source_values(derivation: Derivation, name: str, table: pd.DataFrame) -> Floats:
    """The figures of an input or of a formula. There are none if the table lacks a column."""
    sources = derivation.sources(name)
    if not all(each in table for each in sources):
        return np.zeros(0)
    return derivation.values(name, {each: derivation.specs[each].numbers(table[each]) for each in sources})


def _is_ratio(formula: Formula, columns: Columns) -> bool:
    converted = {name: OTHER_UNITS * columns[name] for name in formula.inputs}
    before, after = (evaluate(formula.tree, each) for each in (columns, converted))
    return bool(np.allclose(before, after, rtol=1e-9, atol=0, equal_nan=True))
