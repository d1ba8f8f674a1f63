"""The transcripts of one conversation."""

from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

from convolens.core.errors import InputError, Problems
from convolens.core.execution import Memo
from convolens.core.media.sources.common import LATEST_START, FileSettings, outside
from convolens.core.media.sources.media_offsets import with_media_offsets
from convolens.core.readers.report import FileReport
from convolens.core.readers.text import normalize_text
from convolens.core.readers.transcripts import Transcript, read_transcript
from convolens.core.readers.transcripts.speakers import Claim, SpeakerMatcher
from convolens.core.readers.transcripts.tags import is_speech, split_words, spoken
from convolens.core.readers.transcripts.transcript import report_left_out
from convolens.core.signals.utterance import Utterance, total_seconds
from convolens.core.study.recordings import Recording

SAME_WORDS = 0.8  # The share of sentences at which two transcripts are of one voice.


@dataclass(frozen=True)
class PersonTranscript:
    """Timed from the conversation's start. `others` is everybody else's speech in the file, which ends at `end`."""

    own: list[Utterance]
    others: list[Utterance]
    end: float


@dataclass(frozen=True)
class TranscriptFiles:
    """A transcript per person, and a report per file."""

    transcripts: list[PersonTranscript | None]
    reports: dict[Path, FileReport]


def _within_conversation(row: Recording, speech: list[Utterance]) -> list[Utterance]:
    """Timed from its start. An utterance that is cut short keeps its time but not its words."""
    offset = row.offset("transcript")
    duration = row.duration
    within = []
    for utterance in speech:
        start = round(utterance.start - offset, 6)
        end = round(utterance.end - offset, 6)
        if end > 0 and start < duration:
            text = utterance.text if start >= 0 and end <= duration else ""
            within.append(Utterance(max(start, 0), min(end, duration), utterance.speaker, text, utterance.row))
    return within


def _require_own_name(path: Path, transcript: Transcript, row: Recording, people: list[Recording]) -> None:
    """A file to oneself needs no name, but one that bears the partner's has been mixed up."""
    if row.speaker or len(transcript.speakers) != 1:
        return
    [speaker] = transcript.speakers
    partners = {normalize_text(other.participant) for other in people if other.participant != row.participant}
    if normalize_text(speaker) in partners and len(speaker) > 2:  # Diarisers call anyone `A` or `1`.
        raise InputError(
            f"{path.name}: it is given as the transcript of '{row.participant}', but its only speaker is '{speaker}'. "
            "Correct the 'transcript' column of the recordings table, or put that name in its 'speaker' column."
        )


def _require_timely_start(path: Path, first: float, row: Recording) -> None:
    """Times of day, and an editor's timecodes that start at 01:00:00, do not count from the recording's start."""
    if row.transcript_start is None and first - row.offset("transcript") >= LATEST_START:
        raise InputError(
            f"{path.name}: its first utterance is at '{first:g}' s, over an hour into the conversation. Put the time "
            "at which the conversation starts in this file as 'transcript_start' in the recordings table."
        )


def _read_file(
    cache: Memo, path: Path, settings: FileSettings, people: list[Recording]
) -> tuple[dict[str, PersonTranscript], FileReport]:
    """The transcript of each participant who has this file."""
    transcript = cache.call(
        read_transcript, path, settings.transcripts, settings.encodings, settings.transcript_readers
    )
    rows = with_media_offsets(path, transcript, [row for row in people if row.transcript == path])
    if len(rows) == 1:
        _require_own_name(path, transcript, rows[0], people)
    claims = [Claim(row.participant, row.speaker) for row in rows]
    assignment = SpeakerMatcher(path, transcript, claims, settings.transcripts).assign()
    report = transcript.report

    claimed = sorted(utterance for said in assignment.by_participant.values() for utterance in said)
    everything = claimed + assignment.bystanders
    speech = {utterance for utterance in everything if is_speech(utterance.text, settings.speech.with_laughter)}
    report_left_out(report, [utterance for utterance in claimed if utterance not in speech], "it is not speech")
    first = min(utterance.start for utterance in everything)
    last = max(transcript.end, *(utterance.end for utterance in everything))

    transcripts = {}
    for row in rows:
        if not _within_conversation(row, everything):
            raise outside(path, first, last, row, "transcript")
        _require_timely_start(path, first, row)
        persons_speech = [utterance for utterance in assignment.by_participant[row.participant] if utterance in speech]
        within = _within_conversation(row, persons_speech)
        if (seconds_outside := total_seconds(persons_speech) - total_seconds(within)) > 0.001:
            report.leave_out("stretch", [row.participant], "this speech lies outside the conversation", seconds_outside)
        others = _within_conversation(row, sorted(speech.difference(persons_speech)))
        end = min(last - row.offset("transcript"), row.duration)
        transcripts[row.participant] = PersonTranscript(within, others, end)
    return transcripts, report


def _sentences(utterances: list[Utterance]) -> set[tuple[str, int]]:
    """Each utterance of several words, with the second in which it starts."""
    said = ((normalize_text(spoken(utterance.text)), int(utterance.start)) for utterance in utterances)
    return {(text, second) for text, second in said if len(split_words(text)) > 2}


def _without_names(utterances: list[Utterance]) -> list[tuple[float, float, str]]:
    return [(utterance.start, utterance.end, utterance.text) for utterance in utterances]


def _are_one_voice(first: list[Utterance], second: list[Utterance]) -> bool:
    """Whether two people say the same at the same times, as when a file was copied or a mix transcribed twice."""
    if first and _without_names(first) == _without_names(second):
        return True
    sentences, other_sentences = _sentences(first), _sentences(second)
    shared = sum(any((text, time + lag) in other_sentences for lag in (-1, 0, 1)) for text, time in sentences)
    return shared >= max(2, SAME_WORDS * min(len(sentences), len(other_sentences)))


def _require_own_voices(people: list[Recording], transcripts: dict[str, PersonTranscript]) -> None:
    with_file = [(row.participant, row.transcript) for row in people if row.transcript]
    for (participant, path), (partner, partners_path) in combinations(with_file, 2):
        if path != partners_path and _are_one_voice(transcripts[participant].own, transcripts[partner].own):
            raise InputError(
                f"{path.name}: '{participant}' says the same at the same times as '{partner}' does in "
                f"'{partners_path.name}'. Give each a transcript of their own voice, or both one that names the "
                "speakers, and check the 'speaker' column of the recordings table."
            )


def read_transcripts(cache: Memo, settings: FileSettings, people: list[Recording]) -> TranscriptFiles:
    """Each person's speech in one conversation. The problems of all its files are raised together."""
    problems = Problems()
    transcripts: dict[str, PersonTranscript] = {}
    reports: dict[Path, FileReport] = {}
    for path in dict.fromkeys(row.transcript for row in people if row.transcript):
        with problems.collect():
            in_file, reports[path] = _read_file(cache, path, settings, people)
            transcripts |= in_file
    problems.raise_errors()
    _require_own_voices(people, transcripts)
    return TranscriptFiles([transcripts.get(row.participant) for row in people], reports)
