"""What a transcript reader is given, and what it returns."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal

from convolens.core.errors import InputError, place
from convolens.core.readers.encodings import Encodings, encoding_of
from convolens.core.readers.registry import Reader
from convolens.core.readers.report import FileReport
from convolens.core.readers.text import head_bytes, read_text
from convolens.core.readers.transcripts.settings import Transcripts
from convolens.core.signals.utterance import UNNAMED, Utterance, total_seconds

HEAD_BYTES = 2**16


@dataclass(frozen=True)
class TranscriptFile:
    """A file to recognise or read, with the study's settings. Its content is read when it is first asked for."""

    path: Path
    settings: Transcripts
    encodings: Encodings

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    @cached_property
    def first_bytes(self) -> bytes:
        return head_bytes(self.path, HEAD_BYTES)

    @cached_property
    def head(self) -> str:
        """The start of the file as text, from which its format is recognised."""
        text = self.first_bytes.decode(encoding_of(self.first_bytes, self.encodings), "replace")
        return text.replace("\r\n", "\n").replace("\r", "\n").lstrip("\ufeff")

    @cached_property
    def text(self) -> str:
        return read_text(self.path, self.encodings).lstrip("\ufeff")

    def error(self, problem: str, row: int | None = None) -> InputError:
        """An error to raise, which names this file and the row."""
        return InputError(f"{place(self.path, row)}: {problem}")


@dataclass(frozen=True)
class Conventions:
    """What a format's writers mean by things that the file itself does not explain. None leaves it to the evidence."""

    empty_text: Literal["speech", "silence", "usually speech"] | None = None
    brackets: Literal["remarks"] | None = None
    names_once_per_turn: bool = False  # A row without a speaker may go on with the last one.
    declares_speakers: bool = False  # Each name is typed once, so a similar one is no slip.
    negative_times: bool = False


@dataclass
class Transcript:
    """Everyone's utterances in order of time. Brackets that are left in their text hold remarks, not words."""

    utterances: list[Utterance]
    report: FileReport
    conventions: Conventions = field(default_factory=Conventions)
    aliases: dict[str, list[str]] = field(default_factory=dict)  # A speaker's other names, as a tier's participant.
    other_tiers: dict[str, list[Utterance]] = field(default_factory=dict)  # Not speech, unless asked for by name.
    owners: dict[str, str] = field(default_factory=dict)  # Tiers with the same owner are about one person.
    media_offsets: dict[str, float] = field(default_factory=dict)  # Where time 0 lies in each linked recording.
    ignored: list[str] = field(default_factory=list)  # The speakers in `ignore_speakers`.
    end: float = 0.0  # How far the file reaches, with the rows that are not speech.

    @property
    def speakers(self) -> list[str]:
        """Those who speak and are not ignored, in order of first appearance."""
        names = dict.fromkeys(utterance.speaker for utterance in self.utterances)
        not_speakers = {*UNNAMED, *self.ignored}
        return [name for name in names if name not in not_speakers]


@dataclass(frozen=True)
class TranscriptReader(Reader[TranscriptFile, Transcript]):
    """One transcript format. `Reader` describes its name, suffixes and rank.

    Attributes
    ----------
    recognises
        Says from `file.head` or `file.first_bytes` whether a file is in this format.
    read
        Returns the utterances, in seconds and in any order, with a report. It refuses a file with `file.error`.
    """

    name: str
    suffixes: tuple[str, ...]
    recognises: Callable[[TranscriptFile], bool] = field()  # Without `field`, the base's method would be a default.
    read: Callable[[TranscriptFile], Transcript] = field()
    rank: int = 0


def report_left_out(report: FileReport, utterances: list[Utterance], reason: str) -> None:
    """Each is named by its row, or else by its start."""
    names = (f"row {utterance.row}" if utterance.row else f"{utterance.start:.2f} s" for utterance in utterances)
    report.leave_out("utterance", names, reason, total_seconds(utterances))
