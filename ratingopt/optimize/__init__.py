"""Minimising f: the problem, the compiled kernel, the local search and HA."""
