"""Whether two people's tracks are one recording."""

import numpy as np

from convolens.core.signals.face_track import ANGLES, FaceTrack

ROUNDING = 0.0051  # A copy may have been saved with two decimals.
FEWEST_CHANGES = 5
ALIKE = 0.9  # The share of frames, and of changes between frames, in which copies agree.


def are_copies(first: FaceTrack, second: FaceTrack) -> bool:
    """Whether the action units agree, and change together, in nearly all frames. Faces at rest agree by chance."""
    _, in_first, in_second = np.intersect1d(first.time.round(3), second.time.round(3), return_indices=True)
    if _agree(first.frames(in_first), second.frames(in_second)):
        return True
    is_retimed = len(first.time) == len(second.time) and len(in_first) < len(first.time)
    return is_retimed and _agree(first, second)


def _agree(first: FaceTrack, second: FaceTrack) -> bool:
    units = [signal for signal in first.signals if signal in second.signals and signal not in ANGLES]
    both = first.tracked & second.tracked
    first_values, second_values = (
        track.values[both][:, [track.signals.index(unit) for unit in units]] for track in (first, second)
    )
    equal = np.asarray(np.isclose(first_values, second_values, rtol=0, atol=ROUNDING, equal_nan=True).all(axis=1))
    changes = (np.abs(np.diff(first_values, axis=0)) > ROUNDING) | (np.abs(np.diff(second_values, axis=0)) > ROUNDING)
    changed_alike = (equal[1:] & equal[:-1])[changes.any(axis=1)]
    return len(changed_alike) >= FEWEST_CHANGES and bool(changed_alike.mean() >= ALIKE and equal.mean() >= ALIKE)
