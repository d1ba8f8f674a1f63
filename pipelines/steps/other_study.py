"""Reading the study that a run's models are tested on, and refusing one that would not be a fair test."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from convolens.core.errors import InputError, Problems, counted, listing, merged_messages
from convolens.core.features.languages.talk import WordExtractor
from convolens.core.features.languages.words import is_japanese
from convolens.core.readers.faces import tracker_scale
from convolens.core.readers.faces.scales import apparent_scale, stated_scale
from convolens.core.readers.text import column_key, normalize_text
from convolens.core.study.other_study import with_columns_of, with_features_of
from convolens.core.study.settings import Intervals
from convolens.core.study.study import Study, load_study, read_tables, table_paths
from convolens.core.study.understanding import Understanding
from convolens.pipelines.runtime.request import Request
from convolens.pipelines.runtime.workers import Workers
from convolens.pipelines.steps.media import Media
from convolens.pipelines.steps.read import StudyData, read_study
from convolens.pipelines.steps.size_limits import require_within_limits


@dataclass(frozen=True)
class OtherInputs:
    """The test study, whose `name` is that of its folder. Nothing is ever written there."""

    name: str
    data: StudyData
    understood: Understanding
    warnings: list[str]


def in_study(name: str, message: str) -> str:
    """A message, with the study that it is about."""
    return f"In the test study '{name}': {message}"


@contextmanager
def problems_in(name: str) -> Iterator[None]:
    """Say which study the problems of the block are in."""
    try:
        yield
    except InputError as error:
        raise InputError(*(in_study(name, problem) for problem in merged_messages(error.problems))) from None


def read_other_study(root: Path, training: StudyData, workers: Workers) -> OtherInputs:
    """The study in the folder `root`, with its features defined as those of `training` are."""
    root = Path(os.path.abspath(root))  # noqa: PTH100  # `resolve` would follow a link, and so change the name.
    if root.exists() and root.samefile(training.study.folder.root):
        raise InputError("--test-on names the study itself. Name the folder of another study, with other people.")
    problems = Problems()
    with problems_in(root.name):
        study = _comparable_study(root, training.study, workers, problems)
        understood = Understanding.from_study(study)
        data = read_study(study, workers, problems, understood, training.layout)
        with problems.collect():
            _require_other_files(training.study, study, workers)
        with problems.collect():
            _require_same_faces(training, data)
        problems.raise_errors()
    data = _with_comparable_extractors(training, data, problems)
    problems.warnings += _warnings(training.study, study)
    warnings = [in_study(root.name, warning) for warning in merged_messages(problems.warnings)]
    return OtherInputs(root.name, data, understood, warnings)


def _comparable_study(root: Path, training: Study, workers: Workers, problems: Problems) -> Study:
    """Its tables, with the training study's settings for features. No recording is read yet."""
    request = Request(root, only="features")
    study = _load(request, training, workers, problems)
    _require_other_people(training, study)
    _require_same_intervals(training, study)
    settings = with_features_of(training, study.settings)
    require_within_limits(replace(study, settings=settings), request, workers)
    media = Media.planned(study, workers, problems)
    if media.steps():
        raise InputError(
            "It has videos to track or sound to transcribe, and nothing is written to a test study. First run it "
            "alone, with --only features."
        )
    return replace(media.study(), settings=settings)


def _warnings(training: Study, other: Study) -> list[str]:
    warnings = []
    named = {column_key(name) for name in other.settings.covariates}
    if lacking := [name for name in training.settings.covariates if column_key(name) not in named]:
        warnings.append(
            f"It lacks the covariates {listing(lacking)}, so its test does not allow for them. If they vary there, add "
            "their columns."
        )
    if other.settings.simulation:
        warnings.append("Its data are simulated.")
    return warnings


def _load(request: Request, training: Study, workers: Workers, problems: Problems) -> Study:
    """Its tables are read twice: first to see which columns they have."""
    folder = request.folder
    workers.cache.expect([folder.settings, folder.recordings()])
    with problems.collect():
        as_declared = load_study(folder.root, problems)
    problems.raise_errors()
    problems.warnings.clear()  # The second reading gives them again.
    tables = table_paths(folder, as_declared.settings)
    workers.cache.expect(tables)
    study = read_tables(folder, with_columns_of(training, as_declared), problems)
    workers.cache.require_unchanged(tables)
    return study


