"""Which behaviours go with the outcome, how much, and when."""

import re
from typing import Any

import pandas as pd
import streamlit as st

from convolens.core.errors import counted
from convolens.core.figures import finding_wording
from convolens.core.figures import findings as figures
from convolens.core.figures.outcome_kinds import shown_outcome
from convolens.core.figures.performance import number_text
from convolens.core.figures.verdict_wording import has_predictions
from convolens.core.figures.wording import behaviour_shares, model_title
from convolens.core.results import effect_queries
from convolens.core.results.effect_queries import Behaviour, OutcomeEffects, behaviours_of
from convolens.pages.shared import controls
from convolens.pages.shared.output import show_chart, show_table, show_text, stop
from convolens.pages.shared.page import PAGES, open_page
from convolens.pages.shared.statements import show_statements
from convolens.pages.shared.text import literal

ONE_BEHAVIOUR = "One behaviour"
EXTREMES = 5

view = open_page("Findings")


def chosen_effects() -> OutcomeEffects:
    """Without any, the page ends with the reason."""
    for candidate in view.outcome_effects:
        if candidate.group == view.group:
            return candidate
    stop(finding_wording.why_no_effects(view.run, view.of_run("notes"), view.outcome, view.group))


effects = chosen_effects()
tested = view.in_modality(effects.tested)


def file_name(name: str) -> str:
    """Such as `liking-female-effects`."""
    group = [] if effects.group == "all" else re.findall(r"\w+", effects.group[:60])
    return view.file_name("-".join([*group, name]))


def show_sentences() -> None:
    statements = finding_wording.statements(effects)
    first, _ = finding_wording.in_brief(statements)
    show_statements(first)
    if others := statements[len(first) :]:
        with st.expander(f"{counted(len(others), 'more set')} of findings"):
            st.markdown("".join(f"- {literal(statement)}\n" for statement in others))
    caption = finding_wording.scope_sentences(effects)
    if effects.overall["finding"].any():
        caption += f" {finding_wording.power_sentence(effects)} These are associations, which do not show a cause."
    if view.modality != "all":
        caption += " The sentences cover every modality."
    if view.intervals:
        caption += f" This page covers all {view.timeline.units}, whatever the sidebar selects."
    st.caption(literal(caption))


def require_tested() -> None:
    if tested.empty:
        stop("No behaviour could be tested within this modality.")


def open_behaviour(point: list[Any]) -> None:
    controls.remember(findings=ONE_BEHAVIOUR, effect=point[0])


def forest_plot() -> None:
    require_tested()
    count = figures.TOP_BEHAVIOURS
    if len(tested) > count:
        how_many = "all" if len(tested) <= figures.MOST_BEHAVIOURS else "the strongest"
        if controls.toggle(f"Draw {how_many} {min(len(tested), figures.MOST_BEHAVIOURS)} behaviours", "all_effects"):
            count = figures.MOST_BEHAVIOURS
    drawn = figures.top_rows(tested, count)
    caption = f"{figures.forest_caption(effects, drawn)} Click a dot for its behaviour."
    show_chart(figures.forest_plot(effects, drawn), file_name("effects"), caption, open_behaviour)


def table() -> None:
    rows = figures.in_sets(view.in_modality(effects.overall))
    show_table(figures.effects_table(effects, rows), file_name("effects"), figures.table_caption(effects))


def choose_behaviour() -> pd.Series:
    """Its overall row. The strongest is first."""
    keys = list(map(str, behaviours_of(tested)))
    labels = [
        f"{label} (finding)" if is_finding else label
        for label, is_finding in zip(figures.labels(tested), tested["finding"], strict=True)
    ]
    chosen = controls.choose_by_label("Behaviour", "effect", dict(zip(keys, labels, strict=True)))
    return tested.iloc[keys.index(chosen)]


def show_course(row: pd.Series, course: pd.DataFrame) -> None:
    if course.empty:
        st.caption("A course over time needs a behaviour that was measured in at least two intervals.")
        return
    show_chart(figures.course_plot(effects, row, course), file_name("course"), figures.course_caption(effects, row))


def show_parts(row: pd.Series) -> None:
    """Whichever it has of class means, effects within and between, and companions."""
    behaviour = Behaviour.from_row(row)
    if len(behaviour.rows_in(effects.class_means)):
        caption = "The means allow for the covariates, and for people who recur."
        show_chart(figures.class_means_plot(effects, row), file_name("class-means"), caption)
    if len(behaviour.rows_in(effects.split)):
        show_chart(figures.split_plot(effects, row), file_name("within-between"), figures.split_caption(effects))
    if len(companions := figures.companions_table(effects, row)):
        show_table(companions, file_name("companions"), "The other findings of its set, and their correlation with it.")


def importance_sentence(behaviour: Behaviour) -> str:
    model = view.find_model(view.group)
    if model is None or not has_predictions(model):
        return "This run has no prediction model with SHAP importances for this outcome and group."
    shares = behaviour_shares(view.importance(model))
    own = behaviour.rows_in(shares)
    if not own["share"].any():
        return f"{model_title(model)}: this model does not rely on it."
    share = own["share"].iloc[0]
    sentence = (
        f"{model_title(model)}: it ranks {(shares['share'] > share).sum() + 1:,} of {len(shares):,} behaviours by SHAP "
        f"importance, with {share:.1%} of the total."
    )
    if model["verdict"] != "above_chance":
        sentence += " That model was not shown to beat chance, so its importances may be noise."
    return sentence


def link_to_conversation(observation: pd.Series, behaviour: Behaviour) -> None:
    """To the timeline of that behaviour, which has a line for each person."""
    side = behaviour.side if behaviour.side == "pair" else "self"
    target = {"conversation": observation["conversation"], "view": "Timeline"}
    target |= {"behaviour": str(behaviour._replace(side=side)), "run": str(view.run_id)}
    if pd.notna(observation["participant"]):
        target["person"] = observation["participant"]
    fact = shown_outcome(effects.summary).fact(observation)
    label = f"{observation['conversation']}: {number_text(observation['value'])}, and {fact}"
    query = st.query_params.to_dict() | target
    st.page_link(PAGES["Conversation"][0], label=literal(label), icon=":material/forum:", query_params=query)


def show_extremes(data: pd.DataFrame, behaviour: Behaviour) -> None:
    """A conversation is listed once, though a pair's behaviour is in it for each person."""
    for title, ascending in (("Highest", False), ("Lowest", True)):
        rows = data.sort_values("value", ascending=ascending, kind="stable").drop_duplicates("conversation")
        with st.container(gap=None):
            st.markdown(f"**{title} in this behaviour**")
            for _, observation in rows.head(min(EXTREMES, len(rows) // 2)).iterrows():
                link_to_conversation(observation, behaviour)


def one_behaviour() -> None:
    require_tested()
    row = choose_behaviour()
    behaviour = Behaviour.from_row(row)
    key = (view.run_id, effects.outcome, effects.group, behaviour)
    data = view.source.ask(effect_queries.raw_data, *key)
    show_text(finding_wording.behaviour_sentences(effects, row))
    st.caption(literal(importance_sentence(behaviour)))
    left, right = st.columns(2, gap="large")
    with left:
        show_chart(figures.raw_data_plot(effects, row, data), file_name("raw-data"), figures.raw_data_caption(data))
        show_extremes(data, behaviour)
    with right:
        show_course(row, view.source.ask(effect_queries.course, *key))
        show_parts(row)


show_sentences()
controls.show_section("findings", {"Forest plot": forest_plot, "Table": table, ONE_BEHAVIOUR: one_behaviour})
