import numpy as np
import pytest

from ratingopt.tables.cells import number
from ratingopt.tables.ratings import GRADES, UNRATED, read_rating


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
    "text", ["", "-", ".", "n.a.", "1,5", "0,123", "1.2.3", "12 m", "inf", "(5", "1e999", "1-2"]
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
    ],
)
def test_ratings_as_people_type_them(text, grade):
    assert GRADES[read_rating(text)] == grade


def test_unrated_and_unknown_ratings_are_kept_apart():
    assert [read_rating(text) for text in ("NR ", "", "WD")] == [UNRATED] * 3
    assert [read_rating(text) for text in ("BBB (high)", "Baa1", "A-1", "AAAA", 3.0)] == [None] * 5
