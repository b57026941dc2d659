"""A grid of fits over S, q, classifier and method."""
