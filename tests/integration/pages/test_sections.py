"""Every section of every page, through Streamlit's own test runner."""

import re
import shutil

import duckdb
import pandas as pd
import pytest
import streamlit as st
from streamlit import config

from convolens import open_results
from convolens.core.simulation.corpus import Corpus
from convolens.core.study.settings import ANALYSES, Effect
from convolens.pages.shared.page import PAGES
from tests.helpers import FAST, dating, feature_study, released_results, run_study
from tests.pages import sections_of, shown_text, texts_of

SMALL_SEARCH = (
    "search = {n_estimators = 9, inner_folds = 2, max_depth = [3], min_samples_split = [2], min_samples_leaf = [2]}"
)
ONE_SMALL_FOREST = ["decisions.learners=forest", "search.n_estimators=9"]
OF_A_MODEL = ["Overview", "Importance", "Time", "Stability", "Conversation"]


@pytest.fixture(scope="module")
def smallest(tmp_path_factory):
    """A lone results file with one modality, one group and one interval."""
    folder = tmp_path_factory.mktemp("smallest")
    rows, features = dating(events=5, per_group=2, signals=1, intervals=1)
    rows.loc[3, "decision"] = None
    study = feature_study(folder / "study", rows.drop(columns="group").assign(comment="none"), features)
    run_study(study, *FAST, *ONE_SMALL_FOREST)
    return shutil.copy(folder / "study" / "results.duckdb", folder / "lone.duckdb")


@pytest.fixture(scope="module")
def timeless(tmp_path_factory):
    """Features of the whole conversation only, one of them constant, with every learner and analysis."""
    rows, features = dating(events=4, per_group=2, signals=1, intervals=1)
    study = feature_study(tmp_path_factory.mktemp("timeless"), rows.drop(columns="group"), features, SMALL_SEARCH)
    table = pd.read_csv(study / "features.csv").drop(columns="interval_index").assign(**{"flat.x": 1})
    table.to_csv(study / "features.csv", index=False)
    changes = [
        f"analyses.run={list(ANALYSES)}",
        "analyses.permutations=19",
        "analyses.seeds=1",
        *FAST[1:],
    ]
    run_study(study, *changes)
    open_results(study).report()
    return study


@pytest.fixture(scope="module")
def unequal(tmp_path_factory):
    """Simulated conversations of 2 to 4 minutes. Run 1 has minutes and the whole, and run 2 has three parts."""
    study = tmp_path_factory.mktemp("unequal")
    effect = Effect(signal="AU12", side="partner", intervals=[0, 1, 2, 3], size=5.0)
    list(
        Corpus(events=4, per_group=2, frame_rate=1, with_talk=False, with_topics=False, effects=(effect,)).write(study)
    )
    recordings = pd.read_csv(study / "recordings.csv")
    recordings["end"] = 120 + 30 * (recordings["conversation"].factorize()[0] % 5)
    recordings.to_csv(study / "recordings.csv", index=False)
    changes = [*FAST, *ONE_SMALL_FOREST]
    run_study(study, *changes, analyses=["minutes", "groups"], groups="female")
    run_study(study, *changes, "intervals.parts=3", analyses=["minutes"])
    return study


@pytest.mark.parametrize(
    ("study", "titles", "parameters"),
    [
        ("finished_study", PAGES, {}),
        (
            "finished_study",
            ["Importance", "Time", "Stability", "Conversation", "Data quality"],
            {
                "modality": "turn_taking",
                "minutes": "1-2",
                "group": "male",
                "level": "behaviour",
                "show": "Traces",
                "split": "side",
            },
        ),
        ("topic_study", PAGES, {"saliency": "True", "window": "2-9", "mask": "False", "show": "Each channel"}),
        ("hostile_study", OF_A_MODEL, {"learner": "multiscale", "level": "modality", "share": "per feature"}),
        ("hostile_study", OF_A_MODEL, {"learner": "logistic", "set": "audio", "modality": "=<b>m</b>"}),
        ("timeless", PAGES, {}),
        ("timeless", OF_A_MODEL, {"set": "flat", "learner": "multiscale"}),
        ("smallest", PAGES, {"run": "99", "minutes": "7-1", "group": "nobody", "outcome": "nothing"}),
    ],
)
def test_every_section_draws(request, opened, study, titles, parameters):
    """The hostile study's own model is drawn on every page further down, under another learner's name."""
    sections = sections_of(opened, request.getfixturevalue(study), titles, **parameters)
    assert sum(len(app.get("plotly_chart")) for _, _, app in sections) >= 3


