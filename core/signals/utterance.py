"""Who spoke when, and what they said."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import accumulate

NO_WORDS = "[no words]"  # The text of a row in which nothing was said. An empty text would mean speech.
UNKNOWN_SPEAKER = "?"  # The file says that it does not know, so the last speaker does not go on.
UNNAMED = ("", UNKNOWN_SPEAKER)


@dataclass(frozen=True, order=True)
class Utterance:
    """`speaker` is empty where the file names nobody, and `text` where it only says that someone spoke."""

    start: float
    end: float
    speaker: str = ""
    text: str = ""
    row: int | None = field(default=None, compare=False)  # In the file, where it has rows.

    @property
    def duration(self) -> float:
        return self.end - self.start


def total_seconds(utterances: Iterable[Utterance]) -> float:
    """The sum of the durations, in which an overlap counts twice."""
    return sum(utterance.duration for utterance in utterances)


def by_speaker(utterances: Iterable[Utterance]) -> dict[str, list[Utterance]]:
    """In the order in which the speakers first appear."""
    groups: dict[str, list[Utterance]] = {}
    for utterance in utterances:
        groups.setdefault(utterance.speaker, []).append(utterance)
    return groups


def not_overlapping(utterances: list[Utterance], others: list[Utterance]) -> list[Utterance]:
    """The utterances during which none of the others goes on."""
    ordered = sorted(others)
    starts = [other.start for other in ordered]
    latest_ends = [float("-inf"), *accumulate((other.end for other in ordered), max)]
    return [utterance for utterance in utterances if latest_ends[bisect_left(starts, utterance.end)] <= utterance.start]
