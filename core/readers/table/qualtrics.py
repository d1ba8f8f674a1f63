"""The rows of a Qualtrics export that are not responses."""

import re

import pandas as pd

from convolens.core.readers.report import FileReport

IMPORT_ID = r"""\{\s*["']ImportId["']"""
# What the row of question texts says under Qualtrics' own columns. Its workbooks lack the row of import ids.
OWN_QUESTIONS = {"startdate": "Start Date", "responseid": "Response ID", "recordeddate": "Recorded Date"}
PREVIEWS = {"status": "Survey Preview", "distributionchannel": "preview"}
QUALTRICS_COLUMNS = {*OWN_QUESTIONS, *PREVIEWS}


def without_qualtrics_rows(cells: pd.DataFrame, report: FileReport) -> pd.DataFrame:
    """The responses alone. Any other table is returned as it is."""
    header_rows = _extra_header_rows(cells)
    has_own_columns = "responseid" in cells and "distributionchannel" in cells  # As in its SPSS files.
    if not header_rows and not has_own_columns:
        return cells
    report.format = f"Qualtrics export, {report.format}"
    report.leave_out_rows(cells.index[:header_rows], "part of Qualtrics' header")
    responses = cells.iloc[header_rows:]
    is_preview = pd.Series(False, responses.index)
    for column, mark in PREVIEWS.items():
        if column in responses:
            is_preview |= responses[column] == mark
    report.leave_out_rows(responses.index[is_preview], "a preview of the survey")
    return responses[~is_preview]


def _extra_header_rows(cells: pd.DataFrame) -> int:
    for count, row in enumerate(cells.iloc[:2].to_numpy(), start=1):
        if any(re.match(IMPORT_ID, str(cell)) for cell in row):
            return count
    has_questions = any((cells[key].iloc[:1] == text).any() for key, text in OWN_QUESTIONS.items() if key in cells)
    return int(has_questions)
