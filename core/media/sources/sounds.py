"""The sound of one conversation: which track and channel is whose, and whether it is fit to use."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from convolens.core import limits
from convolens.core.arrays import Array
from convolens.core.errors import InputError, Problems, listing
from convolens.core.execution import Memo
from convolens.core.media.sources.common import outside, read_each, sharing
from convolens.core.media.sources.sound import Sound, cached_survey, same_recordings
from convolens.core.media.sources.sound_report import report_sound_file
from convolens.core.media.speech import block_levels
from convolens.core.readers.audio import require_channel, require_track
from convolens.core.readers.audio.decoding import Stretch
from convolens.core.readers.audio.likeness import mean_cancels
from convolens.core.readers.audio.survey import SoundContents, SoundSurvey, Track
from convolens.core.readers.report import FileReport
from convolens.core.study.recordings import Recording

LATE_START = 10.0  # A camera's sound may begin this many seconds after its picture.
SAME_LENGTH = 1.0  # Seconds by which copies of a track may differ.


@dataclass(frozen=True)
class SoundFiles:
    """A sound per person, whether it is `mixed` with someone else's voice, and a report per file."""

    sounds: list[Sound | None]
    mixed: list[bool]
    reports: dict[Path, FileReport]


def measure_levels(sound: Sound) -> Array:
    """The task that gives a microphone's `block_levels`."""
    return block_levels(sound.read())


def read_sounds(cache: Memo, people: list[Recording]) -> SoundFiles:
    """Each person's sound in one conversation. A shared one is refused unless everyone has a transcript."""
    sounds = _locate_sounds(cache, people)
    partners = _voice_partners(cache, sounds)
    if not all(row.transcript for row in people):
        problems = Problems()
        for person, others in enumerate(partners):
            if others:
                problems.errors.append(_inseparable(people, sounds, sorted([person, *others])))
        problems.raise_errors()

    users: dict[Path, list[tuple[Recording, Sound]]] = {}
    for row, sound in zip(people, sounds, strict=True):
        if sound:
            users.setdefault(sound.path, []).append((row, sound))
    reports = {path: report_sound_file(cached_survey(cache, path).contents, users[path]) for path in users}
    return SoundFiles(sounds, [bool(others) for others in partners], reports)


def shared_voices(cache: Memo, people: list[Recording]) -> list[bool]:
    """For each person, whether their sound is someone else's as well."""
    return [bool(others) for others in _voice_partners(cache, _locate_sounds(cache, people))]


def _locate_sounds(cache: Memo, people: list[Recording]) -> list[Sound | None]:
    def locate(row: Recording, path: Path) -> Sound:
        survey = cached_survey(cache, path)
        track = _choose_track(cache, row, path, survey.contents)
        require_channel(path, row.channel, track.channels)
        sound = _sound_on(track, row, path)
        if sound.duration <= 0 or sound.start + sound.duration <= 0:
            raise outside(path, 0, track.seconds, row, "audio")
        if sound.duration > limits.SECONDS:
            raise InputError(
                f"{path.name}: conversation '{row.conversation}' would start {-sound.start:,.0f} s before this sound, "
                f"and run past the limit of {limits.SECONDS // 3600} hours. Check 'start' and 'audio_start'."
            )
        needs_all_channels = bool(row.channel and sharing(row, people, "audio", "track"))
        _require_little_loss(row, sound, survey.contents, needs_all_channels)
        return _without_cancelling(cache, sound, survey)

    return read_each(people, "audio", locate)


def _sound_on(track: Track, row: Recording, path: Path) -> Sound:
    start = row.offset("audio")
    channel = row.channel if row.channel and row.channel <= track.channels else None
    return Sound(path, channel, start, min(track.seconds - start, row.duration), track.number)


def _choose_track(cache: Memo, row: Recording, path: Path, contents: SoundContents) -> Track:
    """The one that the row names, or else the only one with sound, of which the others may be copies."""
    if row.track:
        require_track(path, row.track, len(contents.tracks))
        track = contents.tracks[row.track - 1]
        if not track.channels:
            raise InputError(
                f"{path.name}: sound track {row.track} cannot be decoded. Name another 'track', or export it as wav."
            )
        return track
    decodable = [track for track in contents.tracks if track.channels]
    audible = [track for track in decodable if not track.is_silent] or decodable[:1]
    copies = same_recordings(cache, [_sound_on(track, row, path) for track in audible])
    if any((0, other) not in copies for other in range(1, len(audible))):
        raise InputError(
            f"{path.name}: it has {len(contents.tracks)} sound tracks, and they differ. Add a column 'track' to the "
            "recordings table with each person's track, counted from 1. 'channel' only chooses within a track."
        )
    longest = max(track.seconds for track in audible)
    return next(track for track in audible if track.seconds >= longest - SAME_LENGTH)


