"""Judging scores: folds, metrics, challengers and backtests."""
