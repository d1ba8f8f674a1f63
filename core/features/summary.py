"""What was recorded of one conversation: how long, how completely, and with which problems."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel

from convolens.core.features import plausibility, visual
from convolens.core.features.extractor import StudyContents
from convolens.core.features.face_summary import FaceSummary
from convolens.core.features.intervals import Grid
from convolens.core.media.sources import Sources
from convolens.core.readers.report import FileReport
from convolens.core.signals import spans
from convolens.core.signals.conversation import SIGNAL_NAMES, Conversation, SignalName

POOR_TRACKING = 0.8  # A lower share of tracked time gets a warning.
LENGTH_TOLERANCE = 2.0  # Seconds by which a conversation's files may differ.


class SourceReport(BaseModel):
    """The report on the file that this person has in the column `source`."""

    source: str
    person: int
    report: FileReport


class ConversationSummary(BaseModel):
    """`errors` did not stop the reading, but stop a run.

    `face_ends`, `face_seconds` (for how long the face was found) and `signals` have an entry per person.
    """

    duration: float
    interval_seconds: float
    intervals: int
    transcribed_until: float
    voiced_seconds: float
    distinct_texts: int
    face_ends: list[float]
    face_seconds: list[float]
    signals: list[list[SignalName]]
    faces: list[FaceSummary]
    reports: list[SourceReport]
    implausible: list[str]
    warnings: list[str]
    errors: list[str]

    @property
    def grid(self) -> Grid:
        """Every interval that is looked at, which can be more than the study has columns for."""
        return Grid(self.interval_seconds, self.intervals)


def study_contents(summaries: Sequence[ConversationSummary]) -> StudyContents:
    return StudyContents(
        signals=[summary.signals for summary in summaries],
        has_voice=any(summary.voiced_seconds for summary in summaries),
        has_text=any(summary.distinct_texts for summary in summaries),
    )


def summarise(sources: Sources, conversation: Conversation, grid: Grid) -> ConversationSummary:
    people = conversation.people
    voiced = [sources.clean_speech(position) for position, person in enumerate(people) if person.sound]
    texts = {utterance.text for person in people for utterance in person.utterances or [] if utterance.text}
    faces = [
        (row.face.name, track) for row, track in zip(sources.people, sources.faces, strict=True) if row.face and track
    ]
    warnings = _length_warnings(sources)
    for file, track in faces:
        if (share := visual.tracked_share(track, grid)) < POOR_TRACKING:
            warnings.append(f"{file}: poor tracking; the face was found in {share:.0%} of the time.")
    return ConversationSummary(
        duration=round(sources.duration, 2),
        interval_seconds=grid.seconds,
        intervals=grid.count,
        transcribed_until=sources.transcribed_until,
        voiced_seconds=sum(map(spans.total_seconds, voiced)),
        distinct_texts=len(texts),
        face_ends=sources.ends["face"],
        face_seconds=[track.found_seconds if track else 0.0 for track in sources.faces],
        signals=[[signal for signal in SIGNAL_NAMES if getattr(person, signal) is not None] for person in people],
        faces=[FaceSummary.from_track(file, track) for file, track in faces],
        reports=_reports(sources),
        implausible=[f"Conversation '{conversation.name}': {remark}." for remark in plausibility.oddities(people)],
        warnings=list(dict.fromkeys(warnings)),
        errors=_overlap_errors(sources) + _clock_errors(sources),
    )


def _reports(sources: Sources) -> list[SourceReport]:
    """By person, not by path, since a cached result outlives the study's place on disk."""
    reports_by_source = {
        "face": sources.face_files.reports,
        "audio": sources.sound_files.reports,
        "transcript": sources.transcript_files.reports,
    }
    reports = []
    for source, reports_by_path in reports_by_source.items():
        paths = [getattr(row, source) for row in sources.people]
        for path, report in reports_by_path.items():
            reports.append(SourceReport(source=source, person=paths.index(path), report=report))
    return reports


def _length_warnings(sources: Sources) -> list[str]:
    first = sources.people[0]
    lengths = [(kind, end) for kind in ("face", "audio") for end in sources.ends[kind] if end]
    if sources.transcribed_until:
        lengths.append(("transcript", sources.transcribed_until))
    if np.isfinite(first.duration):
        lengths.append(("stated", first.duration))
    if not lengths or np.ptp([end for _, end in lengths]) <= LENGTH_TOLERANCE:
        return []
    listed = ", ".join(dict.fromkeys(f"{kind} {end:.0f} s" for kind, end in lengths))
    return [
        f"Conversation '{first.conversation}': the durations disagree ({listed}). Check that its files start together."
    ]


def _overlap_errors(sources: Sources) -> list[str]:
    if sources.settings.speech.transcript_times != "check":
        return []
    transcribed = [
        speech if row.transcript else None for row, speech in zip(sources.people, sources.speech, strict=True)
    ]
    pair = plausibility.constant_overlap(transcribed)
    if pair is None:
        return []
    first, second = (sources.people[person] for person in pair)
    return [
        f"Conversation '{first.conversation}': by the transcript, '{first.participant}' and '{second.participant}' "
        "nearly always talk at once, so its times seem to mark whole exchanges, not each person's speech. Name the "
        "tiers with their own speech in the 'speaker' column. Or use only the words, with this in study.toml "
        '("trust" if they really do talk at once):\n    [speech]\n    transcript_times = "ignore"'
    ]


def _clock_errors(sources: Sources) -> list[str]:
    """A spreadsheet stores a typed 5:30 as five and a half hours, which makes the conversation 60 times too long."""
    first = sources.people[0]
    recorded = max(end for ends in sources.ends.values() for end in ends)
    ends_on_whole_minute = first.end is not None and first.end % 60 == 0
    is_about_60_times_too_long = 0 < 20 * recorded < first.duration < 70 * recorded
    if not (ends_on_whole_minute and is_about_60_times_too_long):
        return []
    return [
        f"Conversation '{first.conversation}': it should end at {first.end:,.0f} s, but its files end after "
        f"{recorded:,.0f} s. A spreadsheet takes 5:30 for hours and minutes, so write 0:05:30 or 330."
    ]
