"""`convolens check`: what was understood of a study, its problems, and what a run would do."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

from convolens.core.errors import InputError, counted
from convolens.core.study.check_result import CheckResult
from convolens.pipelines.runtime.progress import Reporter
from convolens.pipelines.runtime.request import Request
from convolens.pipelines.runtime.workers import Workers
from convolens.pipelines.steps import synchrony
from convolens.pipelines.steps.inputs import read_inputs
from convolens.pipelines.steps.plan import draft_run
from convolens.pipelines.steps.transfer import TransferStep


def check(request: Request, reporter: Reporter) -> CheckResult:
    """Problems are part of the result, and are not raised."""
    try:
        folder = request.folder
        with TemporaryDirectory() as scratch:
            cache_parent = folder.make_work() if os.access(folder.root, os.W_OK) else Path(scratch)
            with request.workers(cache_parent, reporter) as workers:
                return _check_with(request, workers)
    except InputError as error:
        return CheckResult(problems=error.problems)


def _check_with(request: Request, workers: Workers) -> CheckResult:
    inputs = read_inputs(request, workers)
    problems = inputs.problems
    result = CheckResult(**dict(inputs.understood))
    if inputs.media and (previews := inputs.media.tracking.write_previews(problems)):
        workers.say(f"Wrote {counted(previews, 'picture')} of the crops to the study's 'previews' folder.")
    if inputs.media and inputs.data and not problems.errors:
        if inputs.media.steps():
            result.estimate = inputs.media.describe(workers.cores)
        else:
            with problems.collect():
                draft = draft_run(request, inputs.data, workers.cores)
                result.plan, result.estimate = draft.plan, draft.estimate
                result.power = draft.work.effects.outlooks()
                result.notes = [*synchrony.expected_notes(inputs.data), *draft.work.note_lines()]
                result.left_out += draft.work.left_out
                result.fits_models = bool(draft.work.chosen or draft.work.topics or draft.work.effects.subjects)
                if inputs.other:
                    transfer = TransferStep.drafted(draft.work, inputs.data.study, inputs.other)
                    result.plan += transfer.describe(workers.cores)
                    result.notes += [note.line for note in transfer.notes]
                    result.left_out += transfer.left_out
    result.warnings = inputs.warnings
    result.problems = list(dict.fromkeys(problems.errors))
    return result
