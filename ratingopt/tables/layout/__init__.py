"""Finding the table on a sheet: its header, its body, and the totals and notes around it."""
