"""Which column of the recordings table, or of a sheet, has which role."""

from dataclasses import dataclass, fields
from difflib import get_close_matches

from convolens.core.errors import Problems, listing, suggestion
from convolens.core.readers.table import Table
from convolens.core.readers.text import column_key
from convolens.core.study.columns import join_columns
from convolens.core.study.covariates import IN_ROWS
from convolens.core.study.outcome_settings import OutcomeSettings
from convolens.core.study.recordings import FILES, IDS, Recording
from convolens.core.study.settings import DEFAULT_COVARIATES, Settings
from convolens.core.study.table_files import report_columns

FIELDS = [field.name for field in fields(Recording) if field.name not in IDS]


@dataclass(frozen=True)
class ColumnRoles:
    """A role is a field of `Recording`, or `outcome:NAME` or `covariate:NAME`.

    Attributes
    ----------
    titles
        The title of each role's column.
    required
        The roles that the settings name, whose columns must exist.
    outcomes
        The settings of each outcome that is read as a declared one.
    answers
        The answers that the settings list, for the roles that are coded as yes and no.
    """

    titles: dict[str, str]
    required: list[str]
    outcomes: dict[str, OutcomeSettings]
    answers: dict[str, list[str]]

    @classmethod
    def from_settings(cls, settings: Settings) -> "ColumnRoles":
        outcomes = dict(settings.outcomes)
        titles = {field: field for field in FIELDS}
        titles |= {"decision": settings.decisions.column, "topic": settings.topics.column}
        required = [role for role in ("decision", "topic") if column_key(titles[role]) != role]
        if topic := outcomes.pop("topic", None):
            titles["topic"] = topic.column or titles["topic"]
            required.append("topic")
        if "decision" in outcomes:
            outcomes["decision"] = _declared_decision(settings)
            del titles["decision"]

        declared = {f"outcome:{name}": outcome.column or name for name, outcome in outcomes.items()}
        for role in ("group", "decision", *FILES):  # An outcome's column is not read as these too, unless asked.
            is_asked = role == "decision" and settings.decisions.model_fields_set & {"column", "positive", "at_least"}
            if role in titles and not is_asked and column_key(titles[role]) in map(column_key, declared.values()):
                del titles[role]
        declared |= {f"covariate:{name}": name for name in settings.covariates if column_key(name) not in IN_ROWS}
        answers = {f"outcome:{name}": outcome.listed_answers for name, outcome in outcomes.items()}
        answers["decision"] = settings.decisions.listed_answers
        required = [role for role in dict.fromkeys(required) if role in titles]
        return cls(titles | declared, [*required, *declared], outcomes, answers)

    @property
    def keys(self) -> dict[str, str]:
        return {role: column_key(title) for role, title in self.titles.items()}

    def require_columns(self, tables: list[Table], problems: Problems) -> None:
        """Each column that the settings name must be in one of the tables."""
        problems.errors += [self._no_column(role, tables) for role in self._absent(tables) if role in self.required]

    def account_for(self, tables: list[Table], problems: Problems) -> None:
        """Report each table's columns as used or left out."""
        keys = self.keys
        optional = [keys[role] for role in self._absent(tables) if role in FIELDS]
        for table in tables:
            roles = {key: role.partition(":")[0] for role, key in keys.items() if key in table}
            report_columns(table, {name: name for name in join_columns(table)} | roles, "no setting names it")
            for title in table.header:
                is_known = title in table.titles.values() or column_key(title) in keys.values()
                if not is_known and (meant := _near_miss(column_key(title), optional)):
                    problems.warnings.append(
                        f"{table.path.name}: the column '{title}' is ignored. Did you mean '{meant}'?"
                    )

    def _absent(self, tables: list[Table]) -> list[str]:
        return [role for role, key in self.keys.items() if not any(key in table for table in tables)]

    def _no_column(self, role: str, tables: list[Table]) -> str:
        title = self.titles[role]
        kind = role.partition(":")[0]
        titles = {column_key(title): title for table in tables for title in table.header}
        named = {"outcome": "an outcome", "covariate": "a covariate"}.get(kind, f"the {kind} column")
        start = f"{tables[0].path.name}: study.toml names '{title}' as {named}, but"
        if column_key(title) in titles:
            return f"{start} that column is an id, or is set to 'ignore'. Name another."
        if kind == "covariate" and column_key(title) in DEFAULT_COVARIATES:
            return f"{start} there is no such column. Take it out: it is among the 'default_covariates'."
        near = get_close_matches(column_key(title), titles, n=1, cutoff=0.7)
        hint = suggestion(title, [titles[key] for key in near], cutoff=0)
        if not hint and kind not in FIELDS:
            hint = " If it is in another table, list that under 'sheets' in study.toml."
        return f"{start} the columns are {listing(titles.values(), 40)}.{hint}"


def _declared_decision(settings: Settings) -> OutcomeSettings:
    """`[outcomes.decision]`, completed from `[decisions]`. A decision is a person's own unless it says otherwise."""
    declared = settings.outcomes["decision"]
    completed = {"column": declared.column or settings.decisions.column, "level": declared.level or "person"}
    if declared.kind in (None, "yes_no") and not declared.positive and declared.at_least is None:
        completed |= settings.decisions.model_dump(include={"positive", "negative", "at_least"})
    return declared.model_copy(update=completed)


def _near_miss(key: str, absent: list[str]) -> str | None:
    """`gruop` and `face_file` are near misses. `Group_TE`, which adds a word, is another column."""
    stem = key.removesuffix("_file").removesuffix("_path")
    candidates = [name for name in absent if name.count("_") == stem.count("_") or name.replace("_", "") == stem]
    return next(iter(get_close_matches(stem, candidates, n=1, cutoff=0.75)), None)
