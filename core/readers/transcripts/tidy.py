"""What is done to the utterances of every format, once they are read."""

import re
import unicodedata
from dataclasses import replace
from itertools import pairwise
from statistics import median

from convolens.core import limits
from convolens.core.readers.text import normalize_text
from convolens.core.readers.transcripts.brackets import open_brackets
from convolens.core.readers.transcripts.labels import (
    holds_words,
    labels_are_speakers,
    labels_as_text,
    with_labels_as_speakers,
    with_pauses_as_remarks,
)
from convolens.core.readers.transcripts.names import is_ignored
from convolens.core.readers.transcripts.repeats import without_repeats
from convolens.core.readers.transcripts.settings import Transcripts, lines_to_add
from convolens.core.readers.transcripts.tags import spoken
from convolens.core.readers.transcripts.transcript import Transcript, TranscriptFile, report_left_out
from convolens.core.signals.utterance import NO_WORDS, UNKNOWN_SPEAKER, UNNAMED, Utterance, by_speaker

UNKNOWN_NAME = re.compile(r"(speaker ?)?\?+|unknown( speaker)?|unidentified speaker|[-–—]+")
DITTO = re.compile(r"[\"〃″”]+|''|同上")
LONGEST_NAME = 200
LONGEST_USUAL_UTTERANCE = 300  # Seconds.


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).replace("\0", " ").encode(errors="replace").decode().split())


def _checked(file: TranscriptFile, utterances: list[Utterance], negative_times: bool) -> list[Utterance]:
    earliest = -limits.SECONDS if negative_times else 0
    checked = []
    for utterance in utterances:
        start, end = round(utterance.start, 9), round(utterance.end, 9)
        if not earliest <= start <= end <= limits.SECONDS:
            raise file.error(
                f"an utterance runs from '{start:g}' to '{end:g}' s. Times should rise, and be counted "
                f"from the start of the recording, up to {limits.SECONDS // 3600} hours.",
                utterance.row,
            )
        checked.append(Utterance(start, end, _plain(utterance.speaker), _plain(utterance.text), utterance.row))
    return checked


def _person(name: str, settings: Transcripts, first_spellings: dict[str, str]) -> str:
    """Who a speaker cell names, by `speaker_pattern` and `same_speaker`."""
    if settings.speaker_pattern and (match := re.search(settings.speaker_pattern, name[:LONGEST_NAME])):
        name = (match[match.re.groups] or "").strip() or name
    if DITTO.fullmatch(name):
        name = UNKNOWN_SPEAKER
    normalized = normalize_text(name)
    if normalized in first_spellings:
        return first_spellings[normalized]
    return UNKNOWN_SPEAKER if UNKNOWN_NAME.fullmatch(normalized) else name


def _name_people(transcript: Transcript, settings: Transcripts) -> None:
    first_spellings = {normalize_text(spelling): group[0] for group in settings.same_speaker for spelling in group}
    names = dict.fromkeys(utterance.speaker for utterance in transcript.utterances if utterance.speaker)
    people = {name: _person(name, settings, first_spellings) for name in names}
    for name, person in people.items():
        if person not in (name, UNKNOWN_SPEAKER):
            transcript.aliases.setdefault(person, []).extend([name, *transcript.aliases.get(name, ())])
    if any(person != name for name, person in people.items()):
        transcript.utterances = [
            replace(utterance, speaker=people.get(utterance.speaker, "")) for utterance in transcript.utterances
        ]
    transcript.ignored = sorted({person for person in people.values() if is_ignored(settings, person)})


def _names_once_per_turn(utterances: list[Utterance]) -> bool:
    """Otherwise the file names the speaker of each row, and a row without a name is nobody's."""
    if all(utterance.speaker for utterance in utterances):
        return False
    speakers = [utterance.speaker for utterance in utterances if spoken(utterance.text) or not utterance.text]
    named_again = sum(earlier == later for earlier, later in pairwise(filter(None, speakers)))
    return speakers.count("") > max(named_again, len(speakers) / 10)


