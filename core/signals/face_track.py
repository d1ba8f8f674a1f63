"""One face over time, and the names of its signals."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from convolens.core.arrays import Array

HEAD_ANGLES = ("pose_Rx", "pose_Ry", "pose_Rz")
GAZE_ANGLES = ("gaze_angle_x", "gaze_angle_y")
ANGLES = (*HEAD_ANGLES, *GAZE_ANGLES)
ANGLE_NAMES = {  # The signal that a column key stands for. OpenFace's own names come last, so that they win.
    **dict(zip(("pitch", "yaw", "roll", "gaze_yaw", "gaze_pitch"), ANGLES, strict=True)),
    **{angle.lower(): angle for angle in ANGLES},
}


def action_unit(number: int | str) -> str:
    """A unit's name from its number: `AU04` for 4."""
    return f"AU{int(number):02d}"


def are_action_units(signals: list[str]) -> Array:
    """For each signal, whether it is an action unit and not an angle."""
    return np.array([signal not in ANGLES for signal in signals], bool)


def usual_step(time: Array) -> float:
    """The usual gap in a rising series of times."""
    return float(np.median(np.diff(time))) if len(time) > 1 else 0.0


@dataclass(frozen=True)
class FaceTrack:
    """A row of `values` per frame and a column per signal. Angles are radians. Failed frames are not `tracked`."""

    tracker: str
    time: Array
    signals: list[str]
    values: Array
    tracked: Array
    confidence: Array

    @cached_property
    def step(self) -> float:
        """The usual time between frames."""
        return usual_step(self.time)

    @property
    def mean_step(self) -> float:
        """The mean of the usual gaps, which undoes the rounding of timestamps."""
        gaps = np.diff(self.time)
        return float(gaps[gaps < 1.5 * self.step].mean()) if len(gaps) else 0.0

    @property
    def missing_after(self) -> Array:
        """For each frame but the last, how many frames are missing between it and the next."""
        steps = np.diff(self.time) / self.step
        return np.where(steps >= 1.5, np.round(steps) - 1, 0)

    @property
    def dropped(self) -> int:
        """How many frames are missing from the gaps between those that are there."""
        return int(self.missing_after.sum())

    @property
    def highest_unit(self) -> float:
        """The highest value of any action unit, and at least 0."""
        return float(np.nanmax(self.tracked_values()[:, are_action_units(self.signals)], initial=0))

    @property
    def lowest_unit(self) -> float:
        """The lowest value of any action unit, and at most 0."""
        return float(np.nanmin(self.tracked_values()[:, are_action_units(self.signals)], initial=0))

    @property
    def start(self) -> float:
        return float(self.time[0]) if len(self.time) else 0.0

    @property
    def end(self) -> float:
        return float(self.time[-1]) + self.step if len(self.time) else 0.0

    @property
    def found_seconds(self) -> float:
        """For how long the face was found."""
        if not len(self.time):
            return 0.0
        return float((self.end - self.time[0]) * self.tracked.sum() / (len(self.time) + self.dropped))

    def frames(self, keep: Array) -> "FaceTrack":
        """The frames that a mask or a list of positions picks."""
        return replace(
            self,
            time=self.time[keep],
            values=self.values[keep],
            tracked=self.tracked[keep],
            confidence=self.confidence[keep],
        )

    def window(self, start: float, duration: float) -> "FaceTrack":
        """The frames of one conversation, timed from its start."""
        time = np.round(self.time - start, 6)
        return replace(self, time=time).frames((time >= 0) & (time < duration))

    def signal(self, name: str) -> Array:
        """One signal in each frame. It is NaN in failed frames, and throughout if the tracker does not give it."""
        if name not in self.signals:
            return np.full(len(self.time), np.nan)
        return np.where(self.tracked, self.values[:, self.signals.index(name)], np.nan)

    def tracked_values(self) -> Array:
        """`values`, with NaN in failed frames."""
        return np.where(self.tracked[:, None], self.values, np.nan)
