"""Reads xlsx, xls and ods workbooks."""

from scoring.tables.reading.files.workbooks.sheets import read_sheets

__all__ = ["read_sheets"]
