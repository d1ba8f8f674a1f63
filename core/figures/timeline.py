"""The words for a run's intervals: stretches of so many minutes, or equal parts of each conversation."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar

import pandas as pd

from convolens.core.errors import counted


def clock(seconds: float) -> str:
    """`6` for a whole minute, and `6:30` otherwise."""
    minutes, rest = divmod(round(seconds, 1), 60)
    if not rest:
        return f"{minutes:g}"
    width = 4 if rest % 1 else 2
    return f"{minutes:g}:{rest:0{width}g}"


class Timeline(ABC):
    """Names intervals by their index. A missing index stands for the whole conversation."""

    unit: ClassVar[str]  # The noun before a `span`.

    @staticmethod
    def from_settings(settings: dict) -> "Timeline":
        """From a run's stored settings. Those of older runs have no `parts`."""
        intervals = settings["intervals"]
        return Parts(intervals["parts"]) if intervals.get("parts") else Minutes(intervals["seconds"])

    @abstractmethod
    def span(self, index: int, count: int = 1) -> str:
        """`count` intervals from this one on, without the `unit`."""

    @abstractmethod
    def edge(self, index: int) -> str:
        """Where this interval starts, and the one before it ends."""

    @abstractmethod
    def description(self, count: int | None = None) -> str:
        """How the conversations were cut, into `count` intervals if that is known."""

    @property
    def units(self) -> str:
        return f"{self.unit}s"

    @property
    def axis(self) -> dict[str, str]:
        """A Plotly axis for `spans`."""
        return {"title": self.unit.capitalize(), "type": "category"}

    def spans(self, indices: Iterable[float]) -> list[str]:
        return ["whole" if pd.isna(index) else self.span(int(index)) for index in indices]

    def label(self, index: float | None, count: int = 1) -> str:
        """`minute 1-2`, `part 2 of 3`, or `whole conversation`."""
        if index is None or pd.isna(index):
            return "whole conversation"
        return f"{self.unit} {self.span(int(index), count)}"


@dataclass(frozen=True)
class Minutes(Timeline):
    """Intervals of `seconds` each."""

    seconds: float

    unit = "minute"

    def span(self, index: int, count: int = 1) -> str:
        return f"{self.edge(index)}-{self.edge(index + count)}"

    def edge(self, index: int) -> str:
        return clock(index * self.seconds)

    def description(self, count: int | None = None) -> str:
        length = f"{self.seconds:g} s"
        return length if count is None else f"{counted(count, 'interval')} of {length}"


@dataclass(frozen=True)
class Parts(Timeline):
    """Each conversation in so many equal `parts`."""

    parts: int

    unit = "part"

    def span(self, index: int, count: int = 1) -> str:
        numbers = f"{index + 1}" if count == 1 else f"{index + 1}-{index + count}"
        return f"{numbers} of {self.parts}"

    def edge(self, index: int) -> str:
        return {0: "start", self.parts: "end"}.get(index, f"{index}/{self.parts}")

    def description(self, count: int | None = None) -> str:
        return f"{counted(self.parts, 'equal part')} of each conversation"
