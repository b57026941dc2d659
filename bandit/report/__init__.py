"""What a command found, and its four forms: text, JSON, a workbook and a picture."""
