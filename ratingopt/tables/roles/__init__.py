"""Deciding what each column is: the target, the firm, the date, a candidate variable, or none of these."""
