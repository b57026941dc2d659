"""The manual's examples, taken from its pages and run in order, and its links."""

import importlib.util
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import bandit.cli.main
import ratingopt.cli.main
from ratingopt import BAUCClassifier, load_model
from ratingopt.runtime.command import Parser
from ratingopt.synthetic import synthetic_ratings
from tests.processes import ROOT

PAGES = ["README.md", *sorted(f"docs/{page.name}" for page in ROOT.glob("docs/*.md"))]
MAINS = {"ratingopt": ratingopt.cli.main.main, "bandit": bandit.cli.main.main}
EXAMPLE = re.compile(
    r"^```python\n(?P<python>(?s:.*?))^```"
    r"|^ {4}(?P<shell>.*python -m (?:.*\\\n)*.*)"
    r"|^\| (?P<entry>(?:Settings|Variables) \|.*\| `.*` \|).*"  # what to type into run.xlsx
    r"|`(?P<mention>python -m (?:benchmarks\.[^`]+|[^`]+ --[^`]+))`",
    re.MULTILINE,
)
# A command with one of these is only parsed, and a Python block only compiled.
NOT_RUN = (
    "tcp://HOST",  # needs a cluster; see test_cluster.py
    "paper_size.csv",  # 72 cells, a third of them by CPA
)


def text_of(page):
    return (ROOT / page).read_text("utf-8")


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    """Small tables under the names that the pages use."""
    folder = tmp_path_factory.mktemp("inputs")
    (folder / "data").mkdir()
    everything = synthetic_ratings(firms=40, years=2, seed=1).query("Rating != 'NR'")
    firms = everything[
        ["Firm", "Sector", "Rating", "Debt to assets", "Interest cover", "Current ratio", "Quick ratio"]
    ]
    unrated, sound = firms.drop(columns="Rating"), firms.Rating.str.match("A|BBB").to_numpy()
    risk = np.where(sound, 1, 6) + np.arange(len(firms)) % 5
    words = np.array(["Strong", "Good", "Fair", "Weak"])[(risk > 2).astype(int) + (risk > 5) + (risk > 8)]
    assets = np.random.default_rng(0).lognormal(6, 1, len(everything))
    tables = {
        "data/synthetic_ratings.xlsx": firms,
        "ratings.xlsx": firms,
        "ratings.csv": firms,
        "new.xlsx": everything.drop(columns="Rating").head(),
        "defaults.csv": unrated.rename(columns={"Firm": "Registry number"}).assign(Bankrupt=1 - sound),
        "loans.xlsx": unrated.assign(**{"Risk class": risk, "Opinion": words}),
        "statements.csv": everything[["Firm", "Year", "Rating"]].assign(
            Assets=assets,
            Borrowings=assets * everything["Debt to assets"],
            EBITDA=assets * everything["Interest cover"] / 50,
            **{"Net worth": assets * (0.9 - everything["Debt to assets"])},
        ),
        "cases.csv": unrated.assign(kind=words),
        "offers.csv": unrated.assign(
            arm=np.random.default_rng(0).choice(["mail", "call"], len(firms)), reward=sound
        ),
    }
    for name, table in tables.items():
        (table.to_csv if name.endswith(".csv") else table.to_excel)(folder / name, index=False)
    return folder


class Parsed(Exception):
    pass


def parse_only(main, words):
    parse = Parser.parse_args

    def stop(*arguments):
        raise Parsed(parse(*arguments))

    with pytest.MonkeyPatch.context() as patch, pytest.raises(Parsed):
        patch.setattr(Parser, "parse_args", stop)
        main(words)


def run_command(command, really):
    module, *words = shlex.split(command.partition("python -m ")[2], comments=True)
    if module.startswith("benchmarks."):  # they take minutes, and data that is not here
        assert importlib.util.find_spec(module), command
    elif module in ("venv", "pytest", "pip"):  # .ci/run installs
        return
    elif {"INPUT", "PATH"} & set(words):  # a synopsis
        with pytest.raises(SystemExit, match="0"):
            MAINS[module]([words[0], "--help"])
    elif not really:
        parse_only(MAINS[module], words)
    else:
        promised = [Path(name) for name in re.findall(r"\S+\.\w+", command.partition("# writes")[2])]
        assert not any(path.exists() for path in promised), command
        assert MAINS[module](words) == 0, command
        assert all(path.exists() for path in promised), command


