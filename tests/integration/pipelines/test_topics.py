import json

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_limits

from convolens.core.evaluation.topics import head
from convolens.core.evaluation.topics.splits import TopicSplitter
from convolens.core.features.gadf import network
from convolens.core.features.gadf.field import field_vectors
from convolens.core.figures.methods import methods
from convolens.core.figures.performance import model_roc_curves
from convolens.core.figures.verdict_wording import verdict_sentence
from convolens.core.pretrained import Pretrained
from convolens.core.results.queries import ResultsFile
from convolens.core.simulation.topics import UNITS, TopicCorpus
from convolens.core.study.settings import Topics
from tests.helpers import FAST_TOPICS, convolens, copy_study, query, run_study
from tests.small_network import save_small_network

MODELS = "(FROM models WHERE analysis = 'topics')"
MAIN = f"FROM {MODELS} WHERE role = 'main'"
SETTINGS = [*FAST_TOPICS, "statistics.stability_permutations=0"]
# Leaves out only the explanation of the per-interval duration control, which `topic_study` has.
NARROWED = {"only": "topics", "learners": "multiscale"}
ACCURACY = f"""SELECT variant, avg(value) FROM {MODELS} JOIN metrics USING (model_id)
               WHERE metrics.metric = 'accuracy' GROUP BY 1"""


@pytest.fixture
def one_thread():
    """As in a run's tasks. On a busy computer, more threads only wait for each other."""
    import torch

    torch.set_num_threads(1)
    with threadpool_limits(1):
        yield


def analysed(folder, *settings, **corpus):
    """The accuracy of each variant."""
    list(TopicCorpus(**{"size": 2, "frame_rate": 2} | corpus).write(folder))
    run_study(folder, *SETTINGS, "topics.controls=[]", *settings, **NARROWED)
    return dict(query(folder, ACCURACY).values)


def test_dynamics_are_found_and_every_control_runs_on_the_same_folds(topic_study):
    accuracy = dict(query(topic_study, ACCURACY).values)
    names = "main unmasked speech_timing shuffled levels static duration_missing without_AU04 without_AU06 without_AU12"
    assert set(accuracy) == {*names.split(), "first_2", "middle_2", "last_2"}
    assert accuracy["main"] >= 0.85
    assert np.mean([accuracy[name] for name in ("shuffled", "speech_timing", "static")]) < 0.7
    assert query(topic_study, MAIN)["verdict"].tolist() == ["above_chance"]
    assert (
        len(query(topic_study, f"SELECT DISTINCT conversation, fold FROM predictions JOIN {MODELS} USING (model_id)"))
        == 20
    )
    first = query(topic_study, f"FROM predictions JOIN {MODELS} USING (model_id)").iloc[0]
    assert first["class_probabilities"][first["predicted"]] == first["probability"]
    assert {"speech_free_ks", "lost_frames_share", "fleiss_kappa"} <= set(
        query(topic_study, "FROM topic_statistics")["name"]
    )


def test_each_model_has_an_outcome_a_role_and_parameters(topic_study):
    models = query(topic_study, f"FROM {MODELS}")
    roles = {model.variant: (model.role, json.loads(model.parameters)) for model in models.itertuples()}
    assert set(models["outcome"]) == {"topic"}
    assert roles["main"] == ("main", {})
    assert roles["shuffled"] == ("control", {"control": "shuffled"})
    assert roles["without_AU06"] == ("control", {"control": "without_unit", "unit": "AU06"})
    assert roles["middle_2"] == ("segment", {"position": "middle", "minutes": 2})


def test_the_pretrained_networks_saliency_points_to_a_planted_stretch(tmp_path):
    accuracy = analysed(tmp_path, circles=14, planted="stretch", minutes=(15, 15))
    assert accuracy["main"] > 0.8
    by_fifth = query(
        tmp_path, "SELECT floor(start_seconds / 180) AS fifth, sum(share) AS share FROM saliency GROUP BY 1"
    )
    assert by_fifth.set_index("fifth")["share"].idxmax() == 3


def test_dynamics_beat_every_rival_and_the_headline_is_what_was_tested(topic_study):
    results = ResultsFile(topic_study / "results.duckdb")
    models = results.models(1).query("analysis == 'topics'").set_index("variant", drop=False)
    main = models.loc["main"]
    assert "facial dynamics" in verdict_sentence(main)
    assert models.loc[["speech_timing", "shuffled", "levels"], "permutations"].min() >= 39
    compared = results.of_model("comparisons", int(main["model_id"])).set_index("against")
    assert compared["other"].to_dict() == models.loc[["speech_timing", "shuffled", "levels"], "value"].to_dict()

    test_scores = results.of_model("test_scores", int(main["model_id"]))
    (curve,) = model_roc_curves(results.predictions(int(main["model_id"])), test_scores).figure.data
    assert [main["test_value"], np.trapezoid(curve.y, curve.x)] == pytest.approx([main["value"]] * 2, abs=0.002)
    assert main["chance"] == pytest.approx(results.of_model("permutations", int(main["model_id"]))["value"].mean())
    untested = models[models["p_value"] > 0.05]
    assert (untested["low"] <= untested["chance"]).all()


