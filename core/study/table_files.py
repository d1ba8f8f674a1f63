"""The tables that `study.toml` names, and what it says about their columns."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BeforeValidator, Field, SerializerFunctionWrapHandler, model_serializer, model_validator

from convolens.core import limits
from convolens.core.errors import InputError, listing
from convolens.core.readers.advice import indented, toml_text
from convolens.core.readers.encodings import Encodings
from convolens.core.readers.table import NoHeader, Table, read_table
from convolens.core.readers.text import column_key
from convolens.core.section import Section, Words, as_list


class TableLayout(Section):
    """The titles of a table's id columns, where they are not the usual ones, its sheet, and columns to ignore."""

    heading: ClassVar[str] = "[recordings]"
    roles: ClassVar[tuple[str, ...]] = ("conversation", "participant")

    sheet: str | None = None
    conversation: str | None = None
    participant: str | None = None
    ignore: Words = []

    def keys(self) -> dict[str, str]:
        """The key of the column that has each role."""
        ignored = {column_key(title) for title in self.ignore}
        roles = [role for role in self.roles if getattr(self, role) or role not in ignored]
        return {role: column_key(getattr(self, role) or role) for role in roles}

    def named_roles(self) -> list[str]:
        return [role for role in self.roles if getattr(self, role)]

    def section_with(self, **changes: object) -> str:
        """The whole section for study.toml, indented for a message: what it says now, with these changes."""
        stated = {name: getattr(self, name) for name in type(self).model_fields if name in self.model_fields_set}
        lines = [f"{name} = {toml_text(value)}" for name, value in (stated | changes).items() if value is not None]
        lines.sort(key=lambda line: not line.startswith("file ="))
        return indented([self.heading, *lines])


class TableFile(TableLayout):
    """A file name alone stands for a table with the usual titles."""

    file: str = Field(min_length=1)

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: Any) -> Any:
        return {"file": value} if isinstance(value, str) else value

    @model_serializer(mode="wrap")
    def _as_written(self, serialize: SerializerFunctionWrapHandler) -> Any:
        return self.file if self.model_fields_set == {"file"} else serialize(self)


class Sheet(TableFile):
    heading = "[[sheets]]"
    roles = ("conversation", "participant", "partner")

    partner: str | None = None


class FeaturesFile(TableFile):
    heading = "[features]"
    roles = ("conversation", "participant", "interval_index")

    interval_index: str | None = None
    first_interval: Literal[0, 1] | None = None
    columns: Words | None = Field(None, min_length=1)
    missing_values: Annotated[list[float], BeforeValidator(as_list)] | None = None


class RatingsFile(TableFile):
    heading = "[ratings]"
    roles = ("rater", "conversation", "guess")

    rater: str | None = None
    guess: str | None = None


@dataclass(frozen=True)
class Needs:
    """The roles that a table must have columns for: all of them, or with `any_one` at least one."""

    roles: tuple[str, ...]
    any_one: bool = False

    def met_by(self, present: set[str]) -> bool:
        return bool(present & set(self.roles)) if self.any_one else set(self.roles) <= present


def read_laid_out(
    path: Path,
    layout: TableLayout,
    needs: Needs,
    encodings: Encodings,
    keep: Callable[[str], object] = bool,
    most_rows: int = limits.TABLE_ROWS,
    may_repeat: Callable[[str], bool] = lambda key: False,
) -> Table:
    """Read a table, with each column that has a role under that role's name.

    Parameters
    ----------
    layout
        What study.toml says about its sheet and columns.
    needs
        The roles by which its header is recognised.
    keep
        Whether a column without a role is read, given its key.
    may_repeat
        Whether several columns may have this key, of which the first is read.
    """
    keys = layout.keys()
    ignored = {column_key(title) for title in layout.ignore}

    def roles_in(header: list[str]) -> set[str]:
        return {role for role, key in keys.items() if key in header}

    def is_header(header: list[str]) -> bool:
        present = roles_in(header)
        return needs.met_by(present) and set(layout.named_roles()) <= present

    def is_read(key: str) -> bool:
        has_role = key in keys.values()
        is_displaced = key in keys  # It is titled like a role, which another column has.
        return has_role or (not is_displaced and key not in ignored and bool(keep(key)))

    wanted_roles = list(dict.fromkeys([*needs.roles, *layout.named_roles()]))
    expected = f"the columns {listing(getattr(layout, role) or role for role in wanted_roles)}"
    if needs.any_one and not layout.named_roles():
        expected = f"one of {expected}"
    try:
        table = read_table(
            path,
            is_header,
            expected,
            is_read,
            encodings,
            sheet=layout.sheet,
            most_rows=most_rows,
            may_repeat=may_repeat,
        )
    except NoHeader as error:
        present = roles_in([column_key(title) for title in error.titles])
        lacking = [role for role in wanted_roles if role not in present]
        section = layout.section_with(**dict.fromkeys(lacking, "TITLE OF THE COLUMN"))
        instead = ", in place of what it now says about this file" if layout.model_fields_set else ""
        if isinstance(layout, Sheet):
            instead += " (every sheet then needs such a section)"
        raise InputError(f"{error} Say which is which at the end of study.toml{instead}:{section}") from None
    table.report.leave_out("column", (title for title in table.header if column_key(title) in ignored), "set to ignore")
    return _renamed(table, {key: role for role, key in keys.items()})


def _renamed(table: Table, roles: dict[str, str]) -> Table:
    return replace(
        table,
        cells=table.cells.rename(columns=roles),
        titles={roles.get(key, key): title for key, title in table.titles.items()},
        labels={roles.get(key, key): labels for key, labels in table.labels.items()},
    )


def report_columns(table: Table, roles: dict[str, str], reason: str) -> None:
    """Record the columns with these `roles` as used, and all that are not accounted for yet as left out."""
    for key, role in roles.items():
        table.report.use("column", table.titles[key], role)
    accounted = {table.titles[key] for key in roles}
    accounted |= {name for part in table.report.left_out if part.part == "column" for name in part.names}
    table.report.leave_out("column", (title for title in table.header if title not in accounted), reason)
