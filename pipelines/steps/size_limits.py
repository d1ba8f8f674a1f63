"""Refusing a study that is over a limit before its files are hashed and read."""

from pathlib import Path

from convolens.core import limits
from convolens.core.errors import InputError, Problems
from convolens.core.evaluation.plan import require_feasible_folds
from convolens.core.evaluation.topics.plan import require_few_topics
from convolens.core.features.extraction import expected_features
from convolens.core.features.registry import configured_extractors
from convolens.core.features.summary import study_contents
from convolens.core.readers.text import require_file
from convolens.core.study.study import Study
from convolens.pipelines.runtime.request import Request
from convolens.pipelines.runtime.workers import Workers
from convolens.pipelines.steps.read import first_passes, pending_extractors

MOST_BYTES = {
    "face": limits.TABLE_BYTES,
    "transcript": limits.TEXT_BYTES,
    "audio": limits.MEDIA_BYTES,
    "video": limits.MEDIA_BYTES,
}
WIDEST_INTERVAL = 1000  # More features than the built-in ones can give.


def require_within_limits(study: Study, request: Request, workers: Workers) -> None:
    """Refuse files that are too large, and too many folds, topics or feature values."""
    problems = Problems()
    for path, most_bytes in _size_limits(study).items():
        if path.is_file() and path.stat().st_size:  # The readers report the others, among the other problems.
            with problems.collect():
                require_file(path, most_bytes)
    with problems.collect():
        if request.includes("decisions") or request.only == "verdicts":
            for outcome in study.outcomes:
                require_feasible_folds(study.rows, study.settings, outcome)
    with problems.collect():
        if request.includes("topics"):
            has_face = [bool(row.face or row.video) for row in study.recordings]
            require_few_topics(study.rows[has_face])
    problems.raise_errors()
    _require_room_by_sample(study, workers)


def _size_limits(study: Study) -> dict[Path, int]:
    tables = (study.settings.features, study.settings.ratings)
    most_bytes = {study.folder.locate(table.file): limits.TABLE_BYTES for table in tables if table}
    for row in study.recordings:
        most_bytes |= {path: most for source, most in MOST_BYTES.items() if (path := getattr(row, source))}
    return most_bytes


def _require_room_by_sample(study: Study, workers: Workers) -> None:
    """The smallest of three conversations stands for all. Their work is cached, so it is not done twice."""
    intervals = study.settings.intervals
    most_intervals = intervals.parts or intervals.count or limits.INTERVALS
    most_values = len(study.rows) * (most_intervals + bool(intervals.whole)) * WIDEST_INTERVAL
    if most_values <= limits.FEATURE_VALUES:
        return
    extractors = configured_extractors(study.settings)
    conversations = study.conversations
    values = 0
    for people in (conversations[0], conversations[len(conversations) // 2], conversations[-1]):
        passes = first_passes(study, extractors, [people], workers, Problems(), quiet=True)
        if not passes:
            return
        [sample] = passes.values()
        contents = study_contents([sample.summary])
        to_come = expected_features(pending_extractors(extractors, contents), contents)
        stretches = min(sample.summary.intervals, most_intervals) + bool(intervals.whole)
        values = len(study.rows) * stretches * (len(sample.features.keys) + len(to_come))
        if values <= limits.FEATURE_VALUES:
            return
    remedy = "Lower 'parts'" if intervals.parts else "Raise 'seconds' or set 'count'"
    raise InputError(
        f"Judging by three conversations, the {len(study.rows):,} rows would have about {values:,} feature values, "
        f"which is over the limit of {limits.FEATURE_VALUES:,}. {remedy} under [intervals] in study.toml."
    )
