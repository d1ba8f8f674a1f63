"""The columns that describe the recordings: those of the recordings table, and of the sheets joined to it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from convolens.core import limits
from convolens.core.errors import InputError, Problems, counted, place
from convolens.core.readers.encodings import Encodings
from convolens.core.readers.table import MISSING, Table, identifier
from convolens.core.readers.text import normalize_text
from convolens.core.study.matching import match_keys, require_matches
from convolens.core.study.table_files import Needs, Sheet, read_laid_out

TIMES = ("start", "end", "face_start", "audio_start", "transcript_start")
IN_SECONDS = (*TIMES, "frame_rate")
NAMES = ("speaker",)  # "NA" can be someone's initials.
CATEGORIES = ("group", "topic", "cluster")  # "None" can be a condition.
UNLABELLED = {"1": "yes", "0": "no"}


def plain_answer(text: str) -> str:
    """`Yes.` is `yes`, and `5.0` is `5`."""
    plain = normalize_text(text).removesuffix(".")
    return plain[:-2] if plain.endswith((".0", ",0")) else plain


def _missing_markers(role: str, answers: Collection[str]) -> set[str]:
    """The texts that stand for an empty cell in a column with this role."""
    if role in NAMES:
        return {""}
    markers = set(MISSING)
    if role in CATEGORIES or role.startswith(("outcome:", "covariate:")):
        markers.discard("none")
    # A listed answer counts, even one that looks like a missing value, such as `none`.
    return markers - ({normalize_text(answer) for answer in answers} - {""})


@dataclass(frozen=True)
class Column:
    """The filled cells by row of the recordings table, with the `places` where they were typed, and SPSS's labels."""

    title: str
    file: Path
    cells: pd.Series
    places: pd.Series
    labels: dict[str, str] = field(default_factory=dict)
    separator: str | None = None  # Of the file's fields, which tells what a comma in a number means.

    @classmethod
    def from_table(cls, table: Table, key: str, role: str, answers: Collection[str]) -> "Column":
        """By the table's own rows. Times become seconds, and the codes of a category its labels.

        `answers` are those that the settings list as yes or no.
        """
        cells = table.cells[key].map(identifier)
        labels = table.labels.get(key, {})
        if role in IN_SECONDS:
            seconds = table.seconds(key).tolist()
            cells = pd.Series(["" if np.isnan(time) else repr(time) for time in seconds], cells.index)
        if role in CATEGORIES:
            cells = cells.map(lambda code: labels.get(code, code))
        cells = cells[~cells.map(normalize_text).isin(_missing_markers(role, answers))].astype(object)
        places = pd.Series([place(table.path, row) for row in cells.index], cells.index, object)
        return cls(table.titles[key], table.path, cells, places, labels, table.separator)

    def moved(self, source_rows: pd.Series) -> "Column":
        """By the index of `source_rows`, whose values are rows of this column."""
        filled = source_rows[source_rows.isin(self.cells.index)]
        cells = self.cells.loc[filled].set_axis(filled.index)
        return replace(self, cells=cells, places=self.places.loc[filled].set_axis(filled.index))

    def filled_from(self, other: "Column") -> "Column":
        """With the cells that only `other` has. Those that both have must agree."""
        for row in self.cells.index.intersection(other.cells.index):
            if plain_answer(self.cells[row]) != plain_answer(other.cells[row]):
                raise InputError(
                    f"{other.places[row]}: '{other.title}' is '{other.cells[row]}', but '{self.cells[row]}' in "
                    f"{self.places[row]}. Correct one, or rename the column that should not be used."
                )
        if self.cells.empty:
            return other
        self._require_same_labels(other)
        cells = self.cells.combine_first(other.cells)
        places = self.places.combine_first(other.places)
        return replace(self, cells=cells, places=places, labels=other.labels | self.labels)

    def _require_same_labels(self, other: "Column") -> None:
        """A code that means yes in one table cannot mean no in the other."""
        for code in sorted(set(self.cells) & set(other.cells)):
            meanings = [column.labels.get(code, UNLABELLED.get(code)) for column in (self, other)]
            words = {plain_answer(meaning) for meaning in meanings if meaning}
            if words == {"yes", "no"}:
                raise InputError(
                    f"{other.file.name}: in '{other.title}', {code} means '{meanings[1]}', but '{meanings[0]}' in "
                    f"{self.file.name}. Use the same codes in both."
                )


