"""Pages, styles and charts of an Excel workbook. It knows nothing of ratings."""
