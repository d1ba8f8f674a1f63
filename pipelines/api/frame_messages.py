"""Messages about a study's files, reworded for someone who passed DataFrames and arguments."""

import json
import re
import tomllib
from pathlib import Path

FIRST_ROW = 2  # Of a CSV file, below its header.
TABLE = re.compile(r"\b(recordings|features)\.csv")
LINES_TO_ADD = re.compile(r"(\n {4}.*)+$")
REWORDINGS = [
    (r"study\.toml( or the command line)?: (.)", lambda match: match[2].upper()),
    (r" If it is in another table, list that under 'sheets' in study\.toml\.", ""),
    (r", in place of what it now says about this file", ""),
    (r"Paths are relative to the study folder", "Paths are relative to the current folder"),
    (r'remove \[outcomes\."?(.*?)"?\] from study\.toml', r"take '\1' out of 'outcomes'"),
    (r'\[outcomes\."?(.*?)"?\]', r'[outcomes]["\1"]'),
    (r"under \[features\]", "under [feature_settings]"),
    (r'under \[(\w+)\](\[".*?"\])( in study\.toml)?', r"in the argument \1\2"),
    (r"under \[([\w.]+)\]( in study\.toml)?", r"in the argument '\1'"),
    (r'\[outcomes\]\["(.*?)"\]', r'outcomes=["\1"]'),
    (r"(at the (top|end) of|in) study\.toml", "in the call"),
    (r"study\.toml", "the call"),
]


def reworded(message: str, folder: Path) -> str:
    """`recordings.csv, row 2` is `recordings.iloc[0]`, and lines for `study.toml` become arguments.

    `folder` is where the DataFrames were saved.
    """
    message = re.sub(rf"{re.escape(str(folder))}[/\\]?", "", message)
    message = LINES_TO_ADD.sub(lambda lines: _as_arguments(lines[0]), message)
    if table := TABLE.match(message):
        message = re.sub(rf"{TABLE.pattern}, row (\d+)", lambda place: _row(place[1], place[2]), message)
        message = re.sub(r"\bin row (\d+)", lambda place: f"in {_row(table[1], place[1])}", message)
    message = TABLE.sub(r"\1", message)
    for pattern, replacement in REWORDINGS:
        message = re.sub(pattern, replacement, message)  # type: ignore[call-overload]
    return message


def _row(table: str, row: str) -> str:
    return f"{table}.iloc[{int(row) - FIRST_ROW}]"


def _as_arguments(lines: str) -> str:
    try:
        settings = tomllib.loads(lines)
    except tomllib.TOMLDecodeError:
        return lines
    if "features" in settings:
        settings["feature_settings"] = settings.pop("features")
        settings["feature_settings"].pop("file", None)
    return "".join(f"\n    {name}={_as_python(value)}" for name, value in settings.items())


def _as_python(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_as_python(name)}: {_as_python(item)}" for name, item in value.items()) + "}"
    return str(value) if isinstance(value, bool) else json.dumps(value, ensure_ascii=False)
