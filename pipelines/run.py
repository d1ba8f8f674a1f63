"""A whole run, from a study folder to a new run in its results file."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import chain

import pandas as pd

from convolens.core.errors import InputError
from convolens.core.evaluation.headlines import Headlines
from convolens.core.features.dataset import FeatureDataset
from convolens.core.features.frames import long_form
from convolens.core.figures.finding_wording import finding_lines
from convolens.core.figures.verdict_wording import result_lines
from convolens.core.results.effect_queries import run_effects
from convolens.core.results.queries import ResultsFile
from convolens.core.results.rows.decisions import learner_rows, model_tables
from convolens.core.results.rows.effects import effect_tables
from convolens.core.results.rows.exclusions import exclusion_rows
from convolens.core.results.rows.features import glossary_rows, synchrony_rows
from convolens.core.results.rows.study import study_tables
from convolens.core.results.rows.topics import add_topic_results, rater_tables, trace_tables
from convolens.core.results.tables import Run, feature_tables
from convolens.core.results.write import write_run
from convolens.core.study.folder import StudyFolder
from convolens.core.study.notes import Note
from convolens.core.study.recordings import IDS
from convolens.core.study.understanding_text import lasting_notes
from convolens.pipelines.runtime.displays import Display
from convolens.pipelines.runtime.progress import Reporter
from convolens.pipelines.runtime.request import Request
from convolens.pipelines.runtime.run_state import only_run
from convolens.pipelines.runtime.workers import Workers
from convolens.pipelines.steps.analyses import Analyses
from convolens.pipelines.steps.effects import find_effects
from convolens.pipelines.steps.extract import extract
from convolens.pipelines.steps.inputs import Inputs, prepare_inputs
from convolens.pipelines.steps.model import fit_models
from convolens.pipelines.steps.plan import RunPlan, draft_run, needs_features
from convolens.pipelines.steps.read import StudyData
from convolens.pipelines.steps.save import input_table, provenance, remove_outside_paths, transcript_sources
from convolens.pipelines.steps.synchrony import synchrony
from convolens.pipelines.steps.topics import read_traces, run_topics, score_raters
from convolens.pipelines.steps.transfer import TransferStep


def run(request: Request, display: Display | None = None) -> int:
    """Analyse a study, add the run to its results file, and return the run's id."""
    folder = request.folder
    with only_run(folder), _reporting(folder, display) as reporter, request.workers(folder.work, reporter) as workers:
        run_id = write_run(folder.results, _compute(request, workers))
        results = ResultsFile(folder.results)
        for line in finding_lines(run_effects(results, run_id), brief=True) + result_lines(results.models(run_id)):
            reporter.say(line, "result")
        reporter.say(f"Saved as run {run_id} in {folder.results}.", "success")
    return run_id


def features(request: Request, display: Display | None = None) -> pd.DataFrame:
    """The features in long form. Nothing is added to the results."""
    folder = request.folder
    with only_run(folder), request.workers(folder.work, Reporter(display)) as workers:
        data = prepare_inputs(request, workers).require_data()
        return long_form(data.study.rows[IDS], extract(data, workers).features)


def _compute(request: Request, workers: Workers) -> Run:
    """The steps in their order. Each one's result becomes rows of the `Run` as soon as it is there."""
    started = _now()
    rows = Run()

    inputs = prepare_inputs(request, workers)
    data = inputs.require_data()
    rows.add({"inputs": input_table(data.study, workers.cache)})
    draft = draft_run(request, data, workers.cores)
    if inputs.other:
        draft.plan.extend(TransferStep.drafted(draft.work, data.study, inputs.other).describe(workers.cores))
    for line in [*draft.plan, draft.estimate]:
        workers.say(line)

    dataset = extract(data, workers) if needs_features(request, data.study) else data.dataset
    feature_key, feature_rows = feature_tables(data.study.rows[IDS], dataset.features)
    rows.add(feature_rows)
    rows.add(study_tables(data.study, dataset, transcript_sources(data.study, workers.cache)))
    rows.add({"glossary": glossary_rows(dataset.features, data.extractors)})
    pseudo_pairs = synchrony(data, dataset, workers)
    rows.add({"synchrony": synchrony_rows(pseudo_pairs)})
    rows.add_notes([Note("synchrony", note) for note in pseudo_pairs.notes])
    trace_key, trace_rows = trace_tables(read_traces(data, workers), data.action_units)
    rows.add(trace_rows)

    plan = draft.work if dataset is draft.outline else RunPlan.planned(request, data, dataset)
    transfer = TransferStep.with_features(plan, data.study, inputs.other, workers) if inputs.other else None
    for line in [*plan.note_lines(), *(note.line for note in (transfer.notes if transfer else []))]:
        workers.say(line)
    _add_what_was_left_out(rows, inputs, plan)

    for findings in find_effects(request, plan, data, workers):
        rows.add(effect_tables(findings, data.study.rows, data.study.settings))
    if plan.topics:  # Before the decisions, which can take hours, since its network may have to be downloaded.
        add_topic_results(rows, run_topics(data, plan.topics, workers))
    if request.includes("topics"):
        rows.add(rater_tables(data.ratings, score_raters(data)))
    _add_models(rows, plan, data, dataset, workers)
    if transfer:
        transfer.add_results(rows, workers)

    workers.reporter.update(step="Saving", done=0, total=0)
    record = {
        "started": started,
        "finished": _now(),
        "log": "\n".join(workers.reporter.lines),
        "feature_table": feature_key,
        "trace_table": trace_key,
    }
    rows.add({"runs": pd.DataFrame([record | provenance(data.study, workers.models.versions)])})
    if inputs.other:
        remove_outside_paths(rows, inputs.other.data.study)
    remove_outside_paths(rows, data.study)
    return rows


def _add_models(rows: Run, plan: RunPlan, data: StudyData, dataset: FeatureDataset, workers: Workers) -> None:
    study = data.study
    headlines = Headlines(plan.outcomes.models, study.settings, workers)
    analyses = Analyses(plan, data, dataset, headlines, workers)
    for results in chain(fit_models(plan, headlines, study.settings, workers), analyses.models()):
        rows.add_model(model_tables(results, study.rows, study.settings))
    if plan.chosen:
        rows.add({"learners": learner_rows(plan.outcomes.models, study.settings)})
    rows.add({"group_differences": analyses.group_differences()})
    rows.add_notes(analyses.notes)


def _add_what_was_left_out(rows: Run, inputs: Inputs, plan: RunPlan) -> None:
    understood = inputs.understood
    rows.add({"exclusions": exclusion_rows(understood.left_out + plan.left_out, understood.files)})
    rows.add_notes([Note("inputs", note) for note in [*lasting_notes(understood), *inputs.warnings]])
    rows.add_notes(plan.notes)


@contextmanager
def _reporting(folder: StudyFolder, display: Display | None) -> Iterator[Reporter]:
    reporter = Reporter(display, folder)
    try:
        yield reporter
    except KeyboardInterrupt:
        reporter.update(outcome="cancelled")
        raise
    except Exception as error:
        cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        reporter.update(outcome="failed", error=cause)
        raise
    reporter.update(outcome="done")


def _now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None, microsecond=0)
