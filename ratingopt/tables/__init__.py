"""From a file to cells, typed columns and a Dataset. Only this package knows cell addresses."""