def columns_of(
    table: Table, keys: dict[str, str], answers: Mapping[str, Collection[str]], problems: Problems
) -> dict[str, Column]:
    """By role, for the roles whose key the table has."""
    columns = {}
    for role, key in keys.items():
        if key in table:
            with problems.collect():
                columns[role] = Column.from_table(table, key, role, answers.get(role, ()))
    return columns


def read_sheet(path: Path, sheet: Sheet, keys: Collection[str], encodings: Encodings) -> Table:
    needs = Needs(("conversation", "participant"), any_one=True)
    return read_laid_out(path, sheet, needs, encodings, lambda key: key in keys, limits.SHEET_ROWS)


def join_columns(table: Table) -> list[str]:
    """What a sheet is joined on. A partner stands in for the conversation."""
    if "participant" in table and "partner" in table and "conversation" not in table:
        return ["participant", "partner"]
    return [name for name in ("conversation", "participant") if name in table]


def joined(
    table: Table, ids: pd.DataFrame, keys: dict[str, str], answers: Mapping[str, Collection[str]], problems: Problems
) -> dict[str, Column]:
    """A sheet's columns by role, lined up with the rows of the recordings table, whose `ids` are given."""
    on = join_columns(table)
    has_outcome = any(key in table for role, key in keys.items() if role.startswith(("decision", "outcome:")))
    if on == ["conversation"] and "partner" in table and has_outcome:
        raise InputError(
            f"{table.path.name}: it names the partner but not who decided, so both would get each decision. Add a "
            "'participant' column, or give its title as 'participant' under [[sheets]] in study.toml."
        )
    if "partner" in on:
        ids = with_partners(ids, table.path)
    sheet_keys = match_keys(table.cells, on)
    study_keys = match_keys(ids, on)
    require_matches(table, sheet_keys, study_keys, on)
    if lacking := int((~study_keys.isin(sheet_keys)).sum()):
        problems.warnings.append(f"{table.path.name}: it has no row for {counted(lacking, 'row')} of the recordings.")
    columns = columns_of(table, keys, answers, problems)
    return {role: lined_up(column, sheet_keys, study_keys, on) for role, column in columns.items()}


def lined_up(column: Column, sheet_keys: pd.Series, study_keys: pd.Series, on: list[str]) -> Column:
    """A sheet's column by the rows of the study. The keys are what `match_keys` gives for the id columns `on`."""
    filled = sheet_keys[column.cells.index]
    filled = filled[filled.isin(study_keys)]
    _require_agreement(column, filled, on)
    distinct_keys = filled.drop_duplicates()
    sheet_row_of_key = pd.Series(distinct_keys.index, distinct_keys.to_numpy())
    return column.moved(study_keys.map(sheet_row_of_key).dropna().astype(int))


def with_partners(ids: pd.DataFrame, path: Path) -> pd.DataFrame:
    people = ids.groupby("conversation")["participant"]
    first = people.transform("first")
    last = people.transform("last")
    partners = last.where(ids["participant"] == first, first)
    has_larger_groups = (people.transform("size") > 2).any()
    pairs_meet_again = ids.assign(partner=partners).duplicated(["participant", "partner"]).any()
    if has_larger_groups or pairs_meet_again:
        raise InputError(
            f"{path.name}: a participant and a partner do not tell the conversations apart, since pairs meet again or "
            "in larger groups. Add a 'conversation' column."
        )
    return ids.assign(partner=partners)


def _require_agreement(column: Column, keys: pd.Series, on: list[str]) -> None:
    """Rows about the same person or conversation are never averaged, and none of them wins."""
    first_rows: dict[str, int] = {}
    for row, key in keys.items():
        first = first_rows.setdefault(key, row)
        if first != row and plain_answer(column.cells[first]) != plain_answer(column.cells[row]):
            raise InputError(
                f"{column.places[row]}: '{column.title}' is '{column.cells[row]}', but '{column.cells[first]}' in row "
                f"{first}, which has the same {' and '.join(on)}. Keep one row, or add the id column that tells them "
                "apart ('conversation' or 'participant')."
            )
