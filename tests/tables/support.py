import pandas as pd

INVESTMENT_GRADE = r"A|BBB"


def assert_is(dataset, table):
    pd.testing.assert_frame_equal(
        dataset.ratios.select_dtypes("number"), table.iloc[:, 4:], check_exact=True, check_column_type=False
    )
    assert dataset.target.good.tolist() == table.Rating.str.match(INVESTMENT_GRADE).tolist()
    assert dataset.target.rated.tolist() == (table.Rating != "NR").tolist()
    assert (dataset.rows.firm.name, dataset.rows.date.name) == ("Firm", "Year")
    assert list(dataset.rows.firm.cells) == table.Firm.tolist()
