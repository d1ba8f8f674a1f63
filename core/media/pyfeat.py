"""Tracking with py-feat's RetinaFace detector and its ME-GraphAU head."""

import functools
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from typing import Any

import numpy as np
import pandas as pd

from convolens.core.arrays import Array
from convolens.core.errors import InputError
from convolens.core.execution import Memo
from convolens.core.pretrained import device, hub
from convolens.core.readers.video import Clip

BATCH_FRAMES = 4
PIECE_SECONDS = 20.0  # The work is saved after this much video.
KEPT_COLUMN = re.compile(r"FaceRect\w+|FaceScore|AU\d+|Pitch|Roll|Yaw|gaze_(pitch|yaw)")


def _load_detector(min_face_score: float) -> Any:
    import torch
    from feat import Detectorv2

    with torch.no_grad():  # py-feat turns gradients off for the whole thread, and this puts them back after.
        detector = Detectorv2(device=device(), face_detection_threshold=min_face_score, identity_model=None)
    detector.face_detector.detection_threshold = min_face_score  # RetinaFace has a threshold of its own.
    return detector


@functools.cache
def _detector(min_face_score: float) -> Any:
    """py-feat fetches its own weights, so it is first made to do without the network."""
    with suppress(Exception), hub.offline():
        return _load_detector(min_face_score)
    try:
        return _load_detector(min_face_score)
    except Exception as error:  # Its imports and downloads share no base class.
        raise InputError(
            f"py-feat could not be loaded ({hub.cause_of(error)}). It needs a matching torchvision and FFmpeg's "
            "libraries, and downloads its weights from huggingface.co on first use."
        ) from None


@dataclass(frozen=True)
class TrackPiece:
    """The columns of py-feat's table, by title, for a piece of a clip."""

    columns: dict[str, Array]


def track_with_pyfeat(cache: Memo, clip: Clip, min_face_score: float) -> pd.DataFrame:
    """Track a clip piece by piece, so that a run that is stopped loses little.

    Parameters
    ----------
    cache
        Keeps each finished piece.
    clip
        One person's part of a video.
    min_face_score
        How sure the detector must be of a face, from 0 to 1.

    Returns
    -------
    pandas.DataFrame
        A row per face and frame, or a row without values where no face was found.
    """
    edges = [*np.arange(clip.start, clip.extent().end, PIECE_SECONDS).tolist(), clip.end]
    pieces = [
        cache.call(_track_piece, replace(clip, start=start, end=end), min_face_score) for start, end in pairwise(edges)
    ]
    table = pd.concat(pd.DataFrame(piece.columns) for piece in pieces)
    _, frame_numbers = np.unique(table["timestamp"], return_inverse=True)
    table.insert(0, "frame", frame_numbers)
    return table


def _track_piece(clip: Clip, min_face_score: float) -> TrackPiece:
    """Only a few frames are held at a time."""
    frames = clip.frames()
    batches = []
    while batch := list(islice(frames, BATCH_FRAMES)):
        batches.append(_track_batch(batch, min_face_score))
    if not batches:
        return TrackPiece({})
    titles = batches[0].columns
    return TrackPiece({title: np.concatenate([batch.columns[title] for batch in batches]) for title in titles})


def _track_batch(frames: list[tuple[float, Array]], min_face_score: float) -> TrackPiece:
    import torch

    times = np.array([time for time, _ in frames])
    pictures = np.stack([picture for _, picture in frames])
    channels_first = torch.from_numpy(pictures).permute(0, 3, 1, 2)
    with torch.no_grad():
        detector = _detector(min_face_score)
        faces = detector.detect(channels_first, data_type="tensor", batch_size=BATCH_FRAMES, progress_bar=False)

    has_no_face = np.isnan(np.asarray(faces["FaceRectX"], float))
    columns = {"timestamp": times[np.asarray(faces["frame"], int)]}
    for title in filter(KEPT_COLUMN.fullmatch, faces):
        columns[title] = np.where(has_no_face, np.nan, np.asarray(faces[title], float))
    return TrackPiece(columns)
