"""The input workbook, in which a whole run can be set up."""
