import json

import numpy as np
import pandas as pd
import pytest

from ratingopt import BAUCClassifier
from ratingopt.cli.main import main
from ratingopt.dataset.formula import evaluate, with_limits
from ratingopt.dataset.formula_parser import parse
from ratingopt.errors import InputError
from ratingopt.model.saved import load_model

GEARING = "Gearing=[Total debt]/[Equity]"
NAN = np.nan


def values(text, **columns):
    columns = {name: np.array(each, float) for name, each in columns.items()}
    return evaluate(with_limits(parse("x", text), columns), columns)


def test_arithmetic_agrees_with_numpy():
    a, b, c = np.random.default_rng(0).uniform(0.1, 9, (3, 50))
    found = values(
        "-[a] + 2*(b - 1e-1)/[ c ] - MAX(a, b, 3) \u00d7 min(a,c) + abs(a-b)/-4 + log(c)", a=a, b=b, c=c
    )
    expected = -a + 2 * (b - 0.1) / c - np.maximum(np.maximum(a, b), 3) * np.minimum(a, c)
    assert found == pytest.approx(expected - abs(a - b) / 4 + np.log(c))


@pytest.mark.parametrize(
    ("text", "a", "b", "expected"),
    [
        ("a/b", [6, 1, 5, 5, -5, -5, 0, 0], [2, 2, 0, -1, 0, -1, 0, -1], [3, 0.5, 3, 3, -3, -3, 0, 0]),
        ("a/b", [NAN, 1, NAN], [0, NAN, 1], [NAN] * 3),
        ("a/positive(b)", [1, 1, 1], [2, 0, -1], [0.5, NAN, NAN]),
        ("log(a)", [1, np.e**-2, 0, -3, NAN], [], [0, -2, -2, -2, NAN]),
        ("max(a, b) + min(a, b)", [1, NAN], [2, 2], [3, NAN]),
        ("a*b", [1e40, 2], [1e40, 3], [NAN, 6]),
        ("a/b", [1e40, 2, np.inf], [1e-40, 1e-300, 1], [NAN, 1, NAN]),
    ],
)
def test_zeros_negatives_blanks_and_overflow(text, a, b, expected):
    np.testing.assert_allclose(values(text, a=a, b=b), expected)


@pytest.mark.parametrize(
    ("formulas", "words"),
    [
        (["X=[Equty]*2"], "'X' names 'Equty', which is no column. The nearest is 'Equity'"),
        (["X=[Y]+1", "Y=[X]*[Sales]"], "cycle (X -> Y -> X|Y -> X -> Y)"),
        (["X=[X]+1"], "cycle X -> X"),
        (["X=sqrt([Sales])"], "'X' calls 'sqrt'"),
        (["X=" + "[Sales]+" * 70 + "1"], "'X' has 561 characters, and the most is 500"),
        (["X=" + "-" * 400 + "Sales"], "'X' has over 100 parts"),
        (["A0=[Sales]", *(f"A{n + 1}=[A{n}]*[A{n}]" for n in range(40))], "'A6' has over 100 parts"),
        (["X=[Sales]^2"], r"'X' has '\^'"),
        (["X=Sales.real"], "'X' cannot be read"),
        (["X=[Sales][Equity]"], "'X' cannot be read"),
        (["X=Total debt/Equity"], "'X' cannot be read"),
        (["X=[Sales]/0"], "divides by zero"),
        (["X=log([Sales], 10)"], "log, which takes one value"),
        (["X=1+2"], "names no column"),
        (["sales=[Equity]"], "needs another name"),
        (["X=[Sales]", "x=[Equity]"], "given twice"),
        (["[Sales]/[Equity]"], "NAME=FORMULA"),
        (["X=[Firm]"], r"'Firm' \(text"),
    ],
)
def test_a_wrong_formula_gets_one_line(read, statements, formulas, words):
    with pytest.raises(InputError, match=words) as error:
        read(statements, derive=tuple(formulas))
    assert "\n" not in str(error.value)


@pytest.mark.parametrize(
    ("column", "settings", "words"),
    [
        ("Rating", {}, "the target"),
        ("Sales", {"weight": "Sales"}, "the weight"),
        ("Sales", {"benchmark": ("Sales",)}, "a benchmark"),
        ("Flag", {}, "restates the target"),
        ("Flag", {"exclude": ("Flag",)}, "restates the target"),
    ],
)
def test_no_formula_reads_what_the_model_is_judged_by(read, statements, column, settings, words):
    table = statements.assign(Flag=statements.Rating.isin(["A", "BBB"]).astype(int))
    with pytest.raises(InputError, match=words):
        read(table, target="Rating", derive=("X=[Y]*[Equity]", f"Y=[{column}]+1"), **settings)


