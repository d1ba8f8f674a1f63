"""One conversation: its facial dynamics, both people's behaviour, and why each decision was predicted."""

import pandas as pd
import streamlit as st

from convolens.core.figures import importance, performance
from convolens.core.figures.style import text
from convolens.core.figures.wording import behaviour_labels
from convolens.core.results.queries import ResultsFile
from convolens.pages.shared import controls, viewer
from convolens.pages.shared.output import show_chart, show_text, stop, warn_of_noise
from convolens.pages.shared.page import open_page

view = open_page("Conversation")
recordings = view.of_run("recordings")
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
    facts = [f"{name} said {answer}" for name, answer in people["decision"].dropna().items()]
    facts += [f"the topic was {topic}" for topic in people["topic"].dropna().unique()]
    sentence = f"In {conversation}, {' and '.join(people.index)} met"
    if facts:
        sentence += f": {'; '.join(facts)}"
    return f"{sentence}."


def facial_dynamics() -> None:
    viewer.show_face(view, viewer.load_face(view, conversation, person))


def side_by_side() -> None:
    other = choose_person(is_second=True)
    viewer.show_side_by_side(view, [viewer.load_face(view, conversation, person), viewer.load_face(view, *other)])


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
    lines = pd.DataFrame(
        {"series": values["participant"], "x": values["position"].map(intervals), "value": values["value"]}
    )
    show_chart(performance.line_plot(lines, "", text(labels[behaviour])), "timeline")


def decision() -> None:
    no_prediction = f"This run has no prediction of {person}'s decision in {conversation}."
    model = view.find_model(people.at[person, "decision_group"])
    if model is None:
        stop(no_prediction)
    explanations = view.source.ask(ResultsFile.explanation, int(model["model_id"]), conversation, person)
    if explanations.empty:
        stop(no_prediction)
    warn_of_noise(model)
    explanation = explanations.iloc[0]
    caption = (
        f"{person} said {explanation['label']}. Without seeing these people, the model gave a yes "
        f"{explanation['probability']:.0%}."
    )
    show_chart(importance.waterfall(view.importance(model), explanation, view.timeline), "waterfall", caption)


with lead:
    show_text(lead_sentence())
sections = {"Timeline": timeline, "Decision": decision}
if pd.notna(view.run["trace_table"]):
    sections = {"Facial dynamics": facial_dynamics, "Side by side": side_by_side} | sections
controls.show_section("view", sections)