def _require_other_people(training: Study, other: Study) -> None:
    trained_on = set(training.rows["participant"].map(normalize_text))
    in_both = [person for person in other.rows["participant"].unique() if normalize_text(person) in trained_on]
    if in_both:
        raise InputError(
            f"The training study too has {counted(len(in_both), 'participant')} of this one: {listing(in_both, 20)}. A "
            "model would recognise them, so take their conversations out of one study. If they are different people "
            "with the same ids, give one study's ids a prefix."
        )


def _require_same_intervals(training: Study, other: Study) -> None:
    ours, theirs = training.settings.intervals, other.settings.intervals
    is_stated = theirs.model_fields_set & {"seconds", "parts"}
    if other.settings.features and is_stated and (ours.seconds, ours.parts) != (theirs.seconds, theirs.parts):
        raise InputError(
            f"Its features table has {_cut_in_words(theirs)}, but the training study has {_cut_in_words(ours)}. A "
            "features table is not cut anew, so make both with the same intervals."
        )


def _cut_in_words(intervals: Intervals) -> str:
    return f"{intervals.parts} equal parts" if intervals.parts else f"intervals of {intervals.seconds:g} s"


def _require_other_files(training: Study, other: Study, workers: Workers) -> None:
    def by_content(study: Study) -> dict[str, str]:
        files = {path: workers.cache.fingerprint(path) for path in study.files() if path != study.folder.settings}
        return {file.sha256: study.public_name(path) for path, file in files.items() if file.state.size}

    ours, theirs = by_content(training), by_content(other)
    if in_both := [content for content in theirs if content in ours]:
        raise InputError(
            f"Its {listing(theirs[content] for content in in_both)} and the training study's "
            f"{listing(ours[content] for content in in_both)} have the same content. Take a recording out of one "
            "study, and split a table so that each study has its own rows."
        )


def _require_same_faces(training: StudyData, other: StudyData) -> None:
    if not (training.faces and other.faces):
        return
    remedy = "Track both studies in the same way, or take the faces out of the test study's recordings table."
    if training.tracker != other.tracker:
        raise InputError(
            f"Its face files are from {other.tracker}, but the training study's are from {training.tracker}, whose "
            f"values mean something else. {remedy}"
        )
    ours, theirs = _face_scale(training), _face_scale(other)
    if ours and theirs and ours != theirs:
        raise InputError(f"Its action units run from {theirs}, but the training study's from {ours}. {remedy}")


def _face_scale(data: StudyData) -> str | None:
    """Such as `0 to 5`, where that is known."""
    stated = data.study.settings.face.scale
    scale = stated_scale(stated) if stated else tracker_scale(data.tracker)
    if scale is None:
        lowest = min(face.lowest_unit for face in data.faces)
        scale = apparent_scale(lowest, max(face.highest_unit for face in data.faces))
        if scale.threshold is None:
            return None
    return f"{scale.low:g} to {scale.high:g}"


def _with_comparable_extractors(training: StudyData, other: StudyData, problems: Problems) -> StudyData:
    """No slow feature is computed that the models would not see, or that means something else in this language."""
    unused = {extractor.name for extractor in other.pending} - {extractor.name for extractor in training.pending}
    ours, theirs = training.study.settings.language, other.study.settings.language
    if training.contents.has_text and other.contents.has_text and _language(ours) != _language(theirs):
        unused |= {extractor.name for extractor in other.pending if isinstance(extractor, WordExtractor)}
        problems.warnings.append(
            f"Its language is '{theirs}', but the training study's is '{ours}'. Features of words, such as the speech "
            "rate, do not carry over, and are not used."
        )
    return replace(other, extractors=[extractor for extractor in other.extractors if extractor.name not in unused])


def _language(typed: str | None) -> str:
    """Without the region."""
    return "ja" if is_japanese(typed) else re.split("[-_]", typed or "")[0]
