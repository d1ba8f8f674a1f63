"""With equal parts, a feature of simulated behaviour that never changes should not tell long from short."""

import numpy as np
import pandas as pd

from convolens.core.features.extraction import extract_features
from convolens.core.features.extractors.face import FaceStatistics
from convolens.core.features.extractors.gaze import GazeCoordination
from convolens.core.features.extractors.speech_rate import SpeechRate
from convolens.core.features.extractors.turn_taking import TurnTaking
from convolens.core.features.extractors.voice import VoiceFrames, frame_statistics, windowed_correlations
from convolens.core.features.extractors.word_classes import WordClasses
from convolens.core.features.intervals import Grid
from convolens.core.features.table import assemble
from convolens.core.signals import spans
from convolens.core.signals.conversation import Conversation, Person
from convolens.core.signals.descriptors import STATISTICS
from convolens.core.signals.face_track import FaceTrack
from convolens.core.signals.utterance import Utterance
from convolens.core.study.settings import Intervals

PHRASES = ["僕は猫が好きです。", "はい", "とても静かな町ですね", "でも今日は雨が降る"]
SIGNALS = ["AU12", "gaze_angle_x", "gaze_angle_y"]
EXTRACTORS = [FaceStatistics(), GazeCoordination(), TurnTaking(), SpeechRate("ja"), WordClasses("ja")]


def person(name, seconds, random):
    time = np.arange(0, seconds, 0.25)
    values = random.normal(0, 0.1, (len(time), len(SIGNALS)))
    face = FaceTrack("OpenFace", time, SIGNALS, values, np.ones(len(time), bool), np.ones(len(time)))
    bounds = np.cumsum(random.uniform(0.3, 3, 2 * seconds))
    times = [(start, end) for start, end in bounds.reshape(-1, 2) if end < seconds]
    utterances = [Utterance(start, end, text=str(random.choice(PHRASES))) for start, end in times]
    speech = spans.merged(times)
    return Person(name, face, speech, utterances, None, speech, seconds, seconds)


def features_of(seconds, random):
    """Each feature's mean over the three parts."""
    grid = Grid.from_settings(Intervals(parts=3), seconds)
    conversation = Conversation("c", [person(name, seconds, random) for name in "ab"])
    table = assemble([extract_features(EXTRACTORS, conversation, grid)], grid.count).over_conversation()
    table = table.select(table.columns["side"] != "partner")
    time = np.arange(0, seconds, 0.1)
    first, second = (VoiceFrames(time, random.normal(size=(len(time), 1))) for _ in range(2))
    voice = frame_statistics(first, ["F0"], STATISTICS, grid) | windowed_correlations(first, second, ["F0"], grid)
    means = dict(zip(table.columns["name"], table.values[0], strict=True))
    return means | {name: values.mean() for name, values in voice.items()}


def test_only_extremes_and_differences_depend_on_the_length():
    random = np.random.default_rng(0)
    short, long = (pd.DataFrame([features_of(seconds, random) for _ in range(20)]) for seconds in (180, 720))
    t_values = (long.mean() - short.mean()) / np.sqrt(short.sem() ** 2 + long.sem() ** 2)
    dependent = t_values[t_values.abs() > 4]
    assert {"turn_rate", "backchannel_rate", "pause_rate", "interruption_rate"} <= set(t_values.dropna().index)
    assert {name for name in dependent.index if not name.endswith("_difference")} == {"F0_min", "F0_max"}
    assert (dependent.filter(like="_difference") < 0).all() and "noun_difference" in dependent