def _continue_turns(transcript: Transcript, settings: Transcripts) -> None:
    if settings.unnamed == "previous":
        unnamed = set(UNNAMED)
    elif not settings.unnamed and transcript.conventions.names_once_per_turn:
        unnamed = {""} if _names_once_per_turn(transcript.utterances) else set()
    else:
        return
    last_speaker = ""
    count = 0
    for position, utterance in enumerate(transcript.utterances):
        if utterance.speaker not in unnamed:
            last_speaker = utterance.speaker
        elif last_speaker:
            transcript.utterances[position] = replace(utterance, speaker=last_speaker)
            count += 1
    if count:
        transcript.report.use("utterance", f"{count} without a name", "the last speaker going on")


def _empty_text_is_speech(file: TranscriptFile, transcript: Transcript, speakers_rows: list[Utterance]) -> bool:
    """For one speaker, in a format that leaves it open."""
    empty = [utterance for utterance in speakers_rows if not utterance.text]
    if not empty or not any(spoken(utterance.text) for utterance in speakers_rows):
        return True
    if file.settings.empty_text:
        return file.settings.empty_text == "speech"
    if transcript.conventions.empty_text == "usually speech":
        return True
    if len(empty) >= max(5, len(speakers_rows) / 5) and speakers_rows[0].speaker not in transcript.ignored:
        raise file.error(
            "this row and many others have no text. They could be silence, or speech that is not transcribed. "
            "Say which in study.toml:" + lines_to_add('empty_text = "silence"  # or "speech"'),
            empty[0].row,
        )
    return False


def _settle_texts(file: TranscriptFile, transcript: Transcript) -> None:
    """Afterwards an empty text means speech without words, and no label passes for a word."""
    convention = transcript.conventions.empty_text
    has_text = any(utterance.text for utterance in transcript.utterances)
    settled = []
    for speakers_rows in by_speaker(transcript.utterances).values():
        if convention in ("speech", "silence"):
            empty_is_speech = convention == "speech" or not has_text
        else:
            empty_is_speech = _empty_text_is_speech(file, transcript, speakers_rows)
        silent = [] if empty_is_speech else [replace(row, text=NO_WORDS) for row in speakers_rows if not row.text]
        rest = [utterance for utterance in speakers_rows if utterance.text or empty_is_speech]
        are_labels = not holds_words(utterance.text for utterance in rest)
        if are_labels:
            rest = labels_as_text(rest)
        elif not transcript.conventions.brackets:  # Recognisers and CHAT have no such labels.
            rest = with_pauses_as_remarks(rest)
        settled += silent + rest
    transcript.utterances = settled


def _require_plausible_times(file: TranscriptFile, utterances: list[Utterance]) -> None:
    if not utterances:
        raise file.error("it holds no utterance with a start and an end. Export it again.")
    usual = median(utterance.duration for utterance in utterances)
    if len(utterances) > 2 and usual > LONGEST_USUAL_UTTERANCE and not file.settings.unit:
        raise file.error("most utterances last over 5 minutes. Are the times milliseconds? Export it with seconds.")


def tidy(file: TranscriptFile, transcript: Transcript) -> Transcript:
    """Check the times, settle the speakers and the texts, and drop repeats. The transcript is changed in place."""
    negative_times = transcript.conventions.negative_times
    transcript.utterances = _checked(file, transcript.utterances, negative_times)
    for name, annotations in transcript.other_tiers.items():
        checked = _checked(file, annotations, negative_times)
        transcript.other_tiers[name] = sorted(annotation for annotation in checked if annotation.duration > 0)
    transcript.end = max((utterance.end for utterance in transcript.utterances), default=0.0)
    if not transcript.speakers and labels_are_speakers(transcript.utterances):
        transcript.utterances = with_labels_as_speakers(transcript.utterances)
    _name_people(transcript, file.settings)
    _continue_turns(transcript, file.settings)

    instants = [utterance for utterance in transcript.utterances if utterance.duration == 0]
    report_left_out(transcript.report, instants, "it ends when it starts")
    transcript.utterances = [utterance for utterance in transcript.utterances if utterance.duration > 0]
    _require_plausible_times(file, transcript.utterances or next(iter(transcript.other_tiers.values()), []))
    _settle_texts(file, transcript)
    transcript.utterances = open_brackets(file, transcript)
    transcript.utterances = sorted(without_repeats(file, transcript))
    return transcript
