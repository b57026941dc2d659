"""Judging a policy on a log of another's choices."""
