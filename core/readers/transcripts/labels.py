"""Labels that say whether someone speaks, rather than what they say."""

import re
from collections.abc import Iterable
from dataclasses import replace

from convolens.core.readers.text import normalize_text
from convolens.core.signals.utterance import Utterance

SILENCE_REMARK = "[silence]"
SILENCE = re.compile(r"#|sil|sp|silent|silence|\[silence\]")
UNTRANSCRIBED = re.compile(r"sounding|speech|ipu_\d+")
# These could be words, so they are labels only where a speaker has nothing else.
ALSO_SILENCE = re.compile(r"s|false|pause|(non?|not)[ _-]?(speech|speaking)|listening|無音")
ALSO_UNTRANSCRIBED = re.compile(r"x|true|speak(s|ing)?|talk(s|ing)?|voiced?|turn|utterance|ipu|発話")
# Typed in place of an utterance. Someone who says the word gets a capital and a full stop.
PAUSE_LABEL = re.compile(r"sil|SIL|sp|silent|silence|SILENCE|pause|PAUSE")
NOISE = re.compile(r"laugh(s|ter|ing)?|noise|music|cough|breath")
IDENTIFIER = re.compile(r"(sound )?\d+|(?=[!-~]*$)\S*\d")  # `12`, `Sound 12`, `date01_003`
NUMBERED_SPEAKER = re.compile(r"(speaker|spk)[ _]?\d+")


def _is_label(text: str) -> bool:
    patterns = (SILENCE, UNTRANSCRIBED, ALSO_SILENCE, ALSO_UNTRANSCRIBED, NOISE, IDENTIFIER)
    return not text or any(pattern.fullmatch(text) for pattern in patterns)


def holds_words(texts: Iterable[str]) -> bool:
    """Whether any of the texts is more than a label such as `sil`, `speech` or `12`."""
    return not all(_is_label(normalize_text(text)) for text in set(texts))


def _as_text(label: str) -> str:
    label = normalize_text(label)
    if SILENCE.fullmatch(label) or ALSO_SILENCE.fullmatch(label):
        return SILENCE_REMARK
    return f"[{label}]" if NOISE.fullmatch(label) else ""


def labels_as_text(utterances: list[Utterance]) -> list[Utterance]:
    """For utterances that hold no words: no text for speech, and a remark for anything else."""
    is_off_or_on = {utterance.text for utterance in utterances} == {"0", "1"} and len(utterances) > 2
    return [
        replace(utterance, text=SILENCE_REMARK if is_off_or_on and utterance.text == "0" else _as_text(utterance.text))
        for utterance in utterances
    ]


def with_pauses_as_remarks(utterances: list[Utterance]) -> list[Utterance]:
    """For utterances with words, among which some only label a pause."""
    return [
        replace(utterance, text=SILENCE_REMARK) if PAUSE_LABEL.fullmatch(utterance.text) else utterance
        for utterance in utterances
    ]


def with_labels_as_speakers(utterances: list[Utterance]) -> list[Utterance]:
    """For utterances whose only text is the name of who speaks."""
    return [replace(utterance, speaker=utterance.text, text="") for utterance in utterances]


def labels_are_speakers(utterances: list[Utterance]) -> bool:
    """Whether the labels are a diariser's `SPEAKER_00`, or other ids that recur and so number no segments."""
    labels = {normalize_text(utterance.text) for utterance in utterances}
    if labels and all(map(NUMBERED_SPEAKER.fullmatch, labels)):
        return True
    return 1 < len(labels) <= len(utterances) / 2 and all(map(IDENTIFIER.fullmatch, labels))


def praat_label_as_text(label: str) -> str:
    """Praat and forced aligners put their labels among the words."""
    normalized = normalize_text(label)
    return _as_text(normalized) if SILENCE.fullmatch(normalized) or UNTRANSCRIBED.fullmatch(normalized) else label
