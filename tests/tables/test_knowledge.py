import numpy as np
import pandas as pd
import pytest

from ratingopt.dataset.constraints import Constraints
from ratingopt.errors import InputError
from ratingopt.synthetic import synthetic_ratings
from tests.tables.support import INVESTMENT_GRADE

DEBT, GROWTH, CASH = "Debt to assets", "Sales growth", "Current ratio"


@pytest.fixture(scope="module")
def panel():
    return synthetic_ratings(firms=120, years=2, seed=3).iloc[:, [0, 1, 2, 3, 8, 13, 15]]


def test_names_are_matched_whatever_their_case(read, table):
    dataset = read(
        table,
        increasing=("current_ratio",),
        decreasing=("DEBT TO ASSETS",),
        require=("sector",),
        one_of=(("salesgrowth", CASH, "Operating margin"),),
        exclude=("Operating margin",),
    )
    assert dataset.constraints == Constraints(("Sector",), (CASH,), (DEBT,), ((GROWTH, CASH),))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (
            {"increasing": (DEBT,), "decreasing": ("debt to assets",)},
            f"'{DEBT}'.*--increasing and --decreasing",
        ),
        ({"require": (DEBT, CASH), "max_variables": 1}, f"-S is 1: '{DEBT}', '{CASH}'"),
        ({"decreasing": (DEBT,), "exclude": (DEBT,)}, f"'{DEBT}'.*--decreasing and --exclude"),
        ({"require": (DEBT, CASH), "one_of": ((DEBT, CASH, GROWTH),)}, f"'{DEBT}', '{CASH}'.*only one"),
        ({"one_of": ((DEBT, CASH), (DEBT, GROWTH))}, f"'{DEBT}' stands in two groups"),
        ({"one_of": ((DEBT,),)}, f"only '{DEBT}'"),
        ({"one_of": ((DEBT, "Rating"),)}, "'Rating'.*the target and --one-of"),
        ({"increasing": ("Sector",)}, "'Sector' is text"),
        ({"increasing": ("Year",)}, "'Year' has a direction.*dates.*--require"),
        ({"increasing": (CASH,), "category": (CASH,)}, "--category and --increasing"),
        ({"increasing": ("Curent ratio",)}, f"nearest name is '{CASH}'"),
        ({"weight": DEBT, "require": (DEBT,)}, "--weight and --require"),
        ({"weight": GROWTH}, rf"zero or more.*cell J\d+ \(column '{GROWTH}'"),
        ({"weight": "Sector"}, "zero or more.*cell C2"),
        ({"blank": ("-999,0",)}, "semicolons"),
        ({"blank": ("Debts=-9",)}, "--blank 'Debts' matches no column"),
    ],
)
def test_a_clash_is_refused_by_name(read, table, settings, message):
    with pytest.raises(InputError, match=message):
        read(table, **settings)


def test_codes_read_as_blanks_in_the_columns_that_they_are_for(read, table):
    coded = table.astype(object)
    coded.loc[:4, DEBT], coded.loc[5:9, DEBT], coded.loc[:4, CASH] = "-9.0", "Not filed", "(9)"
    coded.loc[:4, "Sector"], coded.loc[10, [CASH, GROWTH]] = "not filed", 999
    clean = table.copy()
    clean.loc[:9, DEBT] = clean.loc[[0, 1, 2, 3, 4, 10], CASH] = clean.loc[:4, "Sector"] = np.nan
    clean.loc[10, GROWTH] = 999
    dataset = read(coded, blank=("-9; not filed", "current ratio=999"))
    pd.testing.assert_frame_equal(dataset.ratios, read(clean).ratios)
    assert not any("Not a number" in note for note in dataset.rows.notes)


def test_a_level_is_one_level_however_it_is_typed(read, panel):
    typed = panel.Sector.mask(panel.index % 5 == 0, " " + panel.Sector.str.upper() + ".\u00a0")
    pd.testing.assert_frame_equal(read(panel.assign(Sector=typed)).ratios, read(panel).ratios)


