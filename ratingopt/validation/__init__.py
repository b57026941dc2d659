"""Choosing settings, and measuring the whole procedure on firms that it has not seen."""