def _require_little_loss(row: Recording, sound: Sound, contents: SoundContents, needs_all_channels: bool) -> None:
    """Lost sound reads as silence, so more than a little of it would pass for the person's own."""
    end = sound.start + sound.duration

    def is_loss(gap: Stretch) -> bool:
        if gap.cause == "late":
            return gap.end - max(sound.start, 0) > LATE_START
        return gap.cause in ("damaged", "missing") or (gap.cause == "fewer channels" and needs_all_channels)

    # Without timestamps, damage before the conversation leaves its times in doubt too.
    earliest = sound.start if contents.is_timed else 0.0

    def affects_conversation(gap: Stretch) -> bool:
        start = earliest if gap.cause == "damaged" else sound.start
        return gap.start < end and gap.end > start

    gaps = [gap for gap in contents.tracks[sound.track - 1].gaps if is_loss(gap) and affects_conversation(gap)]
    if not gaps:
        return
    gaps.sort(key=lambda gap: gap.start)
    starts, ends = np.clip([[gap.start for gap in gaps], [gap.end for gap in gaps]], earliest, end)
    lost_before = np.concatenate([[0], np.cumsum(ends - starts)])
    after_minute = np.searchsorted(starts, starts + 60)
    lost = lost_before[after_minute] - lost_before[:-1]
    worst = int(lost.argmax())
    if lost[worst] <= limits.LOST_SOUND_SECONDS:
        return
    where = f"{lost[worst]:.1f} s between {starts[worst]:.1f} and {ends[after_minute[worst] - 1]:.1f} s"
    if gaps[worst].cause == "fewer channels":
        raise InputError(
            f"{sound.path.name}: for {where} it has fewer channels, so they do not tell the people in "
            f"'{row.conversation}' apart. Leave that part out with 'start' and 'end', or empty 'channel' and give all "
            "a transcript that says who speaks when."
        )
    remedies = ["Use an intact copy", "end the conversation before that with 'end'"]
    if contents.is_timed:
        remedies.append("begin it afterwards with 'start'")
    raise InputError(
        f"{sound.path.name}: {where} are {'damaged' if gaps[worst].cause == 'damaged' else 'without sound'}, and would "
        f"count as silence in '{row.conversation}'. {', or '.join(remedies)}."
    )


def _without_cancelling(cache: Memo, sound: Sound, survey: SoundSurvey) -> Sound:
    """Where two channels are one signal in opposite polarity, either holds the voice that their mean loses."""
    powers = sound.powers(survey)
    if sound.channel or not mean_cancels(powers):
        return sound
    channels = [replace(sound, channel=channel) for channel in range(1, len(powers))]
    if len(channels) == 2 and same_recordings(cache, channels):
        return channels[0]
    raise InputError(
        f"{sound.path.name}: its channels cancel each other when they are averaged, since one has the opposite "
        "polarity. Give each person a 'channel' in the recordings table."
    )


def _voice_partners(cache: Memo, sounds: list[Sound | None]) -> list[set[int]]:
    """For each person, the others whose voices are in their sound as much as their own."""
    present = {person: sound for person, sound in enumerate(sounds) if sound}
    partners: list[set[int]] = [set() for _ in sounds]
    for person, sound in present.items():
        for other, other_sound in present.items():
            is_same_track = (sound.path, sound.track) == (other_sound.path, other_sound.track)
            if other != person and is_same_track and sound.channel in (None, other_sound.channel):
                partners[person].add(other)
    if not all(partners[person] for person in present):
        persons = list(present)
        for first, second in same_recordings(cache, list(present.values())):
            partners[persons[first]].add(persons[second])
            partners[persons[second]].add(persons[first])
    return partners


def _inseparable(people: list[Recording], sounds: list[Sound | None], persons: list[int]) -> str:
    shared = [sound for person in persons if (sound := sounds[person])]
    first = shared[0]
    conversation = people[0].conversation
    transcript = "give all a transcript that says who speaks when"
    other_files = sorted({sound.path.name for sound in shared if sound.path != first.path})
    names = listing(people[person].participant for person in persons)
    if other_files:
        cause = f"it is the same recording as {listing(other_files)}"
    elif len({sound.track for sound in shared}) > 1:
        cause = "its sound tracks hold the same recording"
    elif len({sound.channel for sound in shared}) > 1 and all(sound.channel for sound in shared):
        cause = "its channels hold the same recording"
    else:
        return (
            f"{first.path.name}: several people in '{conversation}' share this sound. Give each their own 'channel' or "
            f"'track', or {transcript}."
        )
    return (
        f"{first.path.name}: {cause}, so {names} in '{conversation}' would have one voice. Name a recording of each "
        f"person's own microphone, or {transcript}."
    )
