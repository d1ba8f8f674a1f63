"""What reading a conversation's face, sound and transcript files has in common."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from convolens.core.errors import InputError, Problems
from convolens.core.readers.encodings import Encodings
from convolens.core.readers.faces import FaceFormat
from convolens.core.readers.faces.settings import Face
from convolens.core.readers.registry import registered_readers
from convolens.core.readers.transcripts import TranscriptReader
from convolens.core.readers.transcripts.settings import Transcripts
from convolens.core.study.recordings import Recording
from convolens.core.study.settings import Settings, Speech

Read = TypeVar("Read")

LATEST_START = 3600.0  # Seconds into the conversation. A file that starts later is probably timed by another clock.


@dataclass(frozen=True)
class FileSettings:
    """The settings that say how a conversation's files are read."""

    face: Face
    transcripts: Transcripts
    speech: Speech
    encodings: Encodings
    face_formats: tuple[FaceFormat, ...] = ()  # The user's own, which thus reach the workers and the cache's keys.
    transcript_readers: tuple[TranscriptReader, ...] = ()

    @classmethod
    def from_settings(cls, settings: Settings) -> "FileSettings":
        """A study's settings, with the readers that are registered in this process."""
        return cls(
            face=settings.face,
            transcripts=settings.transcripts,
            speech=settings.speech,
            encodings=settings.encodings,
            face_formats=registered_readers(FaceFormat),
            transcript_readers=registered_readers(TranscriptReader),
        )

    def without_faces(self) -> "FileSettings":
        """For a task that reads no face, so that a change under `[face]` does not repeat it."""
        return replace(self, face=Face(), face_formats=())


def read_each(people: list[Recording], source: str, read: Callable[[Recording, Path], Read]) -> list[Read | None]:
    """Each person's file in the `source` column, or None without one. Everyone's problems are raised together."""
    problems = Problems()
    results: list[Read | None] = []
    for row in people:
        path = getattr(row, source)
        with problems.collect():
            results.append(read(row, path) if path else None)
    problems.raise_errors()
    return results


def sharing(row: Recording, people: list[Recording], *columns: str) -> list[Recording]:
    """The others with the same values in these columns."""
    others = (other for other in people if other is not row)
    return [other for other in others if all(getattr(other, name) == getattr(row, name) for name in columns)]


def outside(path: Path, first: float, last: float, row: Recording, source: str) -> InputError:
    """The error for a file whose times, from `first` to `last`, all lie outside the row's conversation."""
    return InputError(
        f"{path.name}: it runs from {first:g} to {last:g} s, outside conversation '{row.conversation}'. "
        f"Check 'start', 'end' and '{source}_start' in the recordings table."
    )
