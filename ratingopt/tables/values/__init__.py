"""Reading cells as numbers, dates and codes for a blank."""
