"""The sidebar's rerun form, and the progress of a run."""

import json
from collections.abc import Sequence
from contextlib import suppress

import streamlit as st

from convolens.core.errors import InputError
from convolens.core.study.folder import StudyFolder
from convolens.core.study.settings import ANALYSES, Intervals, Settings
from convolens.core.study.settings_file import load_settings
from convolens.pages.shared.estimate import show_estimate, stop_estimate
from convolens.pages.shared.source import Source, reruns_allowed
from convolens.pages.shared.text import literal
from convolens.pages.shared.view import View
from convolens.pipelines.runtime import jobs
from convolens.pipelines.runtime.request import STEPS
from convolens.pipelines.runtime.run_state import RunState, log_file, read_log

PRESETS = {
    "quick": "The models that get a verdict.",
    "standard": "Every model and control.",
    "paper": "The papers' protocols; can take hours.",
}
STEPS_HELP = """
- **decisions:** the models of every outcome but the topic
- **effects:** the findings alone, without any prediction model
- **verdicts:** the tests and headlines, without predictions or importances
"""
ANALYSES_HELP = """
- **permutation:** the whole pipeline on permuted outcomes, with chance bands for importance
- **seeds:** the pipeline with other seeds
- **minutes:** each interval alone, left out, and the first intervals only
- **sensitivity:** other interval lengths, thresholds and handling of missing values
- **groups:** whether a behaviour's effect differs between groups
"""


def rerun_panel(source: Source, view: View | None) -> None:
    """`view` has the run on show, if there is one."""
    if not reruns_allowed():
        st.caption("Reruns are off while the server is open to other machines.")
    elif source.folder is None:
        st.caption("Reruns need the study folder.")
    else:
        is_running = _is_running(RunState.read(source.folder))
        if st.button("Rerun the analysis" if view else "Run the analysis", disabled=is_running, width="stretch"):
            _form(source.folder, view)
        _progress(source, source.folder, source.stamp(), is_running)


def launch(folder: StudyFolder, command: str, flags: Sequence[str]) -> None:
    """Start `convolens COMMAND` as a separate process. The pages turn to its run when it is saved."""
    try:
        jobs.start_run(folder, command, flags)
    except InputError as error:
        st.error(literal(error))
    else:
        st.session_state["awaiting"] = True
        st.rerun()


def _is_running(state: RunState | None) -> bool:
    return state is not None and state.outcome == "running"


@st.dialog("Run the analysis", on_dismiss=stop_estimate)
def _form(folder: StudyFolder, view: View | None) -> None:
    saved = Settings()
    with suppress(InputError):  # The estimate reports it.
        saved = load_settings(folder.settings)
    observed = view.observations["outcome"].unique() if view else []
    outcomes = list(dict.fromkeys([*observed, *saved.outcomes]))
    flags = _ask_for_flags(saved, view.run["preset"] if view else saved.preset, outcomes)
    show_estimate(folder, flags)
    if st.button("Start", type="primary"):
        stop_estimate()
        launch(folder, "run", flags)


def _ask_for_flags(saved: Settings, preset: str, outcomes: list[str]) -> list[str]:
    """The form's fields, as options of the command line wherever they differ from the study's settings."""
    presets = list(PRESETS)
    preset = st.radio("Preset", presets, presets.index(preset), captions=list(PRESETS.values()))
    interval_flags = _ask_for_intervals(saved.intervals)
    left, right = st.columns(2)
    seed = left.number_input("Seed", min_value=0, max_value=2**32 - 1, value=saved.seed)
    step = right.selectbox("Steps", ["all", *STEPS], help=STEPS_HELP)
    narrowed_to = st.multiselect("Outcomes", outcomes, placeholder="all") if len(outcomes) > 1 else []
    analyses = st.pills(
        "Extra analyses", ANALYSES, selection_mode="multi", default=saved.analyses.run, help=ANALYSES_HELP
    )

    flags = [f"--preset={preset}", *interval_flags]
    if seed != saved.seed:
        flags.append(f"--set=seed={seed}")
    if step != "all":
        flags.append(f"--only={step}")
    flags += [f"--outcome={name}" for name in narrowed_to]
    if analyses != saved.analyses.run:
        flags.append(f"--set=analyses.run={json.dumps(analyses)}")
    return flags


def _ask_for_intervals(saved: Intervals) -> list[str]:
    left, middle, right = st.columns(3)
    parts = right.number_input("Or equal parts", min_value=1, value=saved.parts, placeholder="none")
    seconds = left.number_input(
        "Interval (seconds)", min_value=0.01, value=float(saved.seconds), step=10.0, format="%g", disabled=bool(parts)
    )
    count = middle.number_input("Intervals", min_value=1, value=saved.count, placeholder="auto", disabled=bool(parts))
    if parts:
        return [] if parts == saved.parts else [f"--set=intervals.parts={parts}"]
    flags = []
    if saved.parts or seconds != saved.seconds:
        flags.append(f"--set=intervals.seconds={seconds}")
    if count not in (saved.count, None):
        flags.append(f"--set=intervals.count={count}")
    return flags


@st.fragment(run_every=2)
def _progress(source: Source, folder: StudyFolder, shown_stamp: object, was_running: bool) -> None:
    """Redraws the page when a run starts or ends, here or anywhere else."""
    state = RunState.read(folder)
    has_new_run = source.stamp() != shown_stamp
    if has_new_run and st.session_state.pop("awaiting", False):
        st.query_params.pop("run", None)
    if has_new_run or _is_running(state) != was_running:
        st.rerun()
    if state is None or state.outcome == "done":
        return
    if state.outcome == "running":
        st.progress(min(state.done / max(state.total, 1), 1.0), literal(state.step))
        if st.button("Cancel the run", width="stretch"):
            jobs.cancel_run(folder)
            st.rerun()
    elif state.outcome == "failed":
        st.error(f"The last run failed. {literal(state.error[:600])}")
    else:
        st.caption("The last run was cancelled. Its finished work is kept.")
    with st.expander("Log"):
        st.code("\n".join(read_log(log_file(folder))[-15:]), None, wrap_lines=True)
