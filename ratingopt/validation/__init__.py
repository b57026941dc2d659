"""Cross-validation that keeps each firm on one side."""
