"""Prints, as JSON, each sheet of a comparison's workbook: its headings and its rows."""

import json
import sys

import openpyxl

HEADING_ROW = 2  # below the two rows that name the sides

sheets = {}
for sheet in openpyxl.load_workbook(sys.argv[1], read_only=True):
    rows = list(sheet.iter_rows(values_only=True))[HEADING_ROW:]
    sheets[sheet.title] = {"headers": rows[0], "data": rows[1:]} if rows else {}
json.dump(sheets, sys.stdout)
