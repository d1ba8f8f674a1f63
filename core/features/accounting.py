"""What a study's conversations amount to together: how many intervals are analysed, and what is amiss or left out."""

from collections import defaultdict

import numpy as np

from convolens.core import limits
from convolens.core.arrays import Array
from convolens.core.errors import InputError, Problems, counted, listing
from convolens.core.features.face_summary import account_for_faces
from convolens.core.features.intervals import common_count, reached
from convolens.core.features.summary import ConversationSummary
from convolens.core.study.recordings import Recording
from convolens.core.study.settings import Intervals
from convolens.core.study.study import Study
from convolens.core.study.understanding import Understanding

MUCH_DISCARDED = 0.2  # Of the recorded time.
# For each kind of file, the columns of the recordings table that pick one person out of it.
PERSON_SELECTORS = {"face": ("face_id", "crop"), "audio": ("track", "channel"), "transcript": ("speaker",)}


def account_for_conversations(
    study: Study, summaries: dict[str, ConversationSummary], problems: Problems, understood: Understanding
) -> None:
    """Add what was read of each conversation to `understood`, and what is wrong to `problems`."""
    for conversation, summary in summaries.items():
        for file in summary.reports:
            path = getattr(study.by_conversation[conversation][file.person], file.source)
            understood.add_file(study.public_name(path), file.source, file.report, conversation)
        understood.implausible += summary.implausible
        problems.warnings += summary.warnings
        problems.errors += summary.errors
    understood.implausible += _reused_recordings(study)
    if not study.settings.language and any(summary.distinct_texts for summary in summaries.values()):
        problems.errors.append('study.toml: the transcripts need their language, such as language = "ja" or "en".')
    account_for_faces([face for summary in summaries.values() for face in summary.faces], problems)


def _reused_recordings(study: Study) -> list[str]:
    """The same stretch of one file for different people. For one person it can be a recorded confederate."""
    remarks = []
    for source, selectors in PERSON_SELECTORS.items():
        first_users: dict[tuple[object, ...], Recording] = {}
        for row in study.recordings:
            path = getattr(row, source)
            if not path:
                continue
            stretch = (path, row.offset(source), *(getattr(row, column) for column in selectors))
            first = first_users.setdefault(stretch, row)
            if first.conversation != row.conversation and first.participant != row.participant:
                remarks.append(f"{path.name}: '{first.conversation}' and '{row.conversation}' use the same stretch.")
    return list(dict.fromkeys(remarks))


def row_durations(study: Study, recorded: dict[str, float]) -> Array:
    """The length of each row's conversation: as `recorded` in its files, else by `start` and `end`, else NaN."""
    stated = {name: min(row.duration for row in people) for name, people in study.by_conversation.items()}
    seconds = study.rows["conversation"].map(stated | recorded).to_numpy(float)
    return np.where(np.isfinite(seconds), seconds, np.nan)


def interval_count(intervals: Intervals, durations: list[float]) -> int:
    """How many intervals are analysed: as the settings say, or as many as nine in ten conversations reach."""
    counts = [reached(duration, intervals.seconds) for duration in durations]
    count = intervals.count or common_count(counts)
    if durations and not (count and max(counts)):
        raise InputError(
            f"The conversations are too short for one interval of {intervals.seconds:g} s: one in ten lasts "
            f"{np.quantile(durations, 0.1):.1f} s or less. Lower 'seconds' under [intervals] in study.toml."
        )
    return count


def account_for_time(
    study: Study, durations: dict[str, float], count: int, problems: Problems, understood: Understanding
) -> None:
    """Add how much of the recorded time lies in the `count` analysed intervals, and warn if much does not."""
    problems.warnings += _uneven_conversations(study, durations, count)
    if not durations:
        return
    intervals = study.settings.intervals
    recorded_seconds = list(durations.values())
    counts = [reached(duration, intervals.seconds) for duration in recorded_seconds]
    used_seconds = np.minimum(recorded_seconds, np.minimum(counts, count) * intervals.seconds)
    understood.add_time(durations, used_seconds, intervals.seconds, count)
    discarded = 1 - used_seconds.sum() / sum(recorded_seconds)
    highest_count = min(max(counts), limits.INTERVALS)
    if discarded > MUCH_DISCARDED and not intervals.count and highest_count > count:
        problems.warnings.append(
            f"{discarded:.0%} of the recorded time is discarded, since only the intervals that nine in ten "
            f"conversations reach are analysed. To use it, set count = {highest_count} under [intervals] in "
            "study.toml; the shorter conversations then have missing intervals."
        )


def _uneven_conversations(study: Study, durations: dict[str, float], count: int) -> list[str]:
    needed_seconds = (count - 0.5) * study.settings.intervals.seconds
    sources = [source for source in PERSON_SELECTORS if any(getattr(row, source) for row in study.recordings)]
    by_fault: dict[str, list[str]] = defaultdict(list)
    for conversation, people in study.by_conversation.items():
        if durations.get(conversation, np.inf) < needed_seconds:
            by_fault["Shorter than the analysed intervals, so their last ones are missing"].append(conversation)
        if len(people) == 1:
            by_fault["With only one person, so without partner or pair features"].append(conversation)
        for source in sources:
            if not all(getattr(row, source) or (source == "face" and row.video) for row in people):
                by_fault[f"With a person who has no {source} file"].append(conversation)
    return [
        f"{fault}: {counted(len(names), 'conversation')} ({listing(names, 4)})." for fault, names in by_fault.items()
    ]
