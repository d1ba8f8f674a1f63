"""One conversation: its facial dynamics, both people's behaviour, and what its predictions rest on."""

import pandas as pd
import streamlit as st

from convolens.core.features.conversation_level import EVERYONE, SPREAD, conversation_level
from convolens.core.features.table import FeatureTable
from convolens.core.figures import importance, performance
from convolens.core.figures.outcome_kinds import shown_outcome
from convolens.core.figures.style import text
from convolens.core.figures.verdict_wording import covariate_names, has_predictions
from convolens.core.figures.wording import behaviour_labels
from convolens.core.results.queries import ResultsFile
from convolens.pages.shared import controls, viewer
from convolens.pages.shared.output import show_chart, show_text, stop, warn_of_noise
from convolens.pages.shared.page import open_page
from convolens.pages.shared.view import ONLY_VERDICTS

OVER_PEOPLE = {EVERYONE: "everyone (mean)", SPREAD: "spread (standard deviation)"}

view = open_page("Conversation")
recordings = view.of_run("recordings")
is_of_conversation = (view.observations["level"][view.observations["outcome"] == view.outcome] == "conversation").any()
lead = st.empty()  # It stands above the controls that it depends on.


def choose_person(is_second: bool = False) -> tuple[str, str]:
    """A conversation, and a person in it."""
    conversations = recordings["conversation"].unique().tolist()
    left, right = st.columns(2)
    with left:
        if is_second:
            second = conversations[1 % len(conversations)]
            chosen = controls.choose("Other conversation", "conversation2", conversations, default=second)
        else:
            chosen = controls.choose("Conversation", "conversation", conversations)
    participants = recordings["participant"][recordings["conversation"] == chosen].tolist()
    label, key = ("Other person", "person2") if is_second else ("Person", "person")
    with right:
        return chosen, controls.choose(label, key, participants)


conversation, person = choose_person()
people = recordings[recordings["conversation"] == conversation].set_index("participant")


def lead_sentence() -> str:
    observations = view.observations[view.observations["conversation"] == conversation]
    is_shown = (observations["outcome"] == view.outcome) | (observations["level"] == "conversation")
    facts = [shown_outcome(row).fact(row) for _, row in observations[is_shown].iterrows()]
    sentence = f"In {conversation}, {' and '.join(people.index)} met"
    if facts:
        sentence += f": {'; '.join(facts)}"
    return f"{sentence}."


def facial_dynamics() -> None:
    viewer.show_face(view, viewer.load_face(view, conversation, person))


def side_by_side() -> None:
    other = choose_person(is_second=True)
    viewer.show_side_by_side(view, [viewer.load_face(view, conversation, person), viewer.load_face(view, *other)])


def over_people(values: pd.DataFrame) -> pd.DataFrame:
    """What a model of the whole conversation sees of its people's own values, with each side as the `participant`."""
    wide = values.pivot(index="participant", columns="position", values="value")
    own = FeatureTable(pd.DataFrame({"position": wide.columns, "side": "self"}), wide.to_numpy(float))
    derived = conversation_level(own, pd.Series(conversation, wide.index))
    return derived.columns.assign(participant=derived.columns["side"].map(OVER_PEOPLE), value=derived.values[0])


def timeline() -> None:
    features = view.filtered(view.features)
    features = features[features["interval_index"].notna() & (features["side"] != "partner")]
    if features.empty:
        stop("There are no features by interval within these filters.")
    behaviours = features["modality"] + "/" + features["side"] + "/" + features["name"]
    words = [label.removeprefix("Own ") for label in behaviour_labels(features)]
    labels = dict(zip(behaviours, words, strict=True))
    behaviour = controls.choose_by_label("Behaviour", "behaviour", labels, default="visual/self/AU12_median")
    chosen = features[behaviours == behaviour]
    intervals = dict(zip(chosen["position"], map(view.timeline.label, chosen["interval_index"]), strict=True))
    values = view.source.ask(ResultsFile.conversation_features, view.run_id, conversation, tuple(intervals))
    if is_of_conversation and (chosen["side"] == "self").all():
        values = pd.concat([values, over_people(values)])
    lines = pd.DataFrame(
        {"series": values["participant"], "x": values["position"].map(intervals), "value": values["value"]}
    )
    show_chart(performance.line_plot(lines, "", text(labels[behaviour])), "timeline")


def prediction() -> None:
    subject = conversation if is_of_conversation else f"{person} in {conversation}"
    no_prediction = f"This run has no prediction of this outcome for {subject}."
    model = view.find_model(view.group if is_of_conversation else people.at[person, "decision_group"])
    if model is None:
        stop(no_prediction)
    if not has_predictions(model):
        stop(ONLY_VERDICTS)
    explanations = view.source.ask(ResultsFile.explanation, int(model["model_id"]), conversation, person)
    if explanations.empty:
        stop(no_prediction)
    warn_of_noise(model)
    explanation = explanations.iloc[0]
    outcome = shown_outcome(model)
    caption = f"Here {outcome.fact(explanation)}. Held out, the model {outcome.estimate_clause(explanation)}."
    if covariate_names(model):
        caption += " That leaves out what the covariates explain."
    estimate = explanation[outcome.estimate_column]
    scale = outcome.estimate_axis(explanation["predicted"])
    chart = importance.waterfall(view.importance(model), explanation, estimate, scale, view.timeline)
    show_chart(chart, view.file_name("waterfall"), caption)


with lead:
    show_text(lead_sentence())
sections = {"Timeline": timeline, "Prediction": prediction}
if pd.notna(view.run["trace_table"]):
    sections = {"Facial dynamics": facial_dynamics, "Side by side": side_by_side} | sections
controls.show_section("view", sections)
