import openpyxl
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from ratingopt.cli.main import main
from ratingopt.model.saved import load_model
from tests.cli.test_template import settings_of
from tests.report.reading import sheet, words
from tests.training.test_constraints import firms

QUICK = ["--classifier", "quadratic", "--q", "-0.02", "--no-polish", "--folds", "2"]
KNOWN = [
    "--increasing",
    "b",
    "--one-of",
    "b",
    "c",
    "--require",
    "Sector",
    "--blank",
    "d=-9",
    "--weight",
    "w",
    "--pairs",
    "grades",
    "-S",
    "4",
]


@pytest.fixture
def table():
    return firms().fillna({"d": -9}).assign(w=[1, 2, 5] * 80)


def test_what_is_asked_for_shows_in_the_json_the_report_and_the_model(solve, table):
    facts = solve(table, *QUICK, *KNOWN).facts
    assert facts["variables"] == ["a", "b", "d", "Sector"]
    assert (facts["increasing"], facts["one_of"], facts["turning"][0]) == (["b"], [["b", "c"]], "a")
    assert "b" not in facts["turning"]
    assert facts["blank_effects"]["d"] < 0 < facts["level_effects"]["Sector"]["Power"]
    assert 0.8 < facts["grade_auc_validation"] < facts["grade_auc_train"]
    model, good = load_model(facts["report"]), table.Rating.str.match("A|BBB")
    assert facts["auc_train"] == pytest.approx(
        roc_auc_score(good, model.scores(table), sample_weight=table.w)
    )
    assert (model.constraints.required, model.pairs, model.schema.weight) == (("Sector",), "grades", "w")
    summary = words(facts["report"], "Summary")
    for phrase in (
        "never lowers the score b.",
        "b, c (not chosen)",
        "Power is best",
        "A blank is bad",
        "worse for others in a",
    ):
        assert phrase in summary
    assert "Lowered by blank d" in sheet(facts["report"], "Ratings")["Reason 1"].tolist()


def test_score_reads_codes_and_flags_an_unseen_level(solve, table, tmp_path, capsys):
    facts = solve(table, *QUICK, *KNOWN).facts
    new = table.assign(Sector=["=Mining", *table.Sector[1:].str.upper()])
    new.to_csv(tmp_path / "new.csv", index=False, sep=";", decimal=",")
    for output in ("out.xlsx", "out.csv"):
        assert main(["score", facts["report"], str(tmp_path / "new.csv"), "-o", str(tmp_path / output)]) == 0
    out, err = capsys.readouterr()
    assert "has not seen, such as '=Mining'" in err
    assert "The model was fitted on 239 of the 240 rows." in out
    scored = pd.read_csv(tmp_path / "out.csv", keep_default_na=False)
    assert scored.score[1:].tolist() == pytest.approx(sheet(facts["report"], "Ratings").Score[1:].tolist())
    assert scored["Unseen levels"].tolist() == ["Sector"] + [""] * 239
    assert (scored["Blank inputs"] == "d").tolist() == (table.d == -9).tolist()
    assert scored["From Sector"][0] == pytest.approx(min(facts["level_effects"]["Sector"].values()))


def test_a_required_column_without_effect_is_kept_and_named(solve, table):
    facts = solve(table, "--classifier", "linear", "--q", -0.3, "--require", "e", "--folds", 0).facts
    assert facts["b"][facts["variables"].index("e")] == 0
    assert any("without effect on any score: e." in warning for warning in facts["warnings"])


def test_firms_on_one_side_of_the_cutoff_are_rated_by_grades(solve, table):
    facts = solve(table[table.Rating.str.match("A|BBB")], *QUICK, "--pairs", "grades").facts
    assert facts["grades"] == ["AA", "A", "BBB"]
    assert facts["grade_auc_validation"] > 0.6
    assert any("No cut-off parted" in warning for warning in facts["warnings"])


def test_a_sweep_refuses_a_cap_below_the_required_columns(table, tmp_path, capsys):
    table.to_csv(tmp_path / "firms.csv", index=False)
    assert (
        main(["sweep", str(tmp_path / "firms.csv"), "-S", "1", "3", "--require", "a", "--require", "b"]) == 2
    )
    assert "-S is 1" in capsys.readouterr().err


def test_the_variables_sheet_holds_it_all_and_an_option_overrides_it(table, tmp_path):
    source, path = tmp_path / "firms.csv", tmp_path / "run.xlsx"
    table.to_csv(source, index=False)
    assert main(["template", str(path), "--from", str(source), *KNOWN, "--blank", "-1e9"]) == 0
    assert settings_of(path) == settings_of(source, "--target", "Rating", "--blank", "-1e9", *KNOWN)

    book = openpyxl.load_workbook(path)
    book["Variables"].append(["e", "category", None, "group 1", 99])
    book.save(path)
    typed = settings_of(path)
    assert (typed.category, typed.one_of, typed.blank[-1]) == (("e",), (("b", "c", "e"),), "e=99")
    turned = settings_of(path, "--decreasing", "B", "--one-of", "a", "e", "--weight", "c")
    assert (turned.increasing, turned.decreasing, turned.exclude) == ((), ("B",), ("w",))
    assert turned.one_of == (("b", "c"), ("a", "e"))
    assert settings_of(path, "--exclude", "b").increasing == ()
