"""The fit and its metric, in scikit-learn's manner."""
