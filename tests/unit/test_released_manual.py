"""The commands, settings, tables and examples in the manual of 0.1.0 must work in every later release.

They are copied from that manual, so never change one to make a test pass. CHANGELOG.md has the deliberate exceptions.
"""

import json
import shlex
from dataclasses import fields
from functools import reduce

import duckdb
import pytest
import typer

from convolens import analyse
from convolens.core.simulation.designs import Scenario
from convolens.core.study.recordings import Recording
from convolens.core.study.settings_file import load_settings
from convolens.pipelines.cli.commands import app
from tests.helpers import released_results, write

COMMANDS = [
    "demo",
    "demo my-demo --no-serve",
    "init my-study",
    "init my-study --from recordings --pattern {conversation}_{participant}",
    "check my-study --preset quick --only topics --analysis seeds --set seed=1 --jobs 2",
    "run my-study --only features",
    "run my-study --only decisions --group female --group male --set seed=1 --set language=ja --jobs 2",
    "run my-study --feature-set all --feature-set visual --learner forest --learner logistic",
    "run my-study --analysis minutes --analysis groups",
    "run my-study --preset paper --scheduler tcp://127.0.0.1:8786",
    "serve results.duckdb --port 8600",
    "serve my-study --host 0.0.0.0 --allow-reruns",
    "report my-study --run 1 --output report.html",
    "export my-study --format csv",
    "export my-study --run 1 --format parquet --table models --output tables",
]

DESCRIPTORS = """F0 loudness jitter shimmer HNR alpha_ratio hammarberg_index spectral_flux low_tilt mid_tilt mfcc1 mfcc2
    mfcc3 mfcc4 H1_H2 H1_A3 F1_frequency F1_bandwidth F1_amplitude F2_frequency F2_bandwidth F2_amplitude F3_frequency
    F3_bandwidth F3_amplitude"""

# Each setting, with the values that the manual names.
SETTINGS = {
    "preset": ["quick", "standard", "paper"],
    "seed": [0],
    "language": ["ja", "en"],
    "intervals.seconds": [60, 30],
    "intervals.count": [10],
    "tracking.tracker": ["openface", "py-feat"],
    "tracking.openface": ["FeatureExtraction"],
    "tracking.face_score": [0.5, 0.99],
    "transcription.enabled": [False, True],
    "transcription.model": ["openai/whisper-small"],
    "face.frame_rate": [30],
    "face.min_confidence": [0, 0.75, 0.9],
    "face.correlate_failed_frames": [False, True],
    "speech.threshold_db": [-30],
    "speech.with_laughter": [False, True],
    "speech.turn_taking": [False, True],
    "speech.from_video": [False, True],
    "audio.descriptors": [DESCRIPTORS.split()],
    "audio.statistics": [["mean", "sd", "median", "min", "max", "p10", "p90", "slope"]],
    "text.similarity": [False, True],
    "text.model": ["sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"],
    "decisions.column": ["decision"],
    "decisions.positive": [["yes"], ["4", "5"]],
    "decisions.hold_out": ["counterparts", "participant"],
    "decisions.missing": ["median", "complete_cases"],
    "decisions.learners": [["forest", "multiscale", "logistic"]],
    "decisions.clip_outliers": [0, 0.05],
    "decisions.each_modality": [False, True],
    "decisions.logistic_c": [1],
    "decisions.training_shares": [[0.25, 0.5, 0.75, 1]],
    "search.n_estimators": [[100], [50, 100, 200, 300]],
    "search.max_depth": [[5, 10], [3, 5, 10, 20, "none"]],
    "search.min_samples_split": [[2, 20], [2, 5, 10, 20]],
    "search.min_samples_leaf": [[2, 8], [1, 2, 4, 8]],
    "search.max_features": [["sqrt"], ["log2", "sqrt", 0.05]],
    "search.class_weight": [["none", "balanced"]],
    "search.max_samples": ["all", 1000],
    "search.inner_folds": [15, "all"],
    "removal.enabled": [False, True],
    "removal.percentile": [5],
    "removal.floor": [10],
    "removal.patience": [3],
    "removal.tolerance": [0.01],
    "topics.column": ["topic"],
    "topics.action_units": [["AU04", "AU06", "AU12"]],
    "topics.seconds": [120, "whole"],
    "topics.average_first": [False, True],
    "topics.model": ["microsoft/resnet-18"],
    "topics.controls": [["unmasked", "speech_timing", "shuffled", "static", "each_unit"]],
    "topics.segment_minutes": [[2, 3, 4, 5, 6, 7]],
    "topics.episode_threshold": [1, 0.5],
    "topics.scale_descriptors": [False, True],
    "statistics.stability_permutations": [3],
    "statistics.permutations": [199, 159],
    "statistics.bootstraps": [10_000],
    "statistics.resample": ["independent_units", "participants"],
    "statistics.raw_auc": [False, True],
    "analyses.run": [["permutation", "seeds", "minutes", "sensitivity", "groups"]],
    "analyses.permutations": [99],
    "analyses.seeds": [5],
}

STUDY_TOML = """
features = "features.csv"
ratings = "ratings.csv"

[decisions]
positive = [4, 5]
negative = [1, 2, 3]

[[simulation.planted]]
modality = "visual"
signal = "AU12"
side = "partner"
intervals = [2]
size = 1.5
group = "female"
"""

