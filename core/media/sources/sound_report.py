"""The account of what one conversation uses of a sound file."""

from convolens.core.media.sources.sound import Sound
from convolens.core.readers.audio.decoding import Cause
from convolens.core.readers.audio.survey import SoundContents, Track
from convolens.core.readers.report import FileReport
from convolens.core.study.recordings import Recording

SHORTEST_REPORTED = 0.005
GAP_REASONS: dict[Cause, str] = {
    "damaged": "damaged, and read as silence",
    "missing": "missing from the file, and read as silence",
    "paused": "no sound was sent, as in a muted call; read as silence",
    "late": "before the sound track begins; read as silence",
    "cut": "lost, since the file is cut short",
    "fewer channels": "has fewer channels than the rest, so their mean stands in for the others",
}


def report_sound_file(contents: SoundContents, users: list[tuple[Recording, Sound]]) -> FileReport:
    """Whose voice each track and channel gave, and what was left out. `users` are the people who have this file."""
    report = FileReport(format=contents.format)
    for row, sound in users:
        track = contents.tracks[sound.track - 1]
        name = _channel_name(track, sound.channel) if sound.channel else str(track.number)
        role = f"the voice of '{row.participant}'"
        if sound.channel and not row.channel:
            role += ", since the channels would cancel if averaged"
        elif not sound.channel and track.channels > 1:
            role += f", as the mean of {track.channels} channels"
        report.use("sound track", name, role)
    for time in contents.joins:
        report.use("stretch", f"from {time:.2f} s", "following on directly, though its timestamps restart or jump")

    are_tracks_named = all(row.track for row, _ in users)
    for track in contents.tracks:
        sounds = [sound for _, sound in users if sound.track == track.number]
        if sounds:
            _report_unused_parts(report, track, sounds)
        else:
            report.leave_out("sound track", [track.number], _why_unused(track, are_tracks_named), track.seconds)
    return report


def _channel_name(track: Track, channel: int) -> str:
    return f"{track.number}, channel {channel}"


def _why_unused(track: Track, are_tracks_named: bool) -> str:
    if not track.channels:
        return "cannot be decoded"
    if track.is_silent:
        return "silent"
    return "nobody's 'track'" if are_tracks_named else "a copy of the track that is used"


def _report_unused_parts(report: FileReport, track: Track, sounds: list[Sound]) -> None:
    used_channels = {sound.channel for sound in sounds}
    if None not in used_channels:
        unused = [channel for channel in range(1, track.channels + 1) if channel not in used_channels]
        names = [_channel_name(track, channel) for channel in unused]
        report.leave_out("sound track", names, "nobody's 'channel'", len(unused) * track.seconds)

    start = max(min(sound.start for sound in sounds), 0)
    end = max(sound.start + sound.duration for sound in sounds)
    _leave_out_stretches(report, [(0, start), (end, track.seconds)], "outside the conversation")
    for cause, reason in GAP_REASONS.items():
        # A cut lies past the end of the sound, and matters if the conversation runs up to it.
        last = float("inf") if end >= track.seconds - SHORTEST_REPORTED else end
        gaps = [(max(gap.start, start), min(gap.end, last)) for gap in track.gaps if gap.cause == cause]
        _leave_out_stretches(report, gaps, reason)


def _leave_out_stretches(report: FileReport, stretches: list[tuple[float, float]], reason: str) -> None:
    stretches = [(start, end) for start, end in stretches if end - start >= SHORTEST_REPORTED]
    names = [f"{start:.2f} to {end:.2f} s" for start, end in stretches]
    report.leave_out("stretch", names, reason, sum(end - start for start, end in stretches))