def test_other_settings_name_derived_variables(read, statements):
    table = statements.rename(columns={"Sales": "Sales [net] = 'x'"})
    derive = (GEARING, "Twice==2*[gearing]/[Sales [net]] = 'x']", "None=0*[Equity]")
    dataset = read(table, derive=derive, require=("twice",), decreasing=("Gearing",), exclude=("Equity",))
    assert (dataset.constraints.required, dataset.constraints.decreasing) == (("Twice",), ("Gearing",))
    assert {"Equity", "None"}.isdisjoint(dataset.ratios)
    assert dataset.ratios.Twice.to_numpy() == pytest.approx(2 * dataset.ratios.Gearing / statements.Sales)
    broken = next(check for check in dataset.rows.checks if check.column == "Gearing")
    assert broken.count == (statements.Equity <= 0).sum() > 0
    with pytest.raises(InputError, match="'Gearing' is derived"):
        read(statements, derive=(GEARING,), weight="Gearing")


def test_a_code_in_an_input_is_a_blank(read, statements):
    statements.loc[3, "Equity"] = -999
    dataset = read(statements, derive=(GEARING,), blank=("Equity=-999",), exclude=("Equity",))
    assert np.flatnonzero(dataset.ratios.Gearing.isna()).tolist() == [3]


def test_a_saved_model_takes_raw_items(solve, quick, statements, tmp_path):
    amounts = [f"--exclude={name}" for name in statements.columns[3:]]
    derive = "--derive", GEARING, "--derive", "Size=log([Total assets])", "--require", "Size"
    assert solve(statements, *quick, "--folds", 0, *derive, *amounts).facts["variables"] == [
        "Gearing",
        "Size",
    ]
    model, new, scores = load_model(quick[-1]), tmp_path / "new.csv", tmp_path / "scores.csv"
    assert list(model.inputs) == ["Total debt", "Equity", "Total assets"]

    sound = statements[statements.Equity > 0]
    by_hand = pd.DataFrame(
        {"Gearing": sound["Total debt"] / sound.Equity, "Size": np.log(sound["Total assets"])}
    )
    assert model.scores(sound) == pytest.approx(model.scores(by_hand))
    assert model.scores(sound.assign(Gearing=0.0)) == pytest.approx(model.scores(sound))
    falling = model.scores(sound.iloc[[0] * 5].assign(Equity=[1e5, 1, 1e-3, 0, -1e5]))
    assert (np.diff(falling) <= 0).all() and falling[0] > falling[-1]

    def score(table):
        table.to_csv(new, index=False)
        return main(["score", str(quick[-1]), str(new), "-o", str(scores)])

    assert score(statements) == 0
    assert pd.read_csv(scores).score.to_numpy() == pytest.approx(model.scores(statements))
    assert pd.read_csv(scores).Grade.tolist() == model.grades(statements)
    # A ratio's amounts may change units together. One alone may not, nor may the amount under a logarithm.
    assert (
        score(statements.assign(**{name: 1e3 * statements[name] for name in ("Total debt", "Equity")})) == 0
    )
    for name, words in (("Equity", "'Gearing', which is"), ("Total assets", "Column 'Total assets'")):
        with pytest.raises(InputError, match=words):
            model.check_units(sound.assign(**{name: 1e4 * sound[name]}))

    saved = json.loads(quick[-1].read_text())
    saved["derivation"]["formulas"][0]["tree"]["node"] = "Power"
    quick[-1].write_text(json.dumps(saved))
    with pytest.raises(InputError, match="cannot be opened"):
        load_model(quick[-1])


def test_the_estimator_takes_formulas_and_items(statements):
    X, y = statements.iloc[:, 3:], statements.Rating.isin(["A", "BBB"])
    options = {"q": -0.01, "classifier": "linear", "scaling": "ranks", "method": "local", "require": "Margin"}
    item = {"total assets": 0, "total debt": "Total debt"}
    derived = BAUCClassifier(2, derive={"Margin": "[EBITDA]/[Sales]"}, item=item, **options).fit(
        X, y, groups=statements.Firm
    )
    by_hand = pd.DataFrame(
        {"Margin": X.EBITDA / X.Sales, "Debt to assets": X["Total debt"] / X["Total assets"]}
    )
    plain = BAUCClassifier(2, decreasing="Debt to assets", **options).fit(by_hand, y, groups=statements.Firm)
    assert derived.variables_ == list(by_hand)
    assert derived.model_.scores(X) == pytest.approx(plain.model_.scores(by_hand), abs=1e-3)
    assert np.ptp(derived.decision_function(X) - derived.model_.scores(X)) < 1e-9
