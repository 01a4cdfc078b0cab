"""Workbooks in Excel's binary formats, and what all workbooks share."""