@pytest.mark.parametrize(
    ("planted", "rival", "reason"),
    [("speech_timing", "speech_timing", "could be speech timing"), ("level", "levels", "the faces' overall levels")],
)
def test_what_is_not_dynamics_is_not_called_so(tmp_path, caplog, planted, rival, reason):
    caplog.set_level("INFO", "convolens")
    analysed(tmp_path, save_small_network(tmp_path), circles=16, planted=planted, minutes=(6, 6))
    main = query(tmp_path, MAIN).iloc[0]
    assert main["verdict"] == "above_chance"
    assert rival in main["controls_not_beaten"]
    assert query(tmp_path, f"FROM {MODELS} WHERE variant = '{rival}'")["p_value"].item() <= 0.05
    assert reason in caplog.text
    assert "facial dynamics" not in caplog.text


def test_duration_alone_fools_only_its_control(tmp_path, caplog):
    caplog.set_level("INFO", "convolens")
    small_network = save_small_network(tmp_path)
    accuracy = analysed(tmp_path, small_network, circles=12, planted="nothing", minutes=(2, 3))
    assert accuracy["duration_missing"] == 1
    assert "duration" in query(tmp_path, MAIN)["covariates"].item()
    results = ResultsFile(tmp_path / "results.duckdb")
    main = results.models(1).query("analysis == 'topics' and role == 'main'").iloc[0]
    assert "all but decide this outcome" in verdict_sentence(main)
    assert "so the network could not be tested" in methods(results, 1)

    run_study(tmp_path, *SETTINGS, small_network, "default_covariates=[]", **NARROWED)
    [verdict] = [line for line in caplog.messages if "image network: Not distinguishable from chance" in line]
    assert "Duration and missing data alone predict" in verdict


def test_a_declared_covariate_is_allowed_for(tmp_path):
    """The sites differ in how faces move. A quarter of each site's conversations have the other site's topic."""
    list(TopicCorpus(circles=16, size=2, minutes=(6, 6), frame_rate=2).write(tmp_path))
    rows = pd.read_csv(tmp_path / "recordings.csv").sort_values(["topic", "conversation"], ignore_index=True)
    rows["site"] = np.repeat(["north", "south"], 16)
    rows["topic"] = np.repeat(["work", "play", "work", "play"], [12, 4, 4, 12])
    rows["room"] = rows["topic"] + " room"
    rows.to_csv(tmp_path / "recordings.csv", index=False)
    (tmp_path / "study.toml").write_text('covariates = ["site"]\n')
    run_study(tmp_path, *SETTINGS, save_small_network(tmp_path), **NARROWED)
    main = query(tmp_path, MAIN).iloc[0]
    assert "site" in main["covariates"]
    assert list(main["confounds"]) == ["room"]
    assert main["verdict"] == "not_distinguishable"
    assert query(tmp_path, f"FROM {MODELS} WHERE variant = 'covariates'")["test_value"].item() > 0.6


def test_real_calls_in_which_each_pair_meets_under_every_topic(samples, tmp_path):
    study = copy_study(samples / "video-calls", tmp_path / "study")
    rows = pd.read_csv(study / "recordings.csv")
    rows[rows["conversation"].str.match(r"d[1-7]_")].to_csv(study / "recordings.csv", index=False)
    assert "speech was not masked" in run_study(study, *SETTINGS, save_small_network(study), **NARROWED)
    folds = query(
        study,
        f"""SELECT count(DISTINCT fold) AS n FROM predictions JOIN {MODELS} USING (model_id)
            GROUP BY split_part(conversation, '_', 1)""",
    )
    assert folds["n"].tolist() == [1] * 7
    assert "needs AU04" in convolens("check", study, "--set=topics.action_units=[4, 12]", status=2)


@pytest.mark.usefixtures("one_thread")
def test_the_pretrained_network_tells_evenly_spread_episodes_from_bursts():
    random = np.random.default_rng(0)
    corpus = TopicCorpus(frame_rate=2)
    model = Pretrained.from_hub(Topics().model, "topics.model")
    labels = np.arange(20) % 2
    embeddings = []
    for topic in labels:
        vectors = [field_vectors(corpus.unit(unit, topic, 360, random)) for unit in UNITS]
        embeddings.append(network.describe(model, np.array([[vectors]])))
    result = head.cross_validate(head.gram_matrices(np.array(embeddings)), labels, TopicSplitter(np.arange(20), 0), 0)
    assert (result.probability.argmax(axis=1) == labels).mean() >= 0.85


@pytest.mark.usefixtures("one_thread")
def test_the_order_of_the_people_does_not_matter():
    series = np.random.default_rng(0).random((3, 2, 3, 500))
    vectors, model = np.apply_along_axis(field_vectors, 3, series), Pretrained.from_hub(Topics().model, "topics.model")
    described = network.describe(model, vectors)
    assert described.shape == (7, 2 * 512)
    assert network.describe(model, vectors[::-1]) == pytest.approx(described, abs=1e-5)
