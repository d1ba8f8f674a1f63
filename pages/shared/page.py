"""What every page starts with: the navigation, the sidebar's filters and the title."""

from typing import NoReturn

import pandas as pd
import streamlit as st

from convolens.core.errors import InputError
from convolens.core.evaluation.spec import Role
from convolens.core.figures.timeline import Timeline
from convolens.core.figures.wording import plain, planted_sentences, set_name
from convolens.core.results.effect_queries import run_effects
from convolens.core.results.queries import ResultsFile
from convolens.pages.shared import controls
from convolens.pages.shared.rerun import launch, rerun_panel
from convolens.pages.shared.source import DEMO, Source, reruns_allowed
from convolens.pages.shared.text import literal
from convolens.pages.shared.view import View

PAGES = {
    "Overview": ("app.py", "dashboard"),
    "Findings": ("pages/findings.py", "lightbulb"),
    "Importance": ("pages/importance.py", "bar_chart"),
    "Time": ("pages/time.py", "schedule"),
    "Stability": ("pages/stability.py", "grid_on"),
    "Conversation": ("pages/conversation.py", "forum"),
    "Topics": ("pages/topics.py", "category"),
    "Data quality": ("pages/quality.py", "fact_check"),
    "Runs": ("pages/runs.py", "history"),
}
STYLE = """<style>
[data-testid="stMainBlockContainer"] { padding: 2.6rem 2.5rem 3rem; }
[data-testid="stHeader"] { background: none; height: 2.4rem; min-height: 0; }
[data-testid="stSidebarHeader"] { height: 1.5rem; margin-bottom: 0; }
[data-testid="stPageLink"] { padding: 0.2rem 0; }
.short-table { max-height: 38rem; overflow: auto; }
.short-table table { width: 100%; border-collapse: collapse; font-size: 0.9rem; font-variant-numeric: tabular-nums; }
.short-table :is(th, td) { padding: 0.3rem 0.6rem; text-align: left; border-bottom: 1px solid #8884; }
.short-table th { font-weight: 600; border-bottom-width: 2px; }
</style>"""


def open_page(title: str) -> View:
    """Draw the sidebar and the title, and return what the filters select. Without results, the page ends here."""
    st.set_page_config(page_title=f"{title} · Convolens", page_icon="🔎", layout="wide")
    st.html(STYLE)
    source = Source.from_environment()
    view = None
    problem = None
    with st.sidebar:
        _navigation()
        panel = st.container()  # It stands above the filters, but needs the run that they select.
        try:
            if source.stamp():
                with st.container(gap="xsmall"):
                    view = _filters(source)
        except InputError as error:
            problem = error
        with panel:
            rerun_panel(source, view)
    _title(title, view)
    if problem:
        st.error(literal(problem))
        st.stop()
    if view is None:
        _welcome(source)
    return view


def _navigation() -> None:
    with st.container(gap=None):
        for label, (script, icon) in PAGES.items():
            st.page_link(script, label=label, icon=f":material/{icon}:", query_params=st.query_params.to_dict())


def _title(title: str, view: View | None) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title(title, anchor=False)
        if view and view.run["simulated"]:
            with st.popover(":orange[**Simulated data**]", icon=":material/science:"):
                st.markdown("".join(f"- {literal(line)}\n" for line in planted_sentences(view.settings)))


def _filters(source: Source) -> View:
    run = _choose_run(source.ask(ResultsFile.runs))
    run_id = int(run["run_id"])
    models = source.ask(ResultsFile.models, run_id)
    models = models[(models["analysis"] != "topics") & (models["role"] == Role.MAIN)]

    effects = source.ask(run_effects, run_id)
    observed = source.ask(ResultsFile.observations, run_id).drop_duplicates("outcome").set_index("outcome")
    outcomes = list(dict.fromkeys([*models["outcome"], *(each.outcome for each in effects), *observed.index]))
    outcome = controls.choose("Outcome", "outcome", outcomes) if outcomes else None

    models = models[models["outcome"] == outcome]
    groups = [*models["decision_group"], *(each.group for each in effects if each.outcome == outcome)]
    if not groups or observed["level"].get(outcome) != "conversation":  # That is not split by its people's groups.
        groups += sorted(source.ask(ResultsFile.of_run, "recordings", run_id)["decision_group"].dropna().unique())
    group = controls.choose("Group", "group", list(dict.fromkeys(groups)))

    models = models[models["decision_group"] == group]
    feature_set = None
    learner = None
    if len(models):
        feature_set = controls.choose("Feature set", "set", models["feature_set"].unique().tolist(), set_name)
        learner_labels = dict(zip(models["learner"], models["learner_label"], strict=True))
        learner = controls.choose_by_label("Learner", "learner", learner_labels)

    features = source.ask(ResultsFile.feature_columns, run_id)
    modality = controls.choose("Modality", "modality", ["all", *features["modality"].unique()], plain)
    intervals = _choose_intervals(features["interval_index"].dropna(), Timeline.from_settings(run["settings"]))
    return View(source, run, outcome, group, feature_set, learner, modality, intervals)


def _choose_run(runs: pd.DataFrame) -> pd.Series:
    labels = {run.run_id: f"{run.run_id}: {run.preset}, {run.finished:%d %b %H:%M}" for run in runs.itertuples()}
    return runs.loc[controls.choose_by_label("Run", "run", labels)]


def _choose_intervals(indices: pd.Series, timeline: Timeline) -> range | None:
    """None while the whole range is chosen."""
    count = int(indices.max()) + 1 if len(indices) else 0
    if count < 2:
        return None
    low, high = controls.span(timeline.units.capitalize(), "minutes", range(count + 1), timeline.edge)
    return None if high - low == count else range(low, high)


def _welcome(source: Source) -> NoReturn:
    if source.folder == DEMO:
        st.info("The demo is being simulated and analysed, which takes a few minutes. It appears here when it is done.")
        st.stop()
    st.info("There are no results yet.")
    if source.folder:
        st.markdown("Press **Run the analysis** in the sidebar, or type `convolens run STUDY` in a terminal.")
    else:
        st.markdown(
            "Start a study with `convolens init STUDY`, analyse it with `convolens run STUDY`, then open it with "
            "`convolens serve STUDY`."
        )
    if reruns_allowed() and st.button("Try the demo on simulated data", type="primary"):
        st.query_params["demo"] = "1"
        if DEMO.results.exists():
            st.rerun()
        DEMO.root.mkdir(exist_ok=True)
        launch(DEMO, "demo", ["--no-serve"])
    st.stop()
