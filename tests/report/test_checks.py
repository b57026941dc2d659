import openpyxl


def test_the_data_checks_account_for_rows_cells_and_rating_texts(solve, table):
    table = table.astype({"Current ratio": object})
    table.loc[[3, *range(20, 27)], "Current ratio"] = "see note"
    table.loc[0, "Rating"] = "Baa3 *-"
    facts = solve(
        table.assign(Remark=table.index.astype(str) + " of many"),
        "--classifier",
        "linear",
        "--q",
        -0.1,
        "--folds",
        0,
    ).facts
    sheet = openpyxl.load_workbook(facts["report"])["Data checks"]
    rows = [[cell for cell in row if cell is not None] for row in sheet.values]
    counts = {row[0]: row[1] for row in rows if len(row) > 1}
    unrated = (table.Rating == "NR").sum()
    assert [counts[label] for label in ("Rows read", "Used in the fit", "Left out")] == [
        200,
        200 - unrated,
        unrated,
    ]
    strays = ["I5, I22, I23, I24, I25 and 3 more", "Current ratio", "Not a number, such as 'see note'"]
    assert [*strays, "Read as blank", 8] in rows
    assert ["D2", "Baa3 *-", "BBB-", "good", 1] in rows
    assert ["column K", "Remark", "Text", "Left out"] in rows
