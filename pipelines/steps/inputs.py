"""Checking a study's inputs, which `check` and `run` both begin with."""

from contextlib import suppress
from dataclasses import dataclass, field

from convolens.core.errors import InputError, Problems, merged_messages
from convolens.core.learners.registry import selected_learners
from convolens.core.results.write import require_usable
from convolens.core.study.settings_file import load_settings
from convolens.core.study.study import load_study, table_paths
from convolens.core.study.understanding import Understanding
from convolens.core.study.understanding_text import describe_briefly
from convolens.pipelines.runtime.cache import Cache
from convolens.pipelines.runtime.request import Request
from convolens.pipelines.runtime.workers import Workers
from convolens.pipelines.steps.media import Media
from convolens.pipelines.steps.other_study import OtherInputs, read_other_study
from convolens.pipelines.steps.read import StudyData, read_study
from convolens.pipelines.steps.size_limits import require_within_limits


@dataclass
class Inputs:
    """As much as could be read. Without errors, there are `media` and `data`."""

    problems: Problems = field(default_factory=Problems)
    understood: Understanding = field(default_factory=Understanding)
    media: Media | None = None
    data: StudyData | None = None
    other: OtherInputs | None = None  # The study to test on.

    @property
    def warnings(self) -> list[str]:
        return list(dict.fromkeys(self.problems.warnings))

    def require_data(self) -> StudyData:
        self.problems.raise_errors()
        assert self.data is not None
        return self.data


def prepare_inputs(request: Request, workers: Workers) -> Inputs:
    """Check everything, then track and transcribe what needs it, and check what that gave."""
    inputs = read_inputs(request, workers)
    if inputs.media and inputs.media.steps() and not inputs.problems.errors:
        workers.say(inputs.media.describe(workers.cores))
        for step in inputs.media.steps():
            step.execute(workers)
        inputs = read_inputs(request, workers)
    for line in describe_briefly(inputs.understood):
        workers.say(line)
    for warning in merged_messages(inputs.warnings):
        workers.reporter.say(f"Warning: {warning}", "warning")
    if inputs.media and not inputs.problems.errors:
        inputs.media.transcribing.note_model(workers.models)
    return inputs


def read_inputs(request: Request, workers: Workers) -> Inputs:
    """Everything that exists by now: videos are not tracked here, and sound is not transcribed."""
    inputs = Inputs()
    problems = inputs.problems
    with problems.collect():
        require_usable(request.folder.results)
    with problems.collect():
        _expect_tables(request, workers.cache)
        study = load_study(request.root, problems, request.overrides)
        workers.cache.require_unchanged(table_paths(study.folder, study.settings))
        inputs.understood = Understanding.from_study(study)
        with problems.collect():
            selected_learners(study.settings)
        require_within_limits(study, request, workers)
        inputs.media = Media.planned(study, workers, problems)
        inputs.data = read_study(inputs.media.study(), workers, problems, inputs.understood)
        if request.test_on:
            inputs.other = read_other_study(request.test_on, inputs.data, workers)
            problems.warnings += inputs.other.warnings
    return inputs


def _expect_tables(request: Request, cache: Cache) -> None:
    """The tables are read before they are hashed, and a change in between must not pass."""
    folder = request.folder
    cache.expect([folder.settings, folder.recordings()])
    with suppress(InputError):  # Loading the study reports it.
        cache.expect(table_paths(folder, load_settings(folder.settings, request.overrides)))