def enter(sheet, row, column, value):
    book = openpyxl.load_workbook("run.xlsx")
    headings, *rows = book[sheet].rows
    index = [cell.value for cell in headings].index(column)
    next(cells for cells in rows if cells[0].value == row)[index].value = value
    book.save("run.xlsx")


@pytest.fixture
def follow(inputs, tmp_path, monkeypatch):
    """Does what a page says, in a folder of its own, and returns the names that its Python leaves."""
    shutil.copytree(inputs, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)

    def follow(page):
        names = {}
        for found in EXAMPLE.finditer(text_of(page)):
            kind, example = found.lastgroup, found[found.lastgroup]
            really = kind != "mention" and not any(mark in example for mark in NOT_RUN)
            if kind == "python":
                code = compile(example, page, "exec")
                if really:
                    exec(code, names)
            elif kind == "entry":
                enter(*(cell.strip(" `") for cell in example.split("|")[:4]))
            else:
                for command in example.replace("\\\n", " ").split("&&"):
                    if "python -m " in command:
                        run_command(command, really)
        return names

    return follow


CHECKED_BELOW = ("docs/walkthrough.md", "docs/python.md", "docs/research.md")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if page not in CHECKED_BELOW and EXAMPLE.search(text_of(page))]
)
def test_the_examples_run(follow, page):
    follow(page)


def test_the_estimator_examples_fit_and_report(follow):
    assert follow("docs/python.md")["search"].best_score_ > 0.3
    assert Path("report.xlsx").exists()


def test_the_research_example_keeps_its_constraint(follow):
    model = follow("docs/research.md")["model"]
    assert model.z["debt"].value + model.z["equity"].value == 1


def test_the_walk_through_leads_where_it_says(follow, capsys):
    follow("docs/walkthrough.md")
    printed = capsys.readouterr().out
    six, four = load_model("run-report.xlsx"), load_model("model.json")
    leading = {"Debt to assets", "Operating margin", "Total assets (m)", "Dividend payout"}
    assert set(four.variables) == leading <= set(six.variables)
    assert "Rows: 946 used" in printed and "Verdict: Fit for use\n" in printed
    assert re.search(r"Higher is better: .*Total assets", printed)
    assert re.search(r"Lower is better: .*Dividend payout", printed)
    assert "An exact zero has its own effect: Dividend payout" in printed
    with_six, with_four, reviewed = map(float, re.findall(r"AUC: (0\.\d+)", printed))
    assert [with_six, with_four, reviewed] == pytest.approx([0.9] * 3, abs=0.03)
    assert with_six - with_four < 0.025
    assert "Verdict: keep" in printed

    scores = pd.read_excel("new-scores.xlsx", "Scores", engine="calamine")
    assert (scores["Grade"] != scores["Final grade"]).tolist() == [True] + [False] * 9
    assert not scores["What would move the grade"].str.contains("Total assets").any()
    assert load_model("model-2025.json").scale.cutoffs != four.scale.cutoffs

    books = ("run.xlsx", "run-report.xlsx", "new-scores.xlsx", "review.xlsx")
    sheets = {name for book in books for name in pd.ExcelFile(book, engine="calamine").sheet_names}
    assert set(re.findall(r"\*\*(.+?)\*\*", text_of("docs/walkthrough.md"))) <= sheets


@pytest.mark.parametrize("command", ratingopt.cli.main.COMMANDS)
def test_every_option_is_listed(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        ratingopt.cli.main.main([command, "--help"])
    option = r"--[a-z][a-z-]*"
    synopsis = capsys.readouterr().out.partition("\n\n")[0]
    assert f"ratingopt {command} " in text_of("docs/usage.md")
    assert set(re.findall(option, synopsis)) <= set(re.findall(option, text_of("docs/usage.md")))


def test_every_parameter_and_public_name_is_listed():
    first_cells = " ".join(re.findall(r"^\| ([^|]*)", text_of("docs/python.md"), re.MULTILINE))
    assert {*BAUCClassifier().get_params(), *ratingopt.__all__} <= set(re.findall(r"`(\w+)", first_cells))


@pytest.mark.parametrize("page", PAGES)
def test_links_and_anchors_resolve(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text_of(page)):
        path = (ROOT / page).parent / target if target else ROOT / page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(path).lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings], target
