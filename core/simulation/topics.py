"""Simulated topics that differ in one known way, and simulated raters.

Every topic draws its episodes from the same distributions of number, length and height, and its speech from the same
share. Only their placement differs, unless the resting level is what is planted.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from convolens.core.arrays import Array
from convolens.core.signals.utterance import Utterance
from convolens.core.simulation import faces, layouts, talk

UNITS = ["AU04", "AU06", "AU12"]
TOPICS = ("small talk", "dilemma", "planning")
EVENNESS = (20.0, 0.12, 1.0)  # Of the gaps between episodes: evenly spread, in bursts, at random.
EPISODES_A_MINUTE = 4
SHORTEST_GAP = 0.6  # Seconds.
LEVEL_SHIFT = 0.6  # Between the resting levels of two topics, where that is planted.
RATERS = 19
RATER_ACCURACY = 0.8


def _place(lengths: Array, seconds: float, evenness: float, random: np.random.Generator) -> Array:
    """Start times that keep the episodes apart."""
    spare_time = seconds - (lengths + SHORTEST_GAP).sum()
    gaps = random.dirichlet(np.full(len(lengths) + 1, evenness)) * spare_time
    ends = np.cumsum(gaps[:-1] + lengths + SHORTEST_GAP)
    return ends - lengths


def _place_crowded(
    lengths: Array, seconds: float, evenness: float, crowd: tuple[float, float], random: np.random.Generator
) -> Array:
    """Start times of which three quarters fall in the stretch `crowd`."""
    crowd_start, crowd_end = crowd
    width = crowd_end - crowd_start
    crowded = len(lengths) * 3 // 4
    outside = _place(lengths[crowded:], seconds - width, evenness, random)
    outside[outside > crowd_start] += width
    inside = crowd_start + _place(lengths[:crowded], width, evenness, random)
    return np.concatenate([inside, outside])


def episodes(
    seconds: float, rate: float, evenness: float, random: np.random.Generator, crowd: tuple[float, float] | None = None
) -> Array:
    """One action unit's episodes, frame by frame. With `crowd`, three quarters of them fall in that stretch of time."""
    lengths = random.uniform(1.5, 3.5, round(EPISODES_A_MINUTE * seconds / 60))
    if crowd is None:
        starts = _place(lengths, seconds, evenness, random)
    else:
        starts = _place_crowded(lengths, seconds, evenness, crowd, random)
    series = np.zeros(round(seconds * rate))
    for start, length in zip(starts, lengths, strict=True):
        episode = series[round(start * rate) : round((start + length) * rate)]
        height = random.uniform(1.5, 3.0)
        episode[:] = height * np.hanning(len(episode) + 2)[1:-1] ** 0.5
    return series


def write_ratings(folder: Path, recordings: pd.DataFrame, random: np.random.Generator) -> None:
    """Three or four raters guess each conversation's topic. When they are right, they are surer and quicker."""
    topics = recordings.groupby("conversation")["topic"].first()
    rows = []
    for conversation, topic in topics.items():
        other_topics = sorted(set(topics) - {topic})
        for rater in random.choice(RATERS, random.integers(3, 5), replace=False):
            is_correct = random.random() < RATER_ACCURACY
            sureness = random.normal(1.1 if is_correct else 0.0, 1)
            guess = topic if is_correct else random.choice(other_topics)
            confidence = int(np.clip(round(3.6 + sureness), 1, 6))
            decision_time = round(25 * np.exp(random.normal(-0.4 * sureness, 0.4)))
            rows.append((f"simulated-{rater + 1:02d}", conversation, guess, confidence, decision_time))
    ratings = pd.DataFrame(rows, columns=["rater", "conversation", "guess", "confidence", "decision_time"])
    ratings.to_csv(folder / "ratings.csv", index=False)


@dataclass(frozen=True)
class TopicCorpus:
    """Separate circles of people with one topic each.

    Attributes
    ----------
    circles, size, topics
        The number of circles, of people in each, and of topics.
    minutes
        The length of each topic's conversations.
    planted
        In what the topics differ.
    stretch
        Where "stretch" is planted, the second topic crowds its AU12 episodes between these shares of the conversation.
    """

    circles: int = 28
    size: int = 3
    topics: int = 2
    minutes: Sequence[float] = (15, 15, 15)
    planted: Literal["placement", "speech_timing", "stretch", "level", "nothing"] = "placement"
    stretch: tuple[float, float] = (0.6, 0.8)
    frame_rate: float = 25
    seed: int = 0

    def write(self, folder: Path) -> Iterator[str]:
        """Write the study, yielding each conversation when it is done. The recordings table comes last."""
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "study.toml").write_text('ratings = "ratings.csv"\n\n[simulation]\n', "utf-8")
        random = np.random.default_rng(self.seed)
        rows = layouts.circles(self.circles, self.size)[["conversation", "participant"]]
        topic_of_row = np.repeat(random.permutation(self.circles) % self.topics, self.size)
        rows = rows.assign(
            topic=np.array(TOPICS)[topic_of_row],
            face=rows["participant"] + ".csv",
            transcript=rows["conversation"] + ".txt",
        )
        for conversation, people in rows.groupby("conversation"):
            topic = topic_of_row[people.index[0]]
            speech = self._speech(people["participant"].tolist(), topic, random)
            talk.write_elan_export(folder / f"{conversation}.txt", speech)
            for name in people["face"]:
                values = np.column_stack([self.unit(unit, topic, 60 * self.minutes[topic], random) for unit in UNITS])
                tracked = faces.tracked_frames(len(values), self.frame_rate, random)
                faces.write_openface(folder / name, values, tracked, self.frame_rate, UNITS)
            yield conversation
        write_ratings(folder, rows, random)
        rows.to_csv(folder / "recordings.csv", index=False)

    def unit(self, unit: str, topic: int, seconds: float, random: np.random.Generator) -> Array:
        """One person's intensities of one action unit: episodes on a wandering resting level."""
        crowd = None
        if self.planted == "stretch" and topic == 1 and unit == "AU12":
            crowd = (self.stretch[0] * seconds, self.stretch[1] * seconds)
        evenness = {"placement": EVENNESS[topic], "stretch": EVENNESS[0]}.get(self.planted, 1.0)
        series = episodes(seconds, self.frame_rate, evenness, random, crowd)
        resting_level = random.uniform(0.1, 0.5)
        if self.planted == "level":
            resting_level += LEVEL_SHIFT * topic
        drift = 0.12 * faces.wander(len(series), 1, self.frame_rate / 2, random)[:, 0]
        expressiveness = random.lognormal(0, 0.2)
        return (expressiveness * series + (resting_level + drift)).clip(0, 5).round(2)

    def _speech(self, people: list[str], topic: int, random: np.random.Generator) -> list[Utterance]:
        """Each person speaks equally much. Where speech timing is planted, the second topic has longer turns."""
        mean_turn = 25.0 if self.planted == "speech_timing" and topic == 1 else 4.0
        seconds = 60 * self.minutes[topic]
        utterances = []
        time = 0.0
        while time < seconds:
            for person in random.permutation(people):
                length = mean_turn * random.uniform(0.4, 1.6)
                if time < seconds - 0.1:
                    utterances.append(Utterance(time, min(time + length, seconds), str(person)))
                time += length * 1.4
        return utterances
