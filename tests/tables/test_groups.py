import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KNeighborsClassifier

from ratingopt import BAUCClassifier
from ratingopt.training.sample import Sample
from ratingopt.validation.folds import group_rows, make_folds

FLAG = {"target": "Default", "good": "0"}
SCRIPTS = ((0x61, 0x7A), (0x430, 0x44F), (0x3B1, 0x3C1), (0x4E00, 0x4FFF), (0xAC00, 0xAFFF), (0xE01, 0xE2E))


def words(random, count):
    low, high = SCRIPTS[random.integers(len(SCRIPTS))]
    return ["".join(map(chr, random.integers(low, high, 7))) for _ in range(count)]


def noise_panel(random, firms=60, years=6, wobble=0.3):
    """Figures that stay with a firm, and a rating that has nothing to do with them."""
    firm = np.repeat(np.arange(firms), years)
    figures = random.normal(size=(firms, 6))[firm] + random.normal(0, wobble, (len(firm), 6))
    table = pd.DataFrame(figures.round(3), columns=words(random, 6))
    return table.assign(Rating=random.permutation(["A", "BB"] * (firms // 2))[firm]), firm


def memorising_auc(sample):
    """Of a model that only recognises firms. It is near 1 if any firm stands on both sides."""
    scores = np.zeros(len(sample.good))
    for train, test in make_folds(sample.good, sample.groups, 5, 0):
        model = KNeighborsClassifier(1).fit(sample.values[train], sample.good[train])
        scores[test] = model.predict(sample.values[test])
    return roc_auc_score(sample.good, scores)


@pytest.mark.parametrize(
    ("labels", "shuffled"),
    [("text", True), ("text", False), ("numbers", True), ("numbers", False), (None, False)],
)
def test_noise_panels_validate_at_chance_under_any_headings(read, labels, shuffled):
    aucs = []
    for seed in range(8):
        random = np.random.default_rng(seed)
        table, firm = noise_panel(random, 2 * random.integers(20, 60), random.integers(3, 12))
        names = (
            np.array(words(random, 120)) if labels == "text" else random.choice(99_999, 120, replace=False)
        )
        heading = words(random, 1)[0]
        if labels:
            table.insert(random.integers(6), heading, names[firm])
        dataset = read(table.sample(frac=1, random_state=seed) if shuffled else table)
        assert (dataset.rows.firm.name if dataset.rows.firm else None) == (heading if labels else None)
        aucs.append(memorising_auc(Sample.from_dataset(dataset)))
    assert np.mean(aucs) == pytest.approx(0.5, abs=0.07)


def test_rows_stay_together_under_the_bond_and_under_its_issuer(read):
    table, issuer = noise_panel(np.random.default_rng(0))
    bond = np.arange(len(table)) // 2
    table = table.assign(ISIN=[f"XS{each:010d}" for each in bond], Whose=[f"House {each}" for each in issuer])
    dataset = read(table.sample(frac=1, random_state=0))
    assert len(set(dataset.groups)) == 60
    assert "Rows with the same Whose stay on one side too." in dataset.rows.notes
    assert len(set(read(table, id="ISIN").groups)) == 180


def test_runs_are_announced_with_their_count_and_id_overrules_them(read):
    table, firm = noise_panel(np.random.default_rng(1))
    table["No"] = np.arange(len(table)) + 1
    dataset = read(table)
    assert pd.Series(dataset.groups).groupby(firm).nunique().max() == 1
    assert any(f"in {len(set(dataset.groups))} groups" in note for note in dataset.rows.notes)
    assert len(set(read(table, id="No").groups)) == len(table)


def test_a_panel_stacked_by_year_keeps_its_unnamed_firms_together(read):
    table, firm = noise_panel(np.random.default_rng(3))
    table = table.assign(Year=2010 + table.index % 6).sort_values("Year", kind="stable")
    assert pd.Series(read(table).groups).groupby(firm[table.index]).nunique().max() == 1


def test_the_estimator_keeps_runs_together_without_groups():
    table, _ = noise_panel(np.random.default_rng(2))
    with pytest.warns(UserWarning, match="Neighbouring rows"):
        BAUCClassifier(2, classifier="linear", q=-0.02, method="local").fit(
            table.iloc[:, :6], table.Rating == "A"
        )


@pytest.mark.parametrize("order", ["size", "class"])
def test_a_sorted_table_of_different_firms_has_no_runs(order):
    random = np.random.default_rng(0)
    size = np.sort(random.normal(size=600))
    x = (size if order == "size" else 3.0 * (size > 0))[:, None] + random.normal(0, 0.2, (600, 5))
    assert len(set(group_rows(x, [""] * 600))) == 600


@pytest.mark.parametrize("kind", ["blank first year", "scorecard"])
def test_equal_rows_do_not_join_named_firms(read, kind):
    random, row = np.random.default_rng(0), np.arange(400)
    figures = pd.DataFrame(
        random.integers(1, 5, (400, 3)) if kind == "scorecard" else random.normal(size=(400, 3))
    )
    figures.loc[(row % 4 == 0) & (kind != "scorecard")] = np.nan
    labels = {"Company": [f"Co {each // 4}" for each in row], "Default": random.integers(2, size=400)}
    dataset = read(figures.add_prefix("Mark ").assign(**labels), **FLAG)
    np.testing.assert_array_equal(dataset.groups, row // 4)


def test_equal_rows_are_copies_in_a_fine_table_but_not_in_a_coarse_one():
    random = np.random.default_rng(0)
    fine = random.normal(size=(200, 4))[random.permutation(300) % 200]
    assert len(set(group_rows(fine, [""] * 300))) == 200
    assert len(set(group_rows(random.integers(2, size=(300, 3)) * 1.0, [""] * 300))) == 300


def test_a_restarting_row_number_is_not_the_firm(read, table):
    registry = np.random.default_rng(0).choice(3500, 200, replace=False) + 0.5 * (table.index == 7)
    table = table.sample(frac=1, random_state=0).drop(columns=["Firm", "Year"])
    labels = {"№": np.arange(200) % 120 + 1, "Наименование": [f"Банк {each}" for each in range(200)]}
    dataset = read(table.assign(**labels, **{"Регистрационный номер": registry}))
    assert dataset.rows.firm.name == "Наименование"
    assert list(dataset.ratios) == ["Sector", *table.columns[2:]]
