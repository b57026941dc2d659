import numpy as np
import pytest

from ratingopt.dataset.ratings import GRADES, UNRATED, read_rating
from ratingopt.runtime.cell_text import csv_text, number
from ratingopt.tables.values.dates import day_of


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("12.5%", 0.125),
        ("1,234,567.5", 1234567.5),
        ("12,34,567", 1234567),
        ("1'234", 1234),
        ("(1,234)", -1234),
        ("(3.5%)", -0.035),
        ("\u25b31,234", -1234),
        ("\u22120.5", -0.5),
        ("4.5-", -4.5),
        ("3.2x", 3.2),
        ("-$1,200", -1200),
        ("\uff11\uff12\uff0e\uff15", 12.5),
        (".5", 0.5),
        ("1.5E-3", 0.0015),
        ("TRUE", 1),
    ],
)
def test_numbers_as_people_type_them(text, expected):
    assert number(text, "point") == expected


@pytest.mark.parametrize(
    "text", ["", "-", ".", "n.a.", "1,5", "0,123", "1.2.3", "12 m", "inf", "(5", "1e999", "1-2", "1 234,567"]
)
def test_other_text_is_no_number(text):
    assert number(text, "point") is None


def test_any_number_survives_either_way_of_writing_it():
    random = np.random.default_rng(0)
    for value in np.round(random.normal(size=300) * 10.0 ** random.integers(0, 9, 300), 4):
        english = f"{value:,.4f}"
        assert number(english, "point") == value
        assert number(english.translate(str.maketrans(",.", ".,")), "comma") == value
        assert number(english.translate(str.maketrans(",.", "\u00a0,")), "comma") == value


@pytest.mark.parametrize(
    ("text", "grade"),
    [
        *((grade, grade) for grade in GRADES),
        (" bbb - ", "BBB-"),
        ("BBB\u2212", "BBB-"),
        ("\uff21\uff21\uff0b", "AA+"),
        ("BBB *-", "BBB"),
        ("BB+ *+", "BB+"),
        ("A-u", "A-"),
        ("A+/Stable", "A+"),
        ("SD", "D"),
        ("BBB (high)", "BBB+"),
        ("BB(L)", "BB-"),
        ("AAH", "AA+"),
        ("CC (high)", "CC"),
        ("Aaa", "AAA"),
        ("Aa3", "AA-"),
        ("A1", "A+"),
        ("(P)Baa3", "BBB-"),
        ("Ba1 (hyb)", "BB+"),
        ("Baa2e", "BBB"),
        ("B2-PD", "B"),
        ("Caa1-PD/LD", "D"),
        ("Ca", "CC"),
        ("#A\u30fc/ネガティブ", "A-"),
        ("BBBp", "BBB"),
        ("(BBB+)", "BBB+"),
        ("A-op", "A-"),
        ("BBB-/Watch Neg/A-3", "BBB-"),
        ("BBB /*-", "BBB"),
        ("BBB- Stable", "BBB-"),
        ("AAAsf (EXP)", "AAA"),
        ("BBB+/Baa1", "BBB+"),
    ],
)
def test_ratings_as_people_type_them(text, grade):
    assert GRADES[read_rating(text)] == grade


@pytest.mark.parametrize("text", ["NR ", "", "WD", "WR", "n.a.", "NR/NR", "Not rated"])
def test_unrated(text):
    assert read_rating(text) == UNRATED


@pytest.mark.parametrize(
    "text",
    [
        "A-1",
        "A-1+",
        "P-2",
        "F1",
        "AAAA",
        "AAA+",
        "Baa4",
        "BBB/Ba1",
        "BBB - Stable",
        "BBB - Outlook Stable",
        "BBB(-)",
        "u",
        3.0,
    ],
)
def test_an_unknown_or_doubtful_rating_is_not_guessed(text):
    assert read_rating(text) is None


def test_marks_case_width_and_dashes_never_move_a_grade():
    random = np.random.default_rng(0)
    moodys = "Aaa Aa1 Aa2 Aa3 A1 A2 A3 Baa1 Baa2 Baa3 Ba1 Ba2 Ba3 B1 B2 B3 Caa1 Caa2 Caa3 Ca C"
    marks = ["", "u", "pi", " *-", "*+", " *", " (sf)", "(EXP)", "/Stable", "/Watch Neg", " (Negative)", "op"]
    for _ in range(2000):
        index = random.integers(21)
        grade = GRADES[index]
        dbrs = grade.replace("+", " (high)").replace("-", " (low)")
        spaced = grade.replace("-", " " + random.choice(list("-\u2212\u2013\u2010\u30fc")))
        mark = random.choice(marks)
        text = random.choice([grade, moodys.split()[index], dbrs, spaced]) + mark
        text = random.choice([str, str.lower, str.upper, full_width])(str(text))
        assert read_rating(text) == index, text


def full_width(text):
    return text.translate({code: code + 0xFEE0 for code in range(0x21, 0x7F)})


def test_any_number_survives_any_sign_unit_and_width():
    random = np.random.default_rng(1)
    for size in np.round(random.lognormal(3, 4, 1000), 2):
        sign = random.choice(["{}", "+{}", "-{}", "({})", "\u25b3{}", "\u25b2{}", "\u2212{}"])
        negative = not sign.startswith(("{", "+"))
        unit = random.choice(["", "x", "%"])
        text = random.choice([str, full_width])(sign.format(f"{size:,.2f}{unit}"))
        assert number(text, "point") == pytest.approx(
            (-size if negative else size) / (100 if unit == "%" else 1)
        )


@pytest.mark.parametrize(
    ("day", "texts"),
    [
        ("2024-03-31", ["2024-03-31 00:00:00", "31.03.2024", "31-Mar-24", "March 31, 2024", 20240331.0]),
        ("2024-03-31", ["2024年3月31日", "2024. 3. 31.", "2024/3/31", "31st March 2024"]),
        ("2024-04-01", ["2024Q2", "Q2 2024", "2Q24", "Apr-24", "2024/04", "202404", "2024年4月期"]),
        ("2024-01-01", [2024.0, "FY24", "FY 2024", "2024/25", "2024年度"]),
        ("None", ["Q1", "1.5", "31/02/2024", "2024.5", "1,2", "Marks 20", ""]),
    ],
)
def test_dates_as_people_type_them(day, texts):
    assert [str(day_of(text)) for text in texts] == [day] * len(texts)


def test_text_in_a_csv_cannot_run_as_a_formula():
    assert list(map(csv_text, ["=1+1", "@A1", "-2+3", "+cmd"])) == ["'=1+1", "'@A1", "'-2+3", "'+cmd"]
    assert list(map(csv_text, ["006840", "-1.5", -1e-9, "BBB-"])) == ["006840", "-1.5", "-1e-09", "BBB-"]
