"""Settings from their layers: the defaults, the preset, `study.toml`, then the command line."""

import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from convolens.core import DATA
from convolens.core.errors import InputError, listing, suggestion
from convolens.core.readers.text import column_key, read_text
from convolens.core.study.outcome_settings import OutcomeSettings, outcome_tables
from convolens.core.study.settings import Settings

PRESETS = tomllib.loads((DATA / "presets.toml").read_text("utf-8"))
REPLACED_BY = {"parts": ("seconds", "count"), "seconds": ("parts",)}  # Under [intervals].


def load_settings(path: Path | None = None, overrides: Sequence[str] = ()) -> Settings:
    """Read and check a study's settings.

    Parameters
    ----------
    path
        The study's `study.toml`, which need not exist.
    overrides
        Settings that go before the file's, each written like `intervals.seconds=30`.

    Raises
    ------
    InputError
        With every setting that is unknown or has a wrong value.
    """
    values = _without_replaced(_file_values(path), command_line_values(overrides))
    for override in overrides:
        values = _merge(values, _parse_override(override))
    preset = str(values.get("preset", Settings().preset)).strip().lower()
    try:
        return Settings.model_validate(_merge(_without_replaced(PRESETS.get(preset, {}), values), values))
    except ValidationError as error:
        source = "study.toml or the command line" if overrides else "study.toml"
        problems = [f"{source}: {_explain(dict(problem))}" for problem in error.errors()]
        raise InputError(*problems) from None


def _file_values(path: Path | None) -> dict[str, Any]:
    if path is None or not path.is_file() or path.stat().st_size == 0:
        return {}
    try:
        as_written = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f'{path.name}: {error}. Write settings as name = value, with text in straight quotes ("ja") '
            "and paths with forward slashes."
        ) from None
    return _merge({}, as_written)


def command_line_values(overrides: Sequence[str]) -> dict[str, Any]:
    """What the user set for this run, as opposed to what came with the study."""
    values: dict[str, Any] = {}
    for override in overrides:
        values = _merge(values, _parse_override(override))
    return values


def setting_names(model: type[BaseModel] = Settings, prefix: str = "") -> list[str]:
    """The full name of every setting, such as `intervals.seconds`."""
    names = []
    for name, field in model.model_fields.items():
        if isinstance(field.default, BaseModel):
            names += setting_names(type(field.default), f"{prefix}{name}.")
        else:
            names.append(prefix + name)
    return names


def _without_replaced(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """`base` without its way of cutting conversations, if `changes` has the other way."""
    earlier, later = base.get("intervals"), changes.get("intervals")
    if not (isinstance(earlier, dict) and isinstance(later, dict)):
        return base
    replaced = {name for setting in later for name in REPLACED_BY.get(setting, ())}
    return base | {"intervals": {name: value for name, value in earlier.items() if name not in replaced}}


def _merge(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """`base` with the changes, section by section. Their names may be in any case, and have spaces or hyphens."""
    merged = dict(base)
    for name, value in changes.items():
        key = column_key(name)
        if key == "outcomes":
            merged[key] = _merge_outcomes(merged.get(key), value)
        elif isinstance(value, dict):
            section = merged.get(key)
            merged[key] = _merge(section if isinstance(section, dict) else {}, value)
        else:
            merged[key] = value
    return merged


def _merge_outcomes(base: Any, changes: Any) -> Any:
    """Outcomes keep their names as typed. A table adds to the earlier ones, and a list of names replaces them."""
    tables = outcome_tables(changes)
    if not isinstance(tables, dict):
        return changes
    earlier = base if isinstance(base, dict) else {}
    merged = dict(earlier) if isinstance(changes, dict) else {}
    for typed, table in tables.items():
        name = next((name for name in [*earlier, *merged] if column_key(name) == column_key(typed)), typed)
        section = earlier.get(name)
        merged[name] = _merge(section if isinstance(section, dict) else {}, table) if isinstance(table, dict) else table
    return merged


def _parse_override(override: str) -> dict[str, Any]:
    name, equals, text = override.partition("=")
    if not equals:
        raise InputError(f"--set {override}: expected name=value, such as intervals.seconds=30.")
    try:
        value = tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:  # Text needs no quotes on the command line.
        value = text
    for key in reversed(name.split(".")):
        value = {key: value}
    return value


def _explain(problem: dict[str, Any]) -> str:
    """One of pydantic's errors, in the user's terms."""
    name = ".".join(str(part) for part in problem["loc"])
    message = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
    if not name:  # It concerns several settings.
        return message if message.endswith("?") else f"{message}."
    if problem["loc"][0] == "outcomes" and len(problem["loc"]) > 1:
        if problem["type"] == "model_type":
            return f"setting '{name}' should be a section of its own, such as [outcomes.liking]."
        if problem["type"] == "extra_forbidden":
            return f"there is no setting '{name}'.{_outcome_hint(problem['loc'][-1])}"
    if problem["type"] != "extra_forbidden":
        return f"setting '{name}' is {problem['input']!r}: {message}."
    known = setting_names()
    in_other_sections = [other for other in known if other.rpartition(".")[2] == problem["loc"][-1]]
    sections = {other.partition(".")[0] for other in known}
    hint = suggestion(name, in_other_sections, cutoff=0) or suggestion(name, [*known, *sections])
    return f"there is no setting '{name}'.{hint or ' docs/settings.md lists them all.'}"


def _outcome_hint(setting: str) -> str:
    if setting in Settings.model_fields:
        return f" Move '{setting}' to the top of study.toml, above every [section]."
    known = OutcomeSettings.model_fields
    return suggestion(setting, known) or f" An outcome can have {listing(known)}."
