"""One person's sound, what its file holds, and whether two sounds are the same recording."""

from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path

import numpy as np

from convolens.core.arrays import Array
from convolens.core.execution import Memo
from convolens.core.readers.audio import read_audio
from convolens.core.readers.audio.likeness import matching_delay, waves_match
from convolens.core.readers.audio.survey import BLOCK_SECONDS, SoundSurvey, survey_sound

EXCERPT_SECONDS = 1.0
EXCERPT_MARGIN = 0.1  # The delay between two sounds is known only to the nearest block.
EXCERPTS = 3
QUIET_RATIO = 1000  # A part with this many times less power than the loudest moment is not compared.


@dataclass(frozen=True)
class Sound:
    """A stretch of one channel of a file, or of the mean of its channels."""

    path: Path
    channel: int | None
    start: float
    duration: float
    track: int = 1

    @property
    def identity(self) -> list[object]:
        """Automatic transcripts are kept under this, and would all be made again if it changed for first tracks."""
        parts: list[object] = [self.path, self.channel, self.start, self.duration]
        return parts if self.track == 1 else [*parts, self.track]

    def read(self) -> Array:
        """The samples, as `read_audio` gives them."""
        return read_audio(self.path, self.channel, self.start, self.duration, self.track)

    def powers(self, survey: SoundSurvey) -> Array:
        """Per block of the survey, from `start` on. The rows are the channels' mean, and then each channel."""
        first = round(self.start / BLOCK_SECONDS)
        last = round((self.start + self.duration) / BLOCK_SECONDS)
        recorded = survey.powers[self.track][:, max(first, 0) : max(last, 0)]
        blocks_before_file = min(max(-first, 0), max(last - first, 0))
        return np.pad(recorded, ((0, 0), (blocks_before_file, 0)))


def cached_survey(cache: Memo, path: Path) -> SoundSurvey:
    """What a sound file holds. It is decoded for this once, however many people share it."""
    return cache.call(survey_sound, path)


def same_recordings(cache: Memo, sounds: list[Sound]) -> list[tuple[int, int]]:
    """The pairs of indices whose sounds are one recording, whatever their format, gain or polarity."""
    if len(sounds) < 2:
        return []
    return cache.call(_compare, cache, sounds)


def _compare(cache: Memo, sounds: list[Sound]) -> list[tuple[int, int]]:
    powers = [sound.powers(cached_survey(cache, sound.path))[sound.channel or 0].copy() for sound in sounds]
    group = list(range(len(sounds)))  # The first sound that each is known to equal.
    for first, second in combinations(range(len(sounds)), 2):
        if group[first] != first or group[second] != second:
            continue
        delay = matching_delay(powers[first], powers[second])
        if delay is not None:
            shared_blocks = min(len(powers[first]), len(powers[second]) - delay)
            if _excerpts_match(sounds[first], sounds[second], powers[first][:shared_blocks], delay * BLOCK_SECONDS):
                group[second] = first
    return [(first, second) for first, second in combinations(range(len(sounds)), 2) if group[first] == group[second]]


def _excerpts_match(first: Sound, second: Sound, power: Array, delay: float) -> bool:
    """Compares the waves around the loudest moment in each third of the first sound. Most must match."""
    matches = []
    for blocks in np.array_split(np.arange(len(power)), min(EXCERPTS, len(power))):
        if power[blocks].max() < power.max() / QUIET_RATIO:
            continue
        time = float(blocks[power[blocks].argmax()]) * BLOCK_SECONDS - EXCERPT_SECONDS / 2
        excerpt = replace(first, start=first.start + time, duration=EXCERPT_SECONDS)
        surroundings = replace(
            second, start=second.start + time + delay - EXCERPT_MARGIN, duration=EXCERPT_SECONDS + 2 * EXCERPT_MARGIN
        )
        matches.append(waves_match(excerpt.read(), surroundings.read()))
    return sum(matches) > len(matches) / 2
