"""The `[face]` section of `study.toml`."""

import re
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, field_validator

from convolens.core.readers.text import column_key
from convolens.core.readers.time_units import unit_named
from convolens.core.section import AnyCase, Section
from convolens.core.signals.face_track import ANGLE_NAMES, action_unit

TimeUnit = Literal["s", "ms", "us"]
AngleUnit = Literal["radians", "degrees"]


def _time_unit(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    return unit_named(column_key(value)) or value


class FaceFileSettings(Section):
    """What the columns of a face file mean. A column that is None is looked for, and one that is "" is not used."""

    time: str | None = None
    unit: Annotated[TimeUnit, BeforeValidator(_time_unit)] | None = None
    from_first_frame: bool = False
    frame: str | None = None
    frame_rate: float | None = Field(None, gt=0, le=1000)
    face_id: str | None = None
    success: str | None = None
    confidence: str | None = None
    signals: dict[str, str] = {}
    scale: tuple[float, float] | None = None
    angle_unit: Annotated[AngleUnit, AnyCase] | None = None

    @field_validator("signals")
    @classmethod
    def _name_signals(cls, signals: dict[str, str]) -> dict[str, str]:
        return {_signal_name(name): title for name, title in signals.items()}

    @field_validator("scale")
    @classmethod
    def _require_rising_scale(cls, scale: tuple[float, float] | None) -> tuple[float, float] | None:
        if scale and scale[0] >= scale[1]:
            raise ValueError("should be the lowest and then the highest value, such as [0, 100]")
        return scale


class Face(FaceFileSettings):
    """All of `[face]`: also which frames and faces count."""

    min_confidence: float = Field(0, ge=0, le=1)
    follow: Annotated[Literal["place", "id"], AnyCase] = "place"
    correlate_failed_frames: bool = False

    def for_parsing(self, frame_rate: float | None = None) -> FaceFileSettings:
        """Only what parsing depends on, so that no other change repeats it. `frame_rate` is one recording's own."""
        values = {name: getattr(self, name) for name in FaceFileSettings.model_fields}
        values["frame_rate"] = frame_rate or self.frame_rate
        return FaceFileSettings.model_construct(**values)


def _signal_name(name: str) -> str:
    key = column_key(name)
    if match := re.fullmatch(r"au_?(\d{1,2})", key):
        return action_unit(match[1])
    if key not in ANGLE_NAMES:
        raise ValueError(
            f"'{name}' is no signal. On the left, write an action unit such as AU12, or pitch, yaw, roll, gaze_yaw "
            "or gaze_pitch. On the right, write its column"
        )
    return ANGLE_NAMES[key]
