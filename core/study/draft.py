"""A recordings table drafted from the files in a folder."""

import os
import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from convolens.core.errors import InputError, counted, listing
from convolens.core.readers.text import normalize_text
from convolens.core.study.found_files import FoundFile, find_files, known_suffixes
from convolens.core.study.recordings import FILES, IDS
from convolens.core.study.settings import Settings

FIELDS = (*IDS, "group", "topic", "cluster")
# Labels that a recogniser or a coding scheme gives to different people in every file.
GENERIC_SPEAKER = re.compile(r"(speaker|spk|spkr|channel|ch|person|話者|s)?[ _-]?(\d|0\d|[a-h])")

Row = dict[str, str]


@dataclass
class DraftTable:
    """Rows by conversation and participant, and remarks for the user on what to check and what was not used."""

    study: Path
    source: Path
    rows: dict[str, dict[str, Row]] = field(default_factory=lambda: defaultdict(dict))
    remarks: list[str] = field(default_factory=list)

    def row(self, fields: Row) -> Row:
        return self.rows[fields["conversation"]].setdefault(fields["participant"], dict(fields))

    def attach(self, file: FoundFile, row: Row) -> None:
        name = Path(os.path.relpath(self.source / file.path, self.study)).as_posix()
        if not name[0].isalnum() and name[0] != ".":  # A spreadsheet would take it for a formula.
            name = f"./{name}"
        if row.setdefault(file.kind, name) != name:
            self.remarks.append(
                f"{file.path}: not used, since '{row['participant']}' already has the {file.kind} file "
                f"'{row[file.kind]}'."
            )

    def table(self) -> pd.DataFrame:
        rows = [row for people in self.rows.values() for row in people.values()]
        table = pd.DataFrame(rows).sort_values(IDS)
        columns = [*IDS, "group", "decision"]
        columns += [name for name in ("topic", "cluster", *FILES, "speaker") if name in table]
        if "video" in table:
            columns.append("crop")
        return table.reindex(columns=columns)


def draft_recordings(source: Path, study: Path, pattern: str, settings: Settings) -> DraftTable:
    """A file belongs to one person if its name says so, and otherwise to everyone in a conversation."""
    matcher = _matcher(pattern)
    draft = DraftTable(study, source)
    files = find_files(source, settings, draft.remarks)
    named = {file: match.groupdict() for file in files if (match := matcher.fullmatch(file.name))}
    personal = _personal_files(named)
    for file, fields in personal.items():
        draft.attach(file, draft.row(fields))
    _remark_on_roles(draft)
    shared = {file: _conversation_fields(file, named.get(file)) for file in files if file not in personal}
    _add_speakers(draft, {file: fields for file, fields in shared.items() if len(file.speakers) > 1})
    for file, fields in shared.items():
        people = draft.rows.get(fields["conversation"], {})
        for row in people.values():
            draft.attach(file, row)
        if not people:
            draft.remarks.append(f"{file.path}: not used, since its name does not fit the pattern.")
    if not draft.rows:
        reasons = [] if files else draft.remarks[:3]
        raise InputError(
            f"{source}: no recording fits the pattern '{pattern}', and no transcript names its speakers. The "
            f"recordings found are {listing(file.path for file in files)}.",
            *reasons,
        )
    return draft


def _matcher(pattern: str) -> re.Pattern[str]:
    """Where a name could be split in several ways, the earlier field takes the most."""
    pattern = pattern.replace("\\", "/")
    suffix = Path(pattern).suffix
    parts = re.split(r"\{(\w*)\}", pattern.removesuffix(suffix) if suffix.lower() in known_suffixes() else pattern)
    fields = [name.lower() for name in parts[1::2]]
    if "conversation" not in fields or not set(fields) <= set(FIELDS) or len(set(fields)) < len(fields):
        raise InputError(f"--pattern {pattern}: it needs {{conversation}}, and may use each of {listing(FIELDS)} once.")
    parts[::2] = [re.escape(text).replace(r"\*", "[^/]*") for text in parts[::2]]
    parts[1::2] = [f"(?P<{name}>[^/]+)" for name in fields]
    return re.compile("(?:.*/)?" + "".join(parts), re.IGNORECASE)


def _personal_files(named: dict[FoundFile, Row]) -> dict[FoundFile, Row]:
    """Those that name a participant, unless the whole name is a conversation's.

    `100_101.csv` fits `{conversation}_{participant}`, but with two speakers in it, neither called 101, and no face
    track or other file of that person's, it is a conversation.
    """
    named = {file: fields for file, fields in named.items() if "participant" in fields}
    conversations = {fields["conversation"] for fields in named.values()}
    with_own_file = {file.path.stem for file in named if file.kind == "face" or len(file.speakers) == 1}
    for file, fields in named.items():
        is_own = (
            normalize_text(fields["participant"]) in map(normalize_text, file.speakers)
            or file.path.stem in with_own_file
        )
        if len(file.speakers) > 1 and not is_own:
            conversations.add(file.path.stem)
    return {file: fields for file, fields in named.items() if file.path.stem not in conversations}


def _remark_on_roles(draft: DraftTable) -> None:
    """Files named `visit1_doctor` and `visit1_patient` would make a study of two people."""
    casts = {frozenset(people) for people in draft.rows.values()}
    if len(draft.rows) > 1 and len(casts) == 1:
        draft.remarks.append(
            f"Every conversation has the same ids ({listing(sorted(casts.pop()), 4)}), and each id is taken to be one "
            "person. If they are roles, give each person an id of their own in the 'participant' column."
        )


def _conversation_fields(file: FoundFile, fields: Row | None) -> Row:
    return fields if fields and "participant" not in fields else {"conversation": file.path.stem}


def _add_speakers(draft: DraftTable, transcripts: dict[FoundFile, Row]) -> None:
    """Where no file names a conversation's people, its transcript's speakers are its people."""
    speakers = [set(file.speakers) for file in transcripts]
    in_every_file = set.intersection(*speakers) if len(speakers) > 1 else set()
    only_roles = all(names == in_every_file for names in speakers)
    invented = []
    unmatched = []
    for file, fields in transcripts.items():
        conversation = fields["conversation"]
        if people := draft.rows.get(conversation):
            for participant, row in people.items():
                if normalize_text(participant) not in map(normalize_text, file.speakers) and not row.get("speaker"):
                    row["speaker"] = ""
                    unmatched.append(conversation)
            continue
        for speaker in file.speakers:
            is_label = only_roles or bool(GENERIC_SPEAKER.fullmatch(normalize_text(speaker)))
            participant = f"{conversation}_{speaker}" if is_label else speaker
            draft.row(fields | {"participant": participant, "speaker": speaker})
            if is_label:
                invented.append(participant)
    if invented:
        draft.remarks.append(
            f"The transcripts label their speakers alike, so each got an id of their own, such as '{invented[0]}'. "
            "Anyone who takes part in several conversations needs one id in all of them, or the tests will be too "
            "generous: correct the 'participant' column."
        )
    if unmatched := list(dict.fromkeys(unmatched)):
        draft.remarks.append(
            f"In {counted(len(unmatched), 'conversation')} ({listing(unmatched, 4)}), the transcript's speakers are "
            "not named like the people. Fill in the 'speaker' column."
        )
