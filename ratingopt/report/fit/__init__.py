"""The report of a fit, with one file to a sheet."""
