"""From one person's part of a video to a face track."""

import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from convolens.core.arrays import Array
from convolens.core.errors import InputError
from convolens.core.execution import Memo
from convolens.core.media.openface import Program, track_with_openface
from convolens.core.media.pyfeat import track_with_pyfeat
from convolens.core.readers.crop import Crop
from convolens.core.readers.video import Clip
from convolens.core.study.recordings import Recording

OPENFACE = "openface"
PY_FEAT = "py-feat"
FRAMES_A_SECOND = {OPENFACE: 20, PY_FEAT: 1}  # Guesses for one core; neither has been timed with its real weights.


@dataclass(frozen=True)
class TrackFile:
    """A face track, as the text of a CSV file."""

    csv: str

    @classmethod
    def from_table(cls, table: pd.DataFrame) -> "TrackFile":
        """From a tracker's table, with ten significant digits."""
        return cls(table.to_csv(index=False, float_format="%.10g"))


def clips_to_track(recordings: list[Recording]) -> dict[Recording, Clip]:
    """The clip of each person who has a video and no face file."""
    clips = {}
    for row in recordings:
        if row.video and not row.face:
            start = row.offset("face")
            crop = Crop.parse(row.crop) if row.crop else None
            clips[row] = Clip(row.video, crop, max(start, 0), start + row.duration)
    return clips


def require_own_picture(row: Recording, people: list[Recording], clips: dict[Recording, Clip], tracker: str) -> None:
    """Refuse a clip that another of the conversation's `people` has too. Only py-feat tracks several faces."""
    is_shared = any(clips.get(other) == clips[row] for other in people if other is not row)
    can_pick_face = bool(row.face_id) and tracker == PY_FEAT
    if is_shared and not can_pick_face:
        raise InputError(
            f"{clips[row].path.name}: several people in '{row.conversation}' share this picture. Give each a 'crop', "
            "such as 'left' and 'right'."
        )


def count_frames(clip: Clip) -> float:
    """About how many frames a clip has. One is decoded, so that a wrong crop or start is refused before tracking."""
    clip.preview()
    end, frame_rate = clip.extent()
    return (end - clip.start) * frame_rate


def preview_png(clip: Clip) -> Array:
    """The bytes of a picture from the middle of the clip."""
    picture = io.BytesIO()
    Image.fromarray(clip.preview()).save(picture, "PNG")
    return np.frombuffer(picture.getvalue(), np.uint8)


def openface_track(openface: Program, scratch: str, clip: Clip) -> TrackFile:
    """The task that tracks with OpenFace. The folder `scratch` is text, since a `Path` stands for an input file."""
    return TrackFile.from_table(track_with_openface(openface, clip, Path(scratch)))


def pyfeat_track(cache: Memo, min_face_score: float, clip: Clip) -> TrackFile:
    """The task that tracks with py-feat."""
    return TrackFile.from_table(track_with_pyfeat(cache, clip, min_face_score))
