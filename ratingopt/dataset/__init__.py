"""The nouns of a rating table: its rows, columns, target, schema and constraints. It reads no file."""
