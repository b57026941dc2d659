"""The points table is read back from its sheet, and applied as its own words say."""

import io
import math
import re

import numpy as np
import openpyxl
import pytest

from ratingopt.errors import InputError
from ratingopt.export.points_sheet import points_workbook
from tests.export.random_models import SEEDS, random_case


def table_under(rows, title):
    top = next(at for at, row in enumerate(rows) if row[0] == title and rows[at + 1][1] and not row[1])
    end = next((at for at in range(top, len(rows)) if not any(rows[at])), None)
    return [dict(zip(rows[top + 1], row, strict=True)) for row in rows[top + 2 : end]]


def fits(words, value, levels):
    if words.startswith("Blank") or math.isnan(value):
        return words.startswith("Blank") and math.isnan(value)
    if levels:
        return words == (*levels, "Any other")[int(value)]
    if words.startswith("Under "):
        return value < float(words.removeprefix("Under ").replace(",", ""))
    return {"Negative": value < 0, "Zero": value == 0, "Any other": True}[words]


def earned(line, value):
    if (power := line.get("Power")) is not None:
        power = power if value >= 0 else 2 - power
        size = math.expm1(power * math.log1p(abs(value))) / power if power else math.log1p(abs(value))
        return line["Points"] + line["Per unit"] * math.copysign(size, value)
    return line["Points"] + (line["Per unit"] * (value - line["From"]) if line.get("Per unit") else 0)


@pytest.mark.parametrize("seed", SEEDS)
def test_totals_by_hand_give_the_score_within_the_stated_rounding_and_every_grade(seed):
    model, table = random_case(seed, rows=200, products=False)
    sheet = openpyxl.load_workbook(io.BytesIO(points_workbook(model)))["Points"]
    assert all(cell.data_type != "f" for row in sheet for cell in row)
    rows = list(sheet.values)
    totals, missing = np.zeros((2, len(table)))
    for name, spec, values in zip(
        model.variables, model.score.specs, model.score.values(table).T, strict=True
    ):
        lines = table_under(rows, name)
        for row, value in enumerate(values):
            line = next(each for each in lines if fits(each["Value"], value, spec.levels))
            totals[row] += earned(line, value)
            missing[row] += line.get("Missing weight") or 0

    words = " ".join(str(row[0]) for row in rows)
    factor, shift, error = re.search(r"total is (\S+) \* \(score (\S+)\).* within (\S+) of", words).groups()
    exact = float(factor.replace(",", "")) * (model.scores(table) + float(shift))
    assert np.abs(totals - exact).max() <= float(error) < 0.006
    scale = table_under(rows, "Grades")
    lowest = [each.get("Lowest total") for each in scale[:-1]]
    grades = [scale[sum(total < each for each in lowest)]["Grade"] for total in totals]
    assert np.where(missing > 0.5, "", grades).tolist() == model.grades(table)


def test_a_model_with_products_has_none():
    with pytest.raises(InputError, match="products"):
        points_workbook(random_case(2)[0])
