"""One person's automatic transcript: making it, and telling when it has to be made again."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from convolens.core.arrays import Array
from convolens.core.errors import Problems
from convolens.core.execution import Memo
from convolens.core.media.sources import Sources
from convolens.core.media.sources.common import FileSettings
from convolens.core.media.sources.sound import Sound
from convolens.core.media.transcription import transcribe, utterance_spans
from convolens.core.pretrained import Pretrained
from convolens.core.readers.transcripts.formats.tables import END_OF_RECORDING
from convolens.core.study import generated
from convolens.core.study.recordings import Recording

CLOSING_SECONDS = 0.01


@dataclass(frozen=True)
class AutomaticTranscript:
    """`spans` has the start and end of each text, on the sound file's clock."""

    spans: Array
    texts: list[str]

    def table(self) -> pd.DataFrame:
        """The columns `start`, `end` and `text`, as the transcript's file has them."""
        return pd.DataFrame(self.spans, columns=["start", "end"]).assign(text=self.texts)


def make_transcript(
    cache: Memo, model: Pretrained, language: str, files: FileSettings, people: list[Recording], person: int
) -> AutomaticTranscript:
    """The task that transcribes `people[person]`. The others' microphones show which sound is that person's voice."""
    sources = Sources(cache, files, people)
    sound = sources.sounds[person]
    assert sound is not None
    spans = utterance_spans(sources.clean_speech(person))
    texts = cache.call(_recognise, model, language, sound, spans)
    # The closing remark shows how far the transcript reaches, even for someone who never spoke.
    closing_span = [sound.duration - CLOSING_SECONDS, sound.duration]
    spans_in_file = np.vstack([spans, closing_span]) + sound.start
    return AutomaticTranscript(spans_in_file.clip(0).round(2), [*texts, END_OF_RECORDING])


def _recognise(model: Pretrained, language: str, sound: Sound, spans: Array) -> list[str]:
    return transcribe(model, language, sound.read(), spans)


@dataclass(frozen=True)
class Origin:
    """The key of a transcript's sound and settings, and the revision of its model. Each is empty if not known."""

    key: str
    revision: str

    @classmethod
    def from_receipt(cls, transcript: Path) -> "Origin":
        """What was noted when this transcript was written."""
        key, _, revision = (generated.made_from(transcript) or "").partition(" ")
        return cls(key, revision)

    def for_receipt(self) -> str:
        """The text that `from_receipt` reads."""
        return f"{self.key} {self.revision}"

    def differs_from(self, other: "Origin") -> bool:
        """A revision that is not known counts as the same."""
        are_revisions_known = bool(self.revision and other.revision)
        return self.key != other.key or (are_revisions_known and self.revision != other.revision)


def needs_making(transcript: Path, wanted: Origin, problems: Problems) -> bool:
    """Whether a transcript is absent, or automatic and out of date. One with corrections is kept, with a warning."""
    if not transcript.exists():
        return True
    if generated.has_damaged_receipt(transcript):  # Making it again shows whether the user has changed it.
        return True
    source = generated.transcript_source(transcript)
    if source == "provided" or not Origin.from_receipt(transcript).differs_from(wanted):
        return False
    if source == "corrected":
        problems.warnings.append(
            f"{transcript.name}: kept with your corrections, though its sound or settings have changed."
        )
    return source == "automatic"