RECORDINGS_COLUMNS = """conversation participant group decision topic cluster face audio transcript video face_id
    speaker channel crop frame_rate start end face_start audio_start transcript_start"""

TABLES = {
    "format": "version",
    "runs": "run_id started finished preset settings versions simulated log feature_table trace_table",
    "inputs": "run_id file bytes sha256",
    "notes": "run_id step decision_group message",
    "recordings": "run_id conversation participant decision_group decision topic cluster duration transcript_source",
    "features": "run_id conversation participant interval_index modality side name value",
    "coverage": "run_id conversation participant interval_index modality share",
    "adjacent_correlations": "run_id decision_group interval_index modality side name r n",
    "interval_correlations": "run_id decision_group modality interval_a interval_b median_abs_r",
    "synchrony": "run_id modality name real pseudo difference low high p_value p_adjusted n",
    "group_differences": """run_id group_a group_b modality side name effect_a effect_b difference low high p_value
        p_adjusted""",
    "models": """run_id model_id analysis decision_group feature_set learner variant verdict p_value p_adjusted
        test_auc permutations control_predicts n_rows n_features resampled pipeline_auc pipeline_p""",
    "folds": "model_id fold role conversation participant",
    "predictions": """model_id fold conversation participant label predicted probability base_value base_rate score
        shap_factor class_probabilities""",
    "metrics": "model_id metric value low high",
    "confusion": "model_id label predicted n",
    "comparisons": """model_id against n_rows weighted_f1 other other_low other_high difference low high p_value
        p_adjusted""",
    "learning_curve": "model_id share n_train metric value low high",
    "fold_settings": """model_id fold n_estimators max_depth min_samples_split min_samples_leaf max_features
        class_weight inner_f1 n_features""",
    "removal_path": "model_id fold step n_features weighted_f1 chosen",
    "kept_features": "model_id fold interval_index modality side name",
    "permutations": "model_id test number roc_auc",
    "shap_values": "model_id fold conversation participant interval_index modality side name value",
    "importance": "model_id position interval_index modality side name value low high share retention chance_high",
    "interval_shares": "model_id modality interval_index value low high chance_low chance_high",
    "fold_jaccard": "model_id fold_a fold_b jaccard",
    "saliency": "model_id conversation participant action_unit start_seconds end_seconds share",
    "topic_statistics": "run_id section name subject value low high p_value n",
    "ratings": "run_id rater conversation topic guess confidence decision_time",
    "rater_accuracy": "run_id rater n accuracy",
    "conversation_accuracy": "run_id conversation topic n accuracy",
}

SQL_EXAMPLE = """
SELECT decision_group, verdict, p_adjusted, value AS roc_auc, low, high
FROM models JOIN metrics USING (model_id)
WHERE run_id = (SELECT max(run_id) FROM runs) AND variant = 'main' AND metric = 'roc_auc'
"""


@pytest.fixture(scope="module")
def new_results():
    study = Scenario("20 pairs", behaviours=2, intervals=2).draw(seed=0)
    return analyse(
        study.recordings.rename(columns={"result": "decision"}),
        study.features,
        preset="quick",
        decisions={"learners": ["forest"]},
        search={"n_estimators": 3},
        statistics={"permutations": 39, "bootstraps": 100, "stability_permutations": 0},
        jobs=1,
    )


@pytest.fixture(params=["written by 0.1.0", "written today"])
def connection(request, tmp_path):
    is_new = request.param == "written today"
    path = request.getfixturevalue("new_results").path if is_new else released_results(tmp_path)
    with duckdb.connect(path, read_only=True) as connection:
        yield connection


@pytest.mark.parametrize("line", COMMANDS)
def test_the_command_line_is_understood(line):
    """It is parsed, and not run."""
    name, *arguments = shlex.split(line)
    context = typer.main.get_command(app).commands[name].make_context(name, arguments)
    assert context.args == []


@pytest.mark.parametrize("name", SETTINGS)
def test_the_setting_takes_its_values_from_the_file_and_the_command_line(tmp_path, name):
    for value in SETTINGS[name]:
        assignment = f"{name}={json.dumps(value)}"
        from_file = load_settings(write(tmp_path, "study.toml", assignment))
        assert reduce(getattr, name.split("."), from_file) == value
        assert load_settings(overrides=[assignment]) == from_file


def test_files_ratings_as_decisions_and_planted_effects_are_written_as_before(tmp_path):
    settings = load_settings(write(tmp_path, "study.toml", STUDY_TOML))
    assert (settings.features.file, settings.ratings.file) == ("features.csv", "ratings.csv")
    assert (settings.decisions.positive, settings.decisions.negative) == (["4", "5"], ["1", "2", "3"])
    assert [effect.signal for effect in settings.simulation.planted] == ["AU12"]


def test_the_recordings_table_has_its_columns():
    assert set(RECORDINGS_COLUMNS.split()) <= {field.name for field in fields(Recording)}


def test_each_table_starts_with_its_released_columns(connection):
    for table, names in TABLES.items():
        columns = names.split()
        assert connection.sql(f"FROM {table}").columns[: len(columns)] == columns


def test_the_sql_example_gives_each_groups_verdict(connection):
    rows = connection.sql(SQL_EXAMPLE).df()
    assert set(rows["verdict"]) & {"above_chance", "not_distinguishable"}
    assert rows["roc_auc"].between(rows["low"], rows["high"]).all()
