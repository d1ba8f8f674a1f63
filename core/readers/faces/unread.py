"""Why a file is no face track: formats that are known but not read, and headers that say nothing known."""

import re
from dataclasses import dataclass
from pathlib import Path

from convolens.core.errors import InputError, listing
from convolens.core.readers.advice import indented
from convolens.core.readers.faces.formats.base import FRAMES, SECONDS, first_of
from convolens.core.readers.text import column_key

USE_THE_TABLE = "Name the .csv file that OpenFace wrote beside it."
TRACK_AGAIN = "Name the video in the 'video' column of the recordings table instead, and Convolens will track it."
EXPORT_LOG = "In FaceReader, export the detailed log, with action units and continuous values."
EXPORT_SENSORS = "In iMotions, export each respondent's sensor data, with the facial expression analysis."
BY_NAME = {
    "_of_details.txt": f"this is OpenFace's note of its settings, not a face track. {USE_THE_TABLE}",
    ".hog": f"these are OpenFace's HOG descriptors, which hold no action units. {USE_THE_TABLE}",
    ".frx": f"this is a FaceReader project, which is not read. {EXPORT_LOG}",
    ".imotions": f"this is an iMotions study, which is not read. {EXPORT_SENSORS}",
    **dict.fromkeys(
        (".json", ".jsonl", ".npy", ".npz", ".h5"),
        "face tracks of this type are not read. Save them as a CSV table with a row per frame.",
    ),
    **dict.fromkeys(
        (".mp4", ".mov", ".avi", ".mkv", ".webm", ".mts", ".wmv"), f"this is a video, not a face track. {TRACK_AGAIN}"
    ),
}


@dataclass(frozen=True)
class UnreadFormat:
    """A format is known by a row that has all of its `keys`. With `can_be_mapped`, `[face]` can make it readable."""

    keys: tuple[str, ...]
    explanation: str
    can_be_mapped: bool = False


BLENDSHAPES = f"which are not action units. {TRACK_AGAIN}"
MEDIAPIPE = f"these are MediaPipe or ARKit blendshapes, {BLENDSHAPES}"
RERUN_OPENFACE = "Run OpenFace again with -aus."
BY_HEADER = (
    UnreadFormat(("video_time", "dominant_expression"), f"this is FaceReader's state log. {EXPORT_LOG}"),
    UnreadFormat(("video_analysis_state_log",), f"this is FaceReader's state log. {EXPORT_LOG}"),
    UnreadFormat(("video_time", "neutral"), f"this FaceReader log has no action units. {EXPORT_LOG}"),
    UnreadFormat(("timestamp", "eventsource"), f"this iMotions export has no action units. {EXPORT_SENSORS}"),
    UnreadFormat(("frame", "success", "pose_tx"), f"this OpenFace file has no action units. {RERUN_OPENFACE}"),
    UnreadFormat(("frame", "success", "x_0"), f"this OpenFace file has no action units. {RERUN_OPENFACE}"),
    UnreadFormat(
        ("timecode", "blendshapecount"),
        f"these are Live Link Face's ARKit blendshapes, {BLENDSHAPES}",
        can_be_mapped=True,
    ),
    UnreadFormat(("mouthsmileleft",), MEDIAPIPE, can_be_mapped=True),
    UnreadFormat(("mouthsmile_l",), MEDIAPIPE, can_be_mapped=True),
    UnreadFormat(("mouth_smile_left",), MEDIAPIPE, can_be_mapped=True),
    UnreadFormat(
        ("admiration", "amusement"), f"these are Hume's expression measures. {TRACK_AGAIN}", can_be_mapped=True
    ),
)


def refuse_by_name(path: Path) -> None:
    """Refuse a file whose ending shows that it is no face track."""
    for ending, explanation in BY_NAME.items():
        if path.name.lower().endswith(ending):
            raise InputError(f"{path.name}: {explanation}")


def unread_format(keys: list[str]) -> UnreadFormat | None:
    """The known but unread format that has this header, if any."""
    return next((known for known in BY_HEADER if all(key in keys for key in known.keys)), None)


def not_recognised(path: Path, titles: list[str], known: UnreadFormat | None) -> InputError:
    """The error for a table without action units, with the settings to add if any could help."""
    if known and not known.can_be_mapped:
        return InputError(f"{path.name}: {known.explanation}")
    cause = known.explanation if known else "no column is named like an action unit, such as 'AU12' or 'AU12_r'."
    lines = ["[face.signals]", f'AU12 = "{_likeliest(titles, "smile|(?<![0-9])12(?![0-9])")}"']
    if not first_of((*SECONDS, *FRAMES), [column_key(title) for title in titles]):
        lines = [*time_lines(titles), *lines]
    return InputError(
        f"{path.name}: {cause} {headers_found(titles)} To use some of them as action units, say which in study.toml, "
        f"in the manner of:{indented(lines)}"
    )


def headers_found(titles: list[str]) -> str:
    """A sentence that lists a file's titles."""
    return f"The headers are {listing((title[:40] for title in titles), 30)}."


def time_lines(titles: list[str]) -> list[str]:
    """Lines for `study.toml` that name the likeliest time column."""
    return ["[face]", f'time = "{_likeliest(titles, "time|zeit|temps|sec|onset|時")}"', 'unit = "s"  # or "ms"']


def _likeliest(titles: list[str], pattern: str) -> str:
    matching = (title for title in titles if re.search(pattern, title, re.IGNORECASE))
    return re.sub(r'["\\]', " ", next(matching, "COLUMN"))
