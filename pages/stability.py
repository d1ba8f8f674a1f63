"""Whether the folds agree on what matters."""

import pandas as pd
import streamlit as st

from convolens.core.explanation import stability
from convolens.core.figures import stability as figures
from convolens.core.figures.wording import behaviour_labels, feature_labels, plain, stability_sentence
from convolens.core.results.queries import ResultsFile
from convolens.pages.shared import controls
from convolens.pages.shared.output import show_chart, show_text, stop
from convolens.pages.shared.page import open_page

view = open_page("Stability")
model = view.explained_model()
features = view.importance(model)
lead = st.empty()  # It stands above the controls that it depends on.


def choose_top(level: str) -> int:
    """How many of each fold's features, behaviours or modalities are compared."""
    available = len(features.drop_duplicates(stability.LEVELS[level]))
    counts = figures.top_counts(available)
    if not counts:
        stop(f"The model has only one {level}, so the folds cannot disagree.")
    with st.container(width=140):
        return controls.choose("Top", "top", counts, default=figures.default_top(available))


with st.container(horizontal=True, vertical_alignment="bottom"):
    level = controls.switch("Compare by", "level", list(stability.LEVELS))
    top = choose_top(level)
rankings = view.source.ask(ResultsFile.rankings, int(model["model_id"]), level)
real_rankings = rankings["ranked"][rankings["permutation"] == 0].tolist()
real, permuted = stability.agreement(rankings, top)


def fold_by_fold() -> None:
    held_out = view.source.ask(ResultsFile.folds, int(model["model_id"]))["held_out"].tolist()
    caption = "Each fold holds out a block of conversations."
    if pd.notna(held_out[0]):
        caption = "People who met the same counterparts share a training set, so their folds agree most."
    show_chart(
        figures.jaccard_heatmap(stability.jaccard(real_rankings, top), held_out), view.file_name("jaccard"), caption
    )


def against_chance() -> None:
    caption = "Folds share training rows, so they agree somewhat even when the outcome is permuted."
    show_chart(figures.jaccard_distribution(real, permuted), view.file_name("jaccard-distribution"), caption)


def labels_at_level(rows: pd.DataFrame) -> list[str]:
    if level == "feature":
        return feature_labels(rows, view.timeline)
    if level == "behaviour":
        return behaviour_labels(rows)
    return [plain(modality) for modality in rows["modality"]]


def selection_frequency() -> None:
    positions, is_in_top = stability.membership(real_rankings, top)
    rows = features.set_index("position").loc[positions].assign(frequency=is_in_top.mean(axis=0))
    rows = view.filtered(rows) if level == "feature" else view.in_modality(rows)
    rows = rows.nlargest(20, "frequency")
    bars = rows.assign(label=labels_at_level(rows))[["label", "modality", "frequency"]]
    caption = view.with_timing_caveat() if level == "feature" else ""
    show_chart(figures.selection_frequency(bars), view.file_name("selection"), caption)


with lead:
    show_text(stability_sentence(real, permuted, top, level))
controls.show_section(
    "stability",
    {"Fold by fold": fold_by_fold, "Against chance": against_chance, "Selection frequency": selection_frequency},
)
