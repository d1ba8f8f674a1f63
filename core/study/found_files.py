"""The recordings in a folder, told apart by their content."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from convolens.core.errors import InputError, counted
from convolens.core.readers import transcripts
from convolens.core.readers.faces import FORMATS, is_face_file
from convolens.core.readers.media import media_kind
from convolens.core.readers.registry import Reader, registered_readers
from convolens.core.study.folder import TABLE_NAMES
from convolens.core.study.settings import Settings

SOUND_SUFFIXES = {".wav", ".flac", ".mp3", ".m4a", ".ogg", ".oga", ".opus", ".aac", ".aif", ".aiff", ".wma", ".amr"}
VIDEO_SUFFIXES = {".mp4", ".mov", ".mkv", ".avi", ".webm", ".m4v", ".mts", ".m2ts", ".mpg", ".wmv", ".mxf", ".3gp"}
MEDIA_SUFFIXES = SOUND_SUFFIXES | VIDEO_SUFFIXES | {".sph", ".caf", ".w64", ".au", ".ts", ".mpeg", ".flv", ".dv"}
STUDY_FILES = {*TABLE_NAMES, "features.csv", "ratings.csv", "study.toml"}
OPENFACE_DETAILS = "_of_details.txt"


@dataclass(frozen=True)
class FoundFile:
    """`path` is relative to the folder, and `kind` is a column of the recordings table."""

    path: Path
    kind: str
    speakers: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        """What a pattern is matched against."""
        return self.path.with_suffix("").as_posix()


def known_suffixes() -> set[str]:
    """The endings that a recording can have, with those of the user's own readers."""
    readers: list[Reader[Any, Any]] = [*transcripts.READERS, *FORMATS, *registered_readers(Reader)]
    return MEDIA_SUFFIXES.union(*(reader.suffixes for reader in readers))


def find_files(folder: Path, settings: Settings, remarks: list[str]) -> list[FoundFile]:
    """Adds a remark on what is not a recording."""
    files = []
    suffixes = known_suffixes()
    other_suffixes: Counter[str] = Counter()
    for path in sorted(folder.rglob("*")):
        relative = path.relative_to(folder)
        is_hidden = any(part[0] in ".~" for part in relative.parts)
        if is_hidden or path.name.lower() in STUDY_FILES or not path.is_file():
            continue
        if path.suffix.lower() not in suffixes:
            other_suffixes[path.suffix.lower() or "no ending"] += 1
        elif _is_openface_extra(path):
            remarks.append(f"{relative}: not used, since OpenFace wrote it beside the face track.")
        elif kind := _kind(path, settings):
            files.append(FoundFile(relative, kind, _speakers(path, settings) if kind == "transcript" else ()))
        else:
            remarks.append(
                f"{relative}: not used, since it is not recognised as a face track, transcript, sound or video. If it "
                "is one, name it in the table, and 'convolens check' will say what it needs."
            )
    if other_suffixes:
        kinds = ", ".join(f"{count:,} {suffix}" for suffix, count in other_suffixes.most_common(8))
        remarks.append(f"Not used: {counted(other_suffixes.total(), 'file')} of other kinds ({kinds}).")
    return files


def _is_openface_extra(path: Path) -> bool:
    """Its record of a run, and its copy of the video with the landmarks drawn on."""
    has_details = path.with_name(path.stem + OPENFACE_DETAILS).exists()
    return path.name.endswith(OPENFACE_DETAILS) or (path.suffix == ".avi" and has_details)


def _kind(path: Path, settings: Settings) -> str | None:
    if path.suffix.lower() in MEDIA_SUFFIXES:
        return media_kind(path)
    if is_face_file(path, settings.face, settings.encodings):
        return "face"
    if transcripts.is_transcript(path, settings.transcripts, settings.encodings):
        return "transcript"
    return None


def _speakers(path: Path, settings: Settings) -> tuple[str, ...]:
    with suppress(InputError):  # `check` reports it.
        user_readers = registered_readers(transcripts.TranscriptReader)
        return tuple(transcripts.read_transcript(path, settings.transcripts, settings.encodings, user_readers).speakers)
    return ()
