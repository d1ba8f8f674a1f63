"""Reading and checking every input of a study, before any slow work starts."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from convolens.core.arrays import Array
from convolens.core.errors import Problems
from convolens.core.features import accounting, face_summary
from convolens.core.features.custom import read_custom
from convolens.core.features.dataset import FeatureDataset
from convolens.core.features.extraction import by_name, expected_features
from convolens.core.features.extractor import FIRST_PASS, Extractor, StudyContents
from convolens.core.features.face_summary import FaceSummary
from convolens.core.features.first_pass import FirstPass, read_conversation
from convolens.core.features.intervals import Grid
from convolens.core.features.layout import Layout
from convolens.core.features.leaks import require_no_leaks
from convolens.core.features.registry import configured_extractors
from convolens.core.features.summary import ConversationSummary, study_contents
from convolens.core.features.table import FeatureTable, assemble, combine
from convolens.core.media.sources.common import FileSettings
from convolens.core.readers.transcripts.formats.elan import may_offset_media
from convolens.core.study.ratings import read_ratings
from convolens.core.study.recordings import Recording
from convolens.core.study.study import Study
from convolens.core.study.understanding import Understanding
from convolens.pipelines.runtime.workers import Workers


@dataclass(frozen=True)
class StudyData:
    """A study whose inputs are in order.

    `dataset` has the user's features table and the features of the first pass, in the study's `layout`. Those of
    the `pending` ones among the `extractors` are still to come.
    """

    study: Study
    dataset: FeatureDataset
    conversations: list[ConversationSummary]
    layout: Layout
    ratings: pd.DataFrame | None
    extractors: list[Extractor]

    @property
    def count(self) -> int:
        """How many intervals have features of their own."""
        return self.layout.count

    def pseudo_pair_grid(self, row: int, stranger_row: int) -> Grid:
        """The intervals in which the person of one row is compared with a stranger from another."""
        own, stranger = self._summary_by_row[row], self._summary_by_row[stranger_row]
        if self.study.settings.intervals.parts and own.intervals:
            return own.grid.filled_by(stranger.duration)
        return Grid(own.interval_seconds, self.count)

    @cached_property
    def _summary_by_row(self) -> list[ConversationSummary]:
        return [summary for summary in self.conversations for _ in summary.signals]

    @cached_property
    def contents(self) -> StudyContents:
        return study_contents(self.conversations)

    @property
    def pending(self) -> list[Extractor]:
        return pending_extractors(self.extractors, self.contents)

    def outline(self) -> FeatureDataset:
        """The dataset with blank columns in place of the features to come, which is enough to plan a run."""
        return self.dataset.with_placeholders(expected_features(self.pending, self.contents), self.layout.indices)

    @property
    def face_ends(self) -> Array:
        return np.concatenate([summary.face_ends for summary in self.conversations])

    @property
    def face_seconds(self) -> Array:
        return np.concatenate([summary.face_seconds for summary in self.conversations])

    @property
    def has_speech(self) -> Array:
        return np.array(["speech" in signals for summary in self.conversations for signals in summary.signals])

    @property
    def voiced_seconds(self) -> float:
        return sum(summary.voiced_seconds for summary in self.conversations)

    @property
    def distinct_texts(self) -> int:
        return sum(summary.distinct_texts for summary in self.conversations)

    @cached_property
    def faces(self) -> list[FaceSummary]:
        return [face for summary in self.conversations for face in summary.faces]

    @property
    def tracker(self) -> str | None:
        return self.faces[0].tracker if self.faces else None

    @cached_property
    def action_units(self) -> list[str]:
        return face_summary.shared_action_units(self.faces, self.study.settings.topics.action_units)

    def require_action_units(self) -> None:
        face_summary.require_action_units(self.faces, self.study.settings.topics.action_units)

    def episode_threshold(self) -> float:
        return face_summary.episode_threshold(self.faces, self.study.settings)


def pending_extractors(extractors: list[Extractor], contents: StudyContents) -> list[Extractor]:
    """Those that have work to do after the first pass."""
    return [extractor for extractor in extractors if extractor.stage != FIRST_PASS and extractor.applies_to(contents)]


def media_of(people: list[Recording], *unused: str) -> list[Recording]:
    """Rows as a task sees them. No task sees an outcome, and correcting one recomputes no feature."""
    if any(may_offset_media(row.transcript) for row in people):
        unused = ()  # Every task must align the transcript with the same recordings.
    blank: dict[str, Any] = dict.fromkeys(("group", "decision", "topic", "cluster", *unused))
    return [replace(row, **blank) for row in people]


def fingerprint_inputs(files: list[Path], workers: Workers, problems: Problems) -> None:
    """Hash the files in parallel. Those that cannot be read are added to `problems`."""
    with workers.reporter.progress("Fingerprinting", len(files)) as advance, ThreadPoolExecutor(workers.jobs) as pool:
        for future in [pool.submit(workers.cache.fingerprint, path) for path in files]:
            with problems.collect():
                future.result()
            advance()


def first_passes(
    study: Study,
    extractors: list[Extractor],
    conversations: list[list[Recording]],
    workers: Workers,
    problems: Problems,
    quiet: bool = False,
) -> dict[str, FirstPass]:
    """By conversation, for those that can be read."""
    quick_extractors = by_name(extractor for extractor in extractors if extractor.stage == FIRST_PASS)
    shared = (workers.cache, quick_extractors, study.settings.intervals, FileSettings.from_settings(study.settings))
    tasks = [(media_of(people),) for people in conversations]
    passes = workers.attempt(FIRST_PASS.title, read_conversation, shared, tasks, problems, quiet)
    return {
        people[0].conversation: first_pass
        for people, first_pass in zip(conversations, passes, strict=True)
        if first_pass is not None
    }


def read_study(
    study: Study,
    workers: Workers,
    problems: Problems,
    understood: Understanding | None = None,
    given_layout: Layout | None = None,
) -> StudyData:
    """Read everything. All problems, with those already in `problems`, are raised together.

    `understood` is filled in on the way, so that it can be shown before them. A `given_layout` is another study's.
    """
    understood = understood or Understanding()
    custom = _custom_features(study, problems, understood)
    ratings = _ratings(study, problems, understood)
    fingerprint_inputs(study.files(), workers, problems)
    just_read = (study.settings.features, study.settings.ratings)
    workers.cache.require_unchanged(study.folder.locate(table.file) for table in just_read if table)

    extractors = configured_extractors(study.settings)
    passes = first_passes(study, extractors, study.conversations, workers, problems)
    summaries = {conversation: first_pass.summary for conversation, first_pass in passes.items()}
    accounting.account_for_conversations(study, summaries, problems, understood)
    conversations = list(summaries.values())
    layout = Layout(count=0, whole=False)
    if len(passes) == len(study.conversations):
        with problems.collect():
            layout = given_layout or Layout.for_study(study.settings, conversations)
            accounting.account_for_time(study, summaries, layout, problems, understood)
    problems.raise_errors()

    quick_features = layout.tables([first_pass.features for first_pass in passes.values()], conversations)
    coverage = combine([assemble([first_pass.coverage for first_pass in passes.values()], layout.count)])
    dataset = FeatureDataset(combine([*quick_features, *custom]), coverage, accounting.row_durations(study, summaries))
    if custom and study.settings.features and study.settings.statistics.refuse_leaks:
        covariates = study.covariates.assign(**{"its duration": dataset.durations})
        file = study.public_name(study.folder.locate(study.settings.features.file))
        require_no_leaks(custom[0], study.rows, study.outcomes, covariates, file)
    return StudyData(study, dataset, conversations, layout, ratings, extractors)


def _custom_features(study: Study, problems: Problems, understood: Understanding) -> list[FeatureTable]:
    if layout := study.settings.features:
        path = study.folder.locate(layout.file)
        with problems.collect():
            custom = read_custom(path, study.rows, study.settings, problems)
            understood.add_file(study.public_name(path), "features", custom.report)
            return [custom.table]
    return []


def _ratings(study: Study, problems: Problems, understood: Understanding) -> pd.DataFrame | None:
    if layout := study.settings.ratings:
        path = study.folder.locate(layout.file)
        with problems.collect():
            ratings = read_ratings(path, layout, study.rows, study.settings.encodings, study.settings.missing_values)
            understood.add_file(study.public_name(path), "ratings", ratings.report)
            return ratings.guesses
    return None
