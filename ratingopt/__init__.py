"""Small, explainable credit rating models, fitted by maximising buffered AUC."""

__version__ = "0.1.0"