def test_unequal_conversations_are_shown_whole_or_in_parts(opened, unequal):
    by_feature = ["Importance", "Time", "Stability", "Conversation", "Runs"]
    minutes, parts = (
        {section: text for (_, section), text in texts_of(opened, unequal, titles, run=run).items()}
        for run, titles in (("1", by_feature), ("2", PAGES))
    )
    assert "whole conversation" in minutes["Top features"]
    assert "described the whole conversation" in minutes["History"]
    assert re.search(r"part \d of 3", parts["Top features"])
    assert "this part alone" in parts["Refits by part"]
    del parts["Facial dynamics"], parts["Side by side"]  # They show frames, on the clock.
    everything = " ".join(parts.values()).replace("in minute 0-4 makes a yes", "")  # That is how it was planted.
    assert not re.findall(r'(?i)minutes? \d|"minutes?"', everything)


def test_a_format_1_file_draws_in_the_built_in_words_and_is_not_changed(opened, tmp_path):
    path = released_results(tmp_path)
    before = path.read_bytes()
    texts = texts_of(opened, path)
    assert {title for title, _ in texts} == set(PAGES)
    assert "duration and missing data alone" in texts["Overview", "All models"]
    assert "ROC-AUC (as stored)" in texts["Overview", "All models"]
    assert "smiling (AU12)" in texts["Importance", "Glossary"]
    assert "duration and missing data alone" in texts["Topics", "Controls"]
    assert "models were fitted by scikit-learn" in texts["Runs", "History"]
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (before, [path])


def test_a_learner_and_features_that_are_not_installed_appear_in_their_stored_words(opened, hostile_study, tmp_path):
    path = shutil.copy(hostile_study / "results.duckdb", tmp_path / "shared.duckdb")
    with duckdb.connect(path) as connection:
        connection.execute(
            """UPDATE models SET learner = CASE learner WHEN 'forest' THEN 'oracle' ELSE 'unheard_of_' || learner END;
               UPDATE models SET variant = NULL;
               DELETE FROM learners;
               INSERT INTO learners VALUES (1, 'oracle', 'Delphic oracle', 'The oracle was asked twice.', true);
               DELETE FROM glossary;
               INSERT INTO glossary SELECT DISTINCT 1, modality, name, 'toe tapping', 'Taps a minute.', name, 'toes'
               FROM feature_columns"""
        )
    texts = texts_of(opened, path)
    assert "Delphic oracle" in texts["Overview", "All models"]
    assert "unheard_of_logistic" in texts["Overview", "All models"]
    assert "The oracle was asked twice." in texts["Runs", "History"]
    assert "Taps a minute." in texts["Importance", "Glossary"]
    naming_features = [
        *(("Importance", name) for name in ("Top features", "Direction", "Dependence", "Two groups", "Group test")),
        ("Time", "Neighbouring minutes"),
        ("Stability", "Selection frequency"),
        ("Conversation", "Timeline"),
        ("Conversation", "Prediction"),
    ]
    for place in naming_features:
        assert "toe tapping" in texts[place], place
        assert " s1" not in texts[place], place
    results = open_results(path)
    report = results.report().read_text("utf-8")
    assert all(words in report for words in ("Delphic oracle", "The oracle was asked twice.", "toe tapping"))
    assert "toe tapping" in results.plot("top_features").to_json()


def test_what_was_left_out_is_stored_and_listed(opened, smallest):
    results = open_results(smallest)
    unobserved = results.table("recordings").query("decision.isna()").iloc[0]
    exclusions = results.table("exclusions").set_index("part")
    assert exclusions.loc["column", ["file", "item"]].tolist() == ["recordings.csv", "comment"]
    decision = exclusions.loc["decision", ["conversation", "participant", "reason"]]
    assert decision.tolist() == [unobserved["conversation"], unobserved["participant"], "not observed"]
    text = shown_text(opened(smallest, "pages/quality.py", quality="Left out"))
    assert all(f"<td>{cell}</td>" in text for cell in ("comment", *decision))


def test_without_results_the_demo_is_offered(opened, tmp_path):
    assert [button.label for button in opened(tmp_path).button] == ["Try the demo on simulated data"]


def test_reruns_are_off_for_other_machines_unless_allowed(opened, finished_study, monkeypatch):
    option = config.get_option
    monkeypatch.setattr(st, "get_option", lambda name: "0.0.0.0" if name == "server.address" else option(name))
    assert not opened(finished_study).sidebar.button
    monkeypatch.setenv("CONVOLENS_ALLOW_RERUNS", "1")
    assert opened(finished_study).sidebar.button[0].label == "Rerun the analysis"