@pytest.mark.parametrize(
    ("cells", "levels"),
    [
        (["EU", "NA", "APAC", ""], ("APAC", "EU", "NA")),
        (["Europe", "NA", "Asia", "n.a."], ("Asia", "Europe")),
        (["None", "Land", "Stock", "#N/A"], ("Land", "None", "Stock")),
    ],
)
def test_a_level_that_looks_like_a_blank(read, panel, cells, levels):
    assert read(panel.assign(Kind=np.repeat(cells, 60))).specs["Kind"].levels == levels


def test_text_that_could_leak_or_harm_is_no_candidate_unless_asked_for(read, panel):
    random, good = np.random.default_rng(0), panel.Rating.str.match(INVESTMENT_GRADE)
    firm = pd.factorize(panel.Firm)[0]

    def any_of(*words):
        return random.choice(words, len(panel))

    unsafe = {
        "Ticker": [f"T{number}X" for number in firm],
        "Parent": [f"Group {number // 3}" for number in firm],
        "Filed": any_of("31 Mar 2024", "30 Jun 2024"),
        "Other": any_of("Aa1", "Baa2", "B3"),
        "Internal grade": np.where(good, any_of("Strong", "Strong", "Fair"), any_of("Fair", "Weak", "Weak")),
        "By": any_of("Moody's Investors Service", "Fitch Ratings", "A local house"),
        "Rating agency": any_of("One", "Another"),
        "View": any_of("Stable", "Negative", "Watch Pos"),
        "Status": any_of("Active", "Closed"),
        "Gender": any_of("F", "M"),
        "Desk": np.where(good, any_of("North", "South"), any_of("Workout", "Recovery")),
    }
    table = panel.assign(Country=np.array(["Japan", "France", "Peru"])[firm % 3], **unsafe)
    assert list(read(table, target="Rating", id="Firm").ratios) == ["Sector", *panel.columns[4:], "Country"]
    assert {"View", "Status"} < set(
        read(table, target="Rating", id="Firm", category=("View",), require=("Status",)).ratios
    )


def test_a_level_that_only_failed_firms_have_is_a_leak(read, panel):
    failed = panel.index % 4 == 0
    form = np.where(failed & (panel.index < 80), "In administration", ["Private", "Private", "Listed"] * 80)
    dataset = read(
        panel.drop(columns="Rating").assign(Failed=failed, Form=form), target="Failed", good="false"
    )
    assert "Not a variable (restates the target): Form." in dataset.rows.notes


def test_a_code_may_be_a_category_and_a_level_of_unrated_rows_is_unseen(read, panel):
    table = panel.assign(NACE=np.where(panel.Rating == "NR", 99, np.repeat([10, 46, 62], 80)))
    dataset = read(table, category=("NACE",))
    assert dataset.specs["NACE"].levels == ("10", "46", "62")
    assert any("has not seen, such as '99'" in note for note in dataset.rows.notes)


def test_only_rated_rows_need_weights_and_a_weight_is_no_variable(read, table):
    rated = (table.Rating != "NR").to_numpy()
    amounts = np.where(rated, 1000.0 * (table.index % 4), np.nan)
    dataset = read(table.assign(Exposure=amounts), weight="Exposure")
    assert "Exposure" not in dataset.ratios
    assert dataset.target.rated.tolist() == (amounts > 0).tolist()
    np.testing.assert_allclose(
        dataset.target.rated_weights * amounts[amounts > 0].mean(), amounts[amounts > 0]
    )


def test_pairs_of_grades_need_no_cutoff_that_parts_the_firms(read, table):
    sound = table[table.Rating.str.match(INVESTMENT_GRADE)]
    with pytest.raises(InputError, match="--pairs grades"):
        read(sound, cutoff="BBB-")
    assert 0.35 < read(sound, pairs="grades").good.mean() < 0.65
    assert read(table, pairs="grades").good.sum() == len(sound)
    own = table.drop(columns="Rating").assign(Class=table.index % 4 + 1)
    assert read(own, target="Class", grades=tuple("1234"), pairs="grades").good.sum() == 100
    with pytest.raises(InputError, match="only one class"):
        read(sound.assign(Rating="A"), pairs="grades")
