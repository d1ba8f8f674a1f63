import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from convolens.core.simulation.corpus import Corpus
from convolens.core.study.folder import StudyFolder
from convolens.pipelines.runtime import workers
from convolens.pipelines.runtime.run_state import only_run
from tests.helpers import FAST, FAST_FLAGS, convolens, copy_study, query, run_study, write

MAIN = "SELECT model_id FROM models WHERE decision_group = 'female' AND variant = 'main' AND learner = 'forest'"


@pytest.fixture(scope="module")
def small_study(tmp_path_factory):
    """16 simulated conversations of 3 minutes, with one run."""
    folder = tmp_path_factory.mktemp("small")
    list(
        Corpus(events=4, per_group=2, minutes=3, frame_rate=2, with_talk=False, with_topics=False, effects=()).write(
            folder
        )
    )
    run_study(folder, *FAST)
    return folder


def test_the_planted_effect_is_found_in_its_modality_and_minute(finished_study):
    verdicts = query(finished_study, "SELECT decision_group, verdict FROM models WHERE variant = 'main'")
    assert set(map(tuple, verdicts.values)) == {("female", "above_chance"), ("male", "not_distinguishable")}
    top = query(finished_study, f"FROM importance WHERE model_id IN ({MAIN}) ORDER BY value DESC").iloc[0]
    assert (top["modality"], top["interval_index"], top["side"], top["name"][:4]) == ("visual", 1, "partner", "AU12")
    shares = query(
        finished_study, f"FROM interval_shares WHERE modality = 'all' AND model_id IN ({MAIN}) ORDER BY value DESC"
    )
    assert (shares["interval_index"][0], shares["value"].sum()) == (1, pytest.approx(1))


def test_stored_shap_values_add_up_to_every_prediction(finished_study):
    gaps = query(
        finished_study,
        """SELECT abs(base_value + sum(value) - probability) AS gap
           FROM predictions JOIN shap_values USING (model_id, fold, conversation, participant)
           GROUP BY model_id, conversation, participant, base_value, probability""",
    )["gap"]
    assert len(gaps) == len(query(finished_study, "FROM predictions"))
    assert gaps.max() < 1e-6


def test_stored_folds_share_nobody_between_training_and_test(finished_study):
    people = query(
        finished_study,
        """SELECT count(DISTINCT role) AS roles FROM folds JOIN recordings USING (conversation)
           GROUP BY model_id, fold, recordings.participant""",
    )
    assert len(people) > 1000
    assert people["roles"].max() == 1


def test_the_headline_is_the_tested_figure_and_follows_from_the_stored_scores(finished_study):
    headlines = "FROM models JOIN metrics USING (model_id) WHERE metric = headline_metric"
    model = query(finished_study, f"{headlines} AND model_id IN ({MAIN})").iloc[0]
    rows = query(finished_study, f"FROM test_scores WHERE model_id IN ({MAIN})")
    aucs, information = [], []
    for _, fold in rows.groupby("stratum"):
        yes, no = (fold.loc[fold["label"] == answer, "weight"].sum() for answer in ("yes", "no"))
        aucs.append(roc_auc_score(fold["label"] == "yes", fold["score"], sample_weight=fold["weight"]))
        information.append(yes * no / (yes + no))
    assert model["value"] == pytest.approx(np.average(aucs, weights=information))
    assert model["value"] == model["test_auc"]
    assert model["chance"] == pytest.approx(
        query(finished_study, f"FROM permutations WHERE model_id IN ({MAIN})")["value"].mean()
    )


