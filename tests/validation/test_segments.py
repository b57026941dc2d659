import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

from ratingopt.errors import InputError
from ratingopt.report.segment_tables import bias_warnings
from ratingopt.settings import Settings
from ratingopt.tables.reader import read_dataset
from ratingopt.tables.segments import years_of
from ratingopt.validation.segments import Outcomes, by_segment


def defaults(seed, factor=1.0, rows=3000):
    """Probabilities that are right, except that the North defaults `factor` times as often."""
    random = np.random.default_rng(seed)
    labels = pd.Categorical(random.choice(["East", "North", "South", "West"], rows))
    chances = random.uniform(0.01, 0.2, rows)
    good = random.random(rows) > chances * np.where(labels == "North", factor, 1)
    return labels, Outcomes(good, -chances, np.arange(rows), probabilities=chances)


def test_figures_match_scikit_learn_and_pandas():
    labels, outcomes = defaults(0)
    weights = np.random.default_rng(1).uniform(0.5, 2, len(labels))
    for segment in by_segment(labels, outcomes._replace(weights=weights)):
        rows = labels == segment.label
        good, chances = outcomes.good[rows], outcomes.probabilities[rows]
        assert (segment.rows, segment.bad) == (rows.sum(), (~good).sum())
        assert segment.auc == pytest.approx(roc_auc_score(good, -chances, sample_weight=weights[rows]))
        assert segment.bias.value == pytest.approx(np.average(~good - chances, weights=weights[rows]))


def test_a_firm_counts_once_in_the_interval():
    gaps = np.random.default_rng(0).integers(-2, 4, 40)
    wanted = stats.ttest_1samp(gaps, 0).confidence_interval()
    firms = np.arange(40).repeat(5)
    outcomes = Outcomes(firms % 2 == 0, np.zeros(200), firms, gaps=gaps[firms])
    (segment,) = by_segment(pd.Categorical(["All"] * 200), outcomes)
    assert (segment.firms, *segment.bias[1:]) == pytest.approx((40, *wanted))


def test_a_real_bias_is_a_warning_and_chance_seldom_is():
    (warning,) = bias_warnings({"Region": by_segment(*defaults(0, factor=1.8))[1:2]}, is_ratings=False)
    assert warning.startswith("The model is biased by Region: North (")
    assert sum(any(each.clear for each in by_segment(*defaults(seed))) for seed in range(100)) <= 5


def test_a_bias_of_the_whole_table_is_no_segment_s():
    labels, outcomes = defaults(0)
    halved = outcomes._replace(probabilities=outcomes.probabilities / 2)
    assert not any(each.clear for each in by_segment(labels, halved))


def test_blanks_and_the_smallest_segments_are_kept():
    labels = pd.Categorical([None, None, *(f"S{index:02}" for index in range(40)), "S39"])
    rows = np.arange(43)
    segments = by_segment(labels, Outcomes(rows % 2 == 0, 1.0 * rows, rows, gaps=rows * 0))
    assert [(each.label, each.rows) for each in segments[-3:]] == [
        ("S39", 2),
        ("(all others)", 11),
        ("(blank)", 2),
    ]


def test_a_long_history_is_cut_into_runs_of_years():
    dates = np.array([*map(str, range(1990, 2021)), "NaT"], "datetime64[D]")
    years = years_of(dates)
    assert (years[2], years[3], years[30], years.codes[31]) == ("1990 to 1992", "1993 to 1995", "2020", -1)


def test_text_codes_dates_and_amounts_are_read_as_segments(tmp_path):
    rows = np.arange(100)
    table = pd.DataFrame(
        {
            "Rating": np.where(rows % 3, "A", "B"),
            "Region": np.array(["North", " north", "South", ""])[rows % 4],
            "Desk": np.array([10, 2])[rows % 2],
            "Signed": [f"{2020 + row % 2}-03-{1 + row % 28:02}" for row in rows],
            "Due date": 43_900 + rows + 365 * (rows % 2),  # as a workbook counts days
            "Sales": np.random.default_rng(0).permutation(100) + 0.5,
        }
    )
    table.to_csv(tmp_path / "firms.csv", index=False)
    dataset = read_dataset(
        tmp_path / "firms.csv", Settings(segment=("region", "Desk", "Signed", "Due date", "Sales"))
    )
    sizes = {name: pd.Series(each).value_counts(sort=False) for name, each in dataset.segments.items()}
    assert sizes["Region"].tolist() == [50, 25]
    assert list(sizes["Desk"].items()) == [("2", 50), ("10", 50)]
    assert list(sizes["Signed"].items()) == list(sizes["Due date"].items()) == [("2020", 50), ("2021", 50)]
    assert (sizes["Sales"].index[0], set(sizes["Sales"])) == ("Band 1: 0.5 to 19.5", {20})
    assert "Sales" in dataset.ratios
    with pytest.raises(InputError, match="--segment 'Regoin' matches no column"):
        read_dataset(tmp_path / "firms.csv", Settings(segment=("Regoin",)))
