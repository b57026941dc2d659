"""From rated rows to a model: shapes, encoding, tuning, and the one pipeline that every caller uses."""
