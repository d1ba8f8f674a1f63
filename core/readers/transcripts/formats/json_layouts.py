"""Where each speech recogniser's JSON keeps its timed words or segments.

A layout turns a document into entries with `start`, `end`, `speaker` and `text`, and perhaps their own `words`.
"""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median
from typing import Any

Entry = dict[str, Any]


@dataclass(frozen=True)
class Entries:
    """A document's segments, or its single words."""

    items: list[Entry]
    are_words: bool = False


@dataclass(frozen=True)
class Layout:
    """`entries` gives None for a document of another layout."""

    name: str
    per_second: int
    entries: Callable[[Entry], Entries | None]


def objects_at(value: Any, *keys: str) -> list[Entry]:
    """The list of objects under these keys, or an empty one."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, list) and all(isinstance(item, dict) for item in value) else []


def _whisper_cpp(document: Entry) -> Entries | None:
    segments = objects_at(document, "transcription")
    if not segments or "offsets" not in segments[0]:
        return None
    items = [segment | {"start": segment["offsets"]["from"], "end": segment["offsets"]["to"]} for segment in segments]
    texts = [item["text"] for item in items]
    # `--max-len 1` gives a segment for each word.
    are_words = (
        len(texts) > 3
        and any(text.startswith(" ") for text in texts)
        and not any(" " in text.strip() for text in texts)
    )
    return Entries(items, are_words)


def _amazon_speakers(results: Entry) -> Callable[[Entry], Any]:
    """Older files name the speakers only in `speaker_labels`, by time."""
    segments = sorted(
        objects_at(results, "speaker_labels", "segments"), key=lambda segment: float(segment["start_time"])
    )
    starts = [float(segment["start_time"]) for segment in segments]
    by_start = {
        float(item["start_time"]): segment["speaker_label"]
        for segment in segments
        for item in objects_at(segment, "items")
    }

    def speaker_of(item: Entry) -> Any:
        if "speaker_label" in item or not segments:
            return item.get("speaker_label", item.get("channel_label"))
        start = float(item["start_time"])
        return by_start.get(start, segments[max(0, bisect_right(starts, start) - 1)]["speaker_label"])

    return speaker_of


def _amazon(document: Entry) -> Entries | None:
    results = document.get("results")
    channels = objects_at(results, "channel_labels", "channels")
    items = [item | {"channel_label": channel["channel_label"]} for channel in channels for item in channel["items"]]
    items = items or objects_at(results, "items")
    if not items or not isinstance(results, dict):
        return None
    speaker_of = _amazon_speakers(results)
    words: list[Entry] = []
    for item in items:
        text = item["alternatives"][0]["content"]
        if item.get("type") != "punctuation":
            words.append(
                {"start": item["start_time"], "end": item["end_time"], "speaker": speaker_of(item), "text": text}
            )
        elif words:
            words[-1]["text"] += text
    return Entries(words, are_words=True)


def _deepgram(document: Entry) -> Entries | None:
    """With several channels, each is a speaker; or `1-0` and `1-1`, where a channel has several."""
    channels = objects_at(document, "results", "channels")
    if not channels:
        utterances = objects_at(document, "results", "utterances")
        return Entries([entry | {"text": entry["transcript"]} for entry in utterances]) if utterances else None
    words = []
    for number, channel in enumerate(channels):
        heard = [word for best in objects_at(channel, "alternatives")[:1] for word in objects_at(best, "words")]
        has_one_speaker = len({word.get("speaker") for word in heard}) == 1
        for word in heard:
            speaker = word.get("speaker")
            if len(channels) > 1:
                speaker = number if has_one_speaker else f"{number}-{speaker}"
            words.append(word | {"speaker": speaker, "text": word.get("punctuated_word") or word["word"]})
    return Entries(words, are_words=True)


def _words_or_segments(words: list[Entry], segments: list[Entry]) -> Entries:
    """Both say the same. Words are timed better, unless only the segments know the speakers."""
    words_name_speakers = any(word.get("speaker") is not None for word in words)
    segments_name_speakers = any(segment.get("speaker") is not None for segment in segments)
    segments_have_words = any(segment.get("words") for segment in segments)
    if words and not segments_have_words and (words_name_speakers or not segments_name_speakers):
        return Entries(words, are_words=True)
    return Entries(segments)


def _has_whole_times(entry: Entry) -> bool:
    return type(entry.get("start")) is int and type(entry.get("end")) is int


def _assembly_ai(document: Entry) -> Entries | None:
    words, utterances = objects_at(document, "words"), objects_at(document, "utterances")
    items = words or utterances
    if not items or not all("text" in item and _has_whole_times(item) for item in items):
        return None
    in_milliseconds = words and median(word["end"] - word["start"] for word in words) >= 20
    if not in_milliseconds and not {"audio_url", "audio_duration", "acoustic_model"} & document.keys():
        return None
    for item in words + utterances:
        if item.get("speaker") is None:
            item["speaker"] = item.get("channel")
    return _words_or_segments(words, utterances)


def _whisper(document: Entry) -> Entries | None:
    """Also WhisperX, faster-whisper and OpenAI's service."""
    segments = objects_at(document, "segments")
    words = objects_at(document, "word_segments") or objects_at(document, "words")
    signs = {"words", "tokens", "avg_logprob"}
    if not any(signs & segment.keys() for segment in segments) and not any("word" in word for word in words):
        return None
    has_times = bool(words) or "start" in segments[0]
    return _words_or_segments(words, segments) if has_times else None


def _hugging_face(document: Entry) -> Entries | None:
    chunks = objects_at(document, "speakers") or objects_at(document, "chunks")
    if not chunks or not isinstance(chunks[0].get("timestamp"), list):
        return None
    items = [chunk | {"start": chunk["timestamp"][0], "end": chunk["timestamp"][1]} for chunk in chunks]
    return Entries(items, are_words=all(" " not in item["text"].strip() and item["text"][:1] == " " for item in items))


LAYOUTS = (
    Layout("whisper.cpp", 1000, _whisper_cpp),
    Layout("Amazon Transcribe", 1, _amazon),
    Layout("Deepgram", 1, _deepgram),
    Layout("AssemblyAI", 1000, _assembly_ai),
    Layout("Whisper", 1, _whisper),
    Layout("Hugging Face", 1, _hugging_face),
)
