"""The policies. Each has a sound form under its plain name, and the paper's form beside it."""
