"""A model outside Python: described once, and printed as spreadsheet formulas, SQL or a table of points."""
