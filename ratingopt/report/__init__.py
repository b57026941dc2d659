"""What a fit shows: the Excel report, one file to a sheet, and the JSON summary."""
