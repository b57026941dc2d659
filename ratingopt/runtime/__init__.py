"""Compiling, and running tasks side by side. Nothing here knows of ratings."""
