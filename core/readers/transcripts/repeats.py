"""Rows that say again what another row says."""

import re
from itertools import pairwise

from convolens.core.readers.text import normalize_text
from convolens.core.readers.transcripts.tags import spoken
from convolens.core.readers.transcripts.transcript import Transcript, TranscriptFile, report_left_out
from convolens.core.signals.utterance import UNNAMED, Utterance, by_speaker, not_overlapping

SLACK = 0.05  # By which a word's times may pass those of its segment, in seconds.
PIECE = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+")  # Japanese has no spaces, so each character is compared.


def _pieces(utterance: Utterance) -> set[str]:
    return set(PIECE.findall(normalize_text(utterance.text)))


def _outer_first(utterance: Utterance) -> tuple[float, float, int]:
    """A sentence comes before its first word, even if that starts a moment earlier."""
    head_start = SLACK if len(_pieces(utterance)) > 1 else 0
    return utterance.start - head_start, -utterance.end, -len(utterance.text)


def _nested(utterances: list[Utterance]) -> tuple[list[Utterance], list[Utterance]]:
    """One speaker's utterances that lie within another of theirs: those that repeat its words, and the rest."""
    repeating: list[Utterance] = []
    different: list[Utterance] = []
    outer: Utterance | None = None
    outer_pieces: set[str] | None = None
    for utterance in sorted(utterances, key=_outer_first):
        if outer is None or utterance.end > outer.end + SLACK or utterance.start + utterance.duration / 2 > outer.end:
            outer = utterance
            outer_pieces = None
            continue
        outer_pieces = outer_pieces or _pieces(outer)
        if _pieces(utterance) <= outer_pieces:
            repeating.append(utterance)
        else:
            different.append(utterance)
    return repeating, different


def _retimed_copies(utterances: list[Utterance]) -> list[Utterance]:
    """One speaker's utterances that have the words of the one before, and mostly its time."""
    return [
        later
        for earlier, later in pairwise(sorted(utterances))
        if earlier.end - later.start > max(earlier.duration, later.duration) / 2
        and PIECE.findall(normalize_text(earlier.text)) == PIECE.findall(normalize_text(later.text))
    ]


def _require_one_clock(file: TranscriptFile, utterances: list[Utterance]) -> None:
    """One speaker's utterances, in the file's order. Parts that each count from 0 would be laid over one another."""
    steps = (earlier.start - later.start for earlier, later in pairwise(utterances))
    longest_step_back, position = max(((step, position) for position, step in enumerate(steps, 1)), default=(0, 0))
    if longest_step_back <= 0:
        return
    before, after = utterances[:position], utterances[position:]
    overlapping = len(after) - len(not_overlapping(after, before))
    if overlapping >= max(3, min(len(before), len(after)) / 4):
        raise file.error(
            f"the times go back from '{before[-1].start:g}' to '{after[0].start:g}' s, and one speaker then says two "
            "things at once. If the file has several parts, count all times from the start of the recording. If it "
            "has several conversations or versions, save each as a file of its own.",
            after[0].row,
        )


def without_repeats(file: TranscriptFile, transcript: Transcript) -> list[Utterance]:
    """Without duplicated rows, and rows of words beside the row of their sentence."""
    distinct: dict[Utterance, Utterance] = {}
    duplicates = []
    for utterance in transcript.utterances:
        first_occurrence = distinct.setdefault(utterance, utterance)
        if first_occurrence is not utterance:
            duplicates.append(utterance)
    report_left_out(transcript.report, duplicates, "it is a duplicate")
    layered: set[Utterance] = set()
    names_nobody = not any(utterance.speaker for utterance in distinct)
    for speaker, speech in by_speaker(utterance for utterance in distinct if spoken(utterance.text)).items():
        repeating, different = _nested(speech)
        layered.update(repeating)
        is_one_person = speaker not in UNNAMED and speaker not in transcript.ignored
        if is_one_person and len(different) >= max(2, len(speech) / 3):
            raise file.error(
                f"many utterances of '{speaker}' lie within others of theirs, as phones, codes or translations would. "
                "Keep one row for each stretch of speech, or give each layer a speaker's name of its own.",
                different[0].row,
            )
        speech = [utterance for utterance in speech if utterance not in layered]
        layered.update(_retimed_copies(speech))
        if is_one_person or names_nobody:
            _require_one_clock(file, [utterance for utterance in speech if utterance not in layered])
    report_left_out(transcript.report, sorted(layered), "it repeats words of the utterance around it")
    return [utterance for utterance in distinct if utterance not in layered]
