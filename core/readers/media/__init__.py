"""Opening sound and video files with FFmpeg."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import av
from av.container import InputContainer
from av.stream import Disposition, Stream

from convolens.core import limits
from convolens.core.errors import InputError
from convolens.core.readers.media.wav import read_wav_header
from convolens.core.readers.text import require_file

# Playlists and scripts that FFmpeg also reads could name other files or hosts. `mov` has mp4, m4a and 3gp; `asf` wma.
CONTAINERS = "wav,w64,aiff,caf,au,flac,wv,mp3,aac,ac3,amr,ogg,nistsphere,mov,matroska,avi,asf,mpeg,mpegts,flv,mxf,dv"
# Tags need not be UTF-8. PyAV fails on those unless told otherwise, until version 19 drops both failure and option.
LENIENT_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
NOT_READ = {
    ".zoom": ("a Zoom recording that was never converted", "Double-click it, and use the mp4 or m4a that Zoom makes"),
    ".arf .wrf": ("a Webex recording", "Convert it to mp4 or wmv with Webex's player or recording editor"),
    ".g2m": ("a GoTo Meeting recording that was never converted", "Convert it to mp4 with GoTo's Recording Manager"),
    ".m4p .aa .aax": ("copy-protected sound", "Use the original recording, as wav, flac, mp3 or m4a"),
    ".dss .ds2": ("a dictation recorder's DSS file", "Convert it to wav with the recorder's own software"),
    ".dvf .msv": ("a Sony voice recorder's file", "Convert it to wav with Sony's Sound Organizer"),
    ".aup .aup3": ("an Audacity project", "Export each person's track from Audacity as wav"),
    ".sesx .rpp .ptx .cpr": ("a sound editor's project", "Export each person's track as wav"),
    ".prproj .fcpxml .drp .wlmp .mswmm": ("a video editor's project", "Export the video as mp4"),
    ".trec .camrec .tscproj": ("a Camtasia recording or project", "Export it from Camtasia as mp4"),
    ".m3u .m3u8 .pls .mpd .mpl .cpi .ifo": ("a playlist or index", "Name the sound or video file itself"),
    ".h264 .264 .h265 .hevc": ("a bare video stream without timestamps", "Export it as mp4"),
    ".pcm .raw": ("bare samples without a sample rate", "Import it into Audacity as raw data, and export it as wav"),
}


def unreadable(path: Path, cause: str) -> InputError:
    """The error for a file that FFmpeg cannot read, with a remedy for its type where that is known."""
    for suffixes, (what, remedy) in NOT_READ.items():
        if path.suffix.lower() in suffixes.split():
            return InputError(f"{path.name}: this is {what}, which is not read. {remedy}.")
    return InputError(
        f"{path.name}: not readable as sound or video ({cause}). If a player opens it, export it as wav, flac, mp3, "
        "m4a or mp4. If not, copy it again from its source."
    )


def badly_joined(path: Path) -> InputError:
    """The error for several recordings in one file, of which only the first would be read."""
    return InputError(
        f"{path.name}: it is several files copied end to end, which cannot be read as one. Join the original parts "
        "in an editor, such as Audacity for sound."
    )


@contextmanager
def open_media(path: Path) -> Iterator[InputContainer]:
    """Open a file in one of the `CONTAINERS`. FFmpeg's errors, while it is open too, become an `InputError`."""
    require_file(path, limits.MEDIA_BYTES)
    options = {"format_whitelist": CONTAINERS}
    try:
        wav = read_wav_header(path)
        if wav and wav.understates_length:
            options["ignore_length"] = "1"
        with av.open(str(path.absolute()), container_options=options, **LENIENT_TAGS) as file:
            yield file
    except (av.FFmpegError, OSError) as error:
        raise unreadable(path, str(error.strerror)) from None


def container_name(file: InputContainer) -> str:
    """As in `CONTAINERS`."""
    return file.format.name.split(",")[0]


def origin(file: InputContainer) -> float:
    """The timestamp at which the file starts. Sound and picture are both timed from it."""
    return (file.start_time or 0) / av.time_base


def moving_pictures(file: InputContainer) -> list[av.VideoStream]:
    """The video streams, without cover pictures and other stills."""
    return [
        stream
        for stream in file.streams.video
        if not stream.disposition & Disposition.attached_pic and stream.frames != 1
    ]


def has_sound(path: Path) -> bool:
    """Whether the file has a sound track, even a silent one."""
    with open_media(path) as file:
        return bool(file.streams.audio)


def media_kind(path: Path) -> Literal["audio", "video"] | None:
    """What a file is by its content, of which only the beginning is read. None for all that is not read as either."""
    try:
        with open_media(path) as file:
            if moving_pictures(file):
                return "video"
            decoders = [stream.codec_context for stream in file.streams.audio]
            return "audio" if any(decoder and decoder.sample_rate for decoder in decoders) else None
    except InputError:
        return None


def too_long(path: Path) -> InputError:
    """The error for a recording over the limit of length."""
    return InputError(
        f"{path.name}: it runs past the limit of {limits.SECONDS // 3600} hours. Cut it into shorter files."
    )


def require_within_limit(path: Path) -> None:
    """Refuse an overlong file without reading it through, and whatever its header says.

    Half way is tried as well, since timestamps that merely jump past the limit do not make a file long.
    """
    with open_media(path) as file:
        for stream in [*file.streams.audio[:1], *moving_pictures(file)[:1]]:
            if _has_packet_after(file, stream, limits.SECONDS / 2) and _has_packet_after(file, stream, limits.SECONDS):
                raise too_long(path)


def _has_packet_after(file: InputContainer, stream: Stream, seconds: float) -> bool:
    """Whether the stream has a packet in the minute after this time."""
    wanted = origin(file) + seconds
    try:
        file.seek(int(wanted * av.time_base))
        for count, packet in enumerate(file.demux(stream)):
            if packet.pts is not None and packet.time_base:
                time = float(packet.pts * packet.time_base)
                if time > wanted or (count == 0 and time < wanted - 60):
                    return wanted < time < wanted + 60
    except av.FFmpegError:  # Some formats refuse to seek past their end.
        pass
    return False
