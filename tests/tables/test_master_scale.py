import pandas as pd
import pytest

from ratingopt.errors import InputError
from ratingopt.settings.description import fraction
from ratingopt.tables.master_scale import master_scale_from_frame, read_master_scale

PLAIN = (("A", 0.0003, None), ("B", 0.007, None), ("C", 0.15, None))
BOUNDED = (("A", 0.0003, 0.001), ("B", 0.007, 0.02), ("C", 0.15, 1.0))


@pytest.fixture
def read(tmp_path):
    def from_lines(lines):
        (tmp_path / "scale.csv").write_text(lines.replace("|", "\n"))
        return read_master_scale(tmp_path / "scale.csv")

    return from_lines


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("Grade,PD|A,0.0003|B,0.007|C,0.15", PLAIN),
        ("Grade,PD|A,0.03%|B,0.7 %|C,15%", PLAIN),
        ("Grade,PD|A,0.03%|B,0.007|C,15%", PLAIN),
        ("Our scale||grade;pd|A;0,03%||B;0,7%|C;15%|", PLAIN),
        ("Meaning,PD (%),Rating|Strong,0.03,A|Fair,0.7,B|Weak,15,C", PLAIN),
        ("Grade,PD %,Upper PD|A,0.0003,|B,0.007,|C,0.15,", PLAIN),
        ("Grade,PD,Upper PD|A,0.03%,0.1%|B,0.7%,2%|C,15%,100%", BOUNDED),
        ("Grade,PD,Upper PD|A,0.03%,0.1%|B,0.7%,2%|C,15%,", BOUNDED),
        ("Grade,PD min,Mid PD,PD max|A,0,0.03%,0.1%|B,0.11%,0.7%,2%|C,2.01%,15%,100%", BOUNDED),
        ("Grade,PD,Lower PD|A,0.03%,|B,0.7%,0.1%|C,15%,2%", BOUNDED),
    ],
)
def test_a_scale_as_people_type_it(read, lines, expected):
    assert read(lines) == expected


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("Grade,PD|A,1%|B,0.5%|C,9%", "'0.5%' in cell B3 .* is below the '1%'"),
        ("Grade,PD|C,9%|B,1%|A,0.5%", "best first"),
        ("Grade,PD|A,0.001|B,0.5|C,9", "'9' in cell B4 .* is not between 0 and 1"),
        ("Grade,PD|A,0.1%|B,0.5|C,9%", "'0.5' in cell B3 .* has no percent sign"),
        ("Grade,PD|A,0.1%|B,0.5%|C,0.9", "'0.9' in cell B4 .* has no percent sign"),
        ("Grade,PD|A,0.1%|B,|C,9%", "cell B3 is empty, which leaves a gap"),
        ("Grade,PD|A,0.1%|,1%|C,9%", "cell A3 is empty"),
        ("Grade,PD|A,0.1%|a,1%", "there twice"),
        ("Grade,PD|A,low|B,1%", "'low' in cell B2 .* is not a probability"),
        ("Grade,PD|A,-1%|B,1%", "not between 0 and 1"),
        ("Grade,PD|A,1%", "from 2 to 100 grades"),
        ("Grade,PD", "no grades"),
        ("Grade,Risk|A,1%|B,2%", "needs the headings Grade and PD"),
        ("Grade,PD 2023,PD 2024|A,1%,1%|B,2%,2%", "could both be the column PD"),
        ("Grade,PD,Upper PD|A,1%,3%|B,2%,100%", "grades A and B overlap"),
        ("Grade,PD,Upper PD|A,1%,0.5%|B,2%,100%", "above its upper bound"),
        ("Grade,PD,Upper PD|A,1%,1.5%|B,2%,|C,9%,100%", "cell C3 is empty, which leaves a gap"),
        ("Grade,PD,Upper PD|A,1%,1.5%|B,2%,30%", "ends at 30%, which leaves a gap"),
        ("Grade,PD,Lower PD,Upper PD|A,1%,0,1.5%|B,4%,3%,100%", "gap between grade A"),
        ("Grade,PD,Lower PD,Upper PD|A,1%,0,1.5%|B,4%,1.2%,100%", "overlap"),
    ],
)
def test_a_bad_scale_gets_one_line_with_its_cause(read, lines, cause):
    with pytest.raises(InputError, match=cause) as raised:
        read(lines)
    assert "scale.csv" in str(raised.value)
    assert "\n" not in str(raised.value)


def test_a_workbook_and_a_frame_hold_the_same_scale(tmp_path):
    frame = pd.DataFrame({"Grade": [1, 2], "PD": [0.00005, 0.1], "Upper PD": [0.01, None]})
    with pd.ExcelWriter(tmp_path / "scale.xlsx") as book:
        frame.assign(PD=[0.001, 0.2]).to_excel(book, sheet_name="Old", index=False)
        frame.to_excel(book, sheet_name="master scale", index=False, startrow=2, startcol=1)
    expected = (("1", 0.00005, 0.01), ("2", 0.1, 1.0))
    assert read_master_scale(tmp_path / "scale.xlsx") == master_scale_from_frame(frame) == expected


def test_a_percentage_is_exactly_its_fraction():
    for hundredths in range(1, 1000):
        assert fraction(f"{hundredths / 100}%") == fraction(f"0,{hundredths:04}") == hundredths / 10_000