def test_jobs_row_order_and_narrowing_change_no_number(small_study, tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "WORTH_WORKERS", 0)  # Or so little work would stay in one process.
    study = copy_study(small_study, tmp_path / "study")
    (study / ".convolens" / "cache").rename(tmp_path / "old cache")
    pd.read_csv(study / "recordings.csv").sample(frac=1, random_state=0).to_csv(study / "recordings.csv", index=False)
    convolens("run", study, *FAST_FLAGS, "--jobs=2", "--group=Female")
    first, second = query(study, f"{MAIN} ORDER BY run_id")["model_id"].tolist()
    for table in ("predictions", "shap_values", "metrics", "importance", "permutations"):
        sql = f"SELECT * EXCLUDE (model_id) FROM {table} WHERE model_id = ? ORDER BY ALL"
        pd.testing.assert_frame_equal(query(study, sql, first), query(study, sql, second), check_exact=True)
    assert query(study, f"FROM models WHERE model_id IN ({MAIN})")["p_adjusted"].nunique() == 1
    assert len(query(study, "SELECT DISTINCT feature_table FROM feature_rows")) == 1
    assert query(study, "SELECT count(*) AS n FROM features GROUP BY run_id")["n"].tolist() == [32 * 3 * 184] * 2


def test_an_outcome_that_follows_the_duration_is_named(small_study, tmp_path):
    study = copy_study(small_study, tmp_path / "study")
    table = pd.read_csv(study / "recordings.csv")
    yes = table["conversation"].isin(table.query("group == 'female' and decision == 'yes'")["conversation"])
    table.assign(end=yes * 20 + 155).to_csv(study / "recordings.csv", index=False)
    assert "all but decide this outcome" in run_study(study, *FAST, groups="female", only="verdicts")


def test_real_video_calls_give_the_known_synchrony(samples, tmp_path):
    study = copy_study(samples / "video-calls", tmp_path / "study")
    run_study(study, only="features")
    means = dict(query(study, "SELECT name, round(avg(value), 3) FROM features GROUP BY name").values)
    assert (means["AU12_correlation"], means["AU06_correlation"]) == (0.194, 0.185)
    smiling = query(study, "FROM synchrony WHERE name = 'AU12_correlation'").iloc[0]
    assert (smiling["real"], smiling["pseudo"]) == (pytest.approx(0.194, abs=1e-3), pytest.approx(0.006, abs=0.025))
    assert smiling["p_adjusted"] < 0.001


def test_check_lists_every_problem_with_status_2(tmp_path):
    write(tmp_path, "recordings.csv", "conversation,participant,face\nc,a,a.csv\nc,b,b.csv\nd,a,c.csv\nd,b,gone.csv\n")
    write(tmp_path, "a.csv", "timestamp,AU12_r\n0,1\n1,oops\n")
    write(tmp_path, "b.csv", "hello\n")
    write(tmp_path, "c.csv", "timestamp,AU12_r\n0,1\n1,2\n")
    report = convolens("check", tmp_path, status=2)
    for part in ("3 problems", "a.csv, row 3", "b.csv: ", "[face]", "'gone.csv' was not found"):
        assert part in report


def test_mixed_trackers_are_refused_with_both_files(tmp_path):
    write(tmp_path, "recordings.csv", "conversation,participant,face\nc,a,a.csv\nc,b,b.csv\n")
    write(tmp_path, "a.csv", "timestamp,AU12_r\n0,1\n1,2\n")
    write(tmp_path, "b.csv", "timestamp,AU12\n0,1\n1,0\n")
    report = convolens("run", tmp_path, status=2)
    assert "'a.csv' is from OpenFace" in report
    assert "'b.csv' is from a plain table" in report


def test_a_second_run_is_refused(tmp_path):
    write(tmp_path, "recordings.csv", "conversation,participant\nc,a\n")
    with only_run(StudyFolder(tmp_path)):
        assert "Another run" in convolens("run", tmp_path, status=2)


def test_init_and_demo_overwrite_nothing(tmp_path):
    convolens("init", tmp_path)
    assert "no rows" in convolens("check", tmp_path, status=2)
    write(tmp_path, "recordings.csv", "mine")
    assert "already a study" in convolens("init", tmp_path, status=2)
    assert "holds other files" in convolens("demo", tmp_path, status=2)
    assert (tmp_path / "recordings.csv").read_text("utf-8") == "mine"
