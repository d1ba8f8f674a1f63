"""One conversation's files, read on demand and timed from its start. Parsing and decoding are cached per file."""

from functools import cached_property

import numpy as np

from convolens.core.arrays import Array
from convolens.core.errors import Problems
from convolens.core.execution import Memo
from convolens.core.media.sources.common import FileSettings
from convolens.core.media.sources.faces import FaceFiles, read_faces
from convolens.core.media.sources.sound import Sound
from convolens.core.media.sources.sounds import SoundFiles, measure_levels, read_sounds
from convolens.core.media.sources.transcripts import TranscriptFiles, read_transcripts
from convolens.core.media.speech import BLOCK, detect_speech
from convolens.core.signals import spans
from convolens.core.signals.face_track import FaceTrack
from convolens.core.signals.utterance import Utterance
from convolens.core.study.recordings import Recording

SHORTEST_SOUND = 10 * BLOCK  # Seconds in which speech can be looked for.
UNTRANSCRIBED_END = 30.0  # A transcript that stops this long before the recording does is taken to be unfinished.


class Sources:
    """Each list has an entry per person, which is None where they have no such file."""

    def __init__(self, cache: Memo, settings: FileSettings, people: list[Recording]) -> None:
        self.cache = cache
        self.settings = settings
        self.people = people

    @cached_property
    def face_files(self) -> FaceFiles:
        return read_faces(self.cache, self.settings, self.people)

    @cached_property
    def sound_files(self) -> SoundFiles:
        return read_sounds(self.cache, self.people)

    @cached_property
    def transcript_files(self) -> TranscriptFiles:
        return read_transcripts(self.cache, self.settings, self.people)

    def read_all(self) -> None:
        """Read every file now, so that all of their problems are raised together."""
        problems = Problems()
        for files in ("face_files", "sound_files", "transcript_files"):
            with problems.collect():
                getattr(self, files)
        problems.raise_errors()

    @property
    def faces(self) -> list[FaceTrack | None]:
        return self.face_files.tracks

    @property
    def sounds(self) -> list[Sound | None]:
        return self.sound_files.sounds

    @property
    def utterances(self) -> list[list[Utterance] | None]:
        return [transcript.own if transcript else None for transcript in self.transcript_files.transcripts]

    @property
    def _uses_transcript_times(self) -> bool:
        return self.settings.speech.transcript_times != "ignore"

    @cached_property
    def speech(self) -> list[Array | None]:
        """When each person speaks: by their transcript, else by their microphone."""
        speech: list[Array | None] = [None] * len(self.people)
        for person, utterances in enumerate(self.utterances):
            if utterances is not None and self._uses_transcript_times:
                speech[person] = _times_of(utterances)
        microphones = self._usable_microphones()
        if all(speech[person] is not None for person in microphones):
            return speech
        # Every microphone is measured, since each voice bleeds into the others.
        levels = [self.cache.call(measure_levels, sound) for sound in microphones.values()]
        for person, detected in zip(microphones, detect_speech(levels, self.settings.speech.threshold_db), strict=True):
            if speech[person] is None:
                speech[person] = detected
        return speech

    def _usable_microphones(self) -> dict[int, Sound]:
        """By person. A mixed track is of no use where no transcript tells the voices apart."""
        microphones = {}
        for person, sound in enumerate(self.sounds):
            is_separable = self._uses_transcript_times or not self.sound_files.mixed[person]
            if sound and sound.duration >= SHORTEST_SOUND and is_separable:
                microphones[person] = sound
        return microphones

    def clean_speech(self, person: int) -> Array:
        """The speech in which a person's sound is their voice. On a mixed track, that leaves out every overlap."""
        speech = self.speech[person]
        if speech is None:
            return spans.merged([])
        if not self.sound_files.mixed[person]:
            return speech
        other_voices = [spoken for other, spoken in enumerate(self.speech) if other != person and spoken is not None]
        if transcript := self.transcript_files.transcripts[person]:
            other_voices.append(_times_of(transcript.others))
        return spans.without(speech, spans.union(other_voices))

    @cached_property
    def ends(self) -> dict[str, list[float]]:
        """Where each person's face track, sound and transcript file end; 0 without one."""
        return {
            "face": [track.end if track else 0.0 for track in self.faces],
            "audio": [sound.duration if sound else 0.0 for sound in self.sounds],
            "transcript": [transcript.end if transcript else 0.0 for transcript in self.transcript_files.transcripts],
        }

    @cached_property
    def duration(self) -> float:
        """The length of the recordings; without any, the stated length or that of the transcripts."""
        recorded = max(*self.ends["face"], *self.ends["audio"])
        transcribed = max(self.ends["transcript"])
        stated = min(row.duration for row in self.people)
        if transcribed and not recorded and np.isfinite(stated):
            return stated
        return max(recorded, transcribed)

    @cached_property
    def transcribed_until(self) -> float:
        """Where the transcripts end. The silence after the last utterance counts, unless it is long."""
        transcribed = max(self.ends["transcript"])
        if transcribed and self.duration - transcribed <= UNTRANSCRIBED_END:
            return self.duration
        return transcribed

    def speech_known_until(self, person: int) -> float:
        """The end of whatever says when this person speaks: their transcript, or else their sound."""
        if self.people[person].transcript and self._uses_transcript_times:
            return self.transcribed_until
        return self.ends["audio"][person]


def _times_of(utterances: list[Utterance]) -> Array:
    return spans.merged((utterance.start, utterance.end) for utterance in utterances)
