import re
import subprocess
import sys
import time

import pandas as pd
import psutil
import pytest

from convolens.core import ROOT
from convolens.core.study.folder import StudyFolder
from convolens.core.study.settings import Effect
from convolens.pipelines.runtime.run_state import RunState, log_file, read_log
from tests.browser import free_port, wait_for_port
from tests.helpers import (
    COMMAND,
    convolens_process,
    copy_study,
    dating,
    feature_study,
    query,
    run_study,
    write,
)

SETTINGS = """preset = "paper"
search = {n_estimators = [3, 6], max_features = "sqrt", min_samples_split = 2, max_depth = [3, "none"]}
removal.percentile = 25
statistics = {permutations = 39, bootstraps = 100, stability_permutations = 1}
"""
NUMBERS = ("predictions", "shap_values", "metrics", "fold_settings", "removal_path", "kept_features", "permutations")


@pytest.fixture(scope="module")
def studies(tmp_path_factory):
    """A study before any run, and a copy after a plain run of the paper's protocol with a small grid."""
    folder = tmp_path_factory.mktemp("long")
    rows, features = dating(
        events=5, per_group=2, return_rate=0.1, effects=[Effect(signal="s0", side="self", intervals=[1], size=3)]
    )
    rows = rows.assign(
        decision=rows["decision"].where(rows["group"] == "female"), face=[f"{n}.csv" for n in rows.index]
    )
    fresh = feature_study(folder / "fresh", rows, features, SETTINGS)
    table = pd.read_csv(fresh / "features.csv").rename(columns=lambda name: name.replace("visual", "body"))
    table.mask((table.index == 0)[:, None] & (table.columns == "body.s1_p10")).to_csv(
        fresh / "features.csv", index=False
    )
    for row in rows.index:
        write(fresh, f"{row}.csv", "time,AU12\n" + "".join(f"{n},{(n * (row + 2)) % 113}\n" for n in range(0, 180, 3)))
    run_study(copy_study(fresh, folder / "done"))
    return fresh, folder / "done"


def assert_same_numbers(study, reference):
    for table in NUMBERS:
        sql = f"FROM {table} ORDER BY ALL"
        pd.testing.assert_frame_equal(query(study, sql), query(reference, sql), check_exact=True)


def wait_for_step(study, run, step):
    """Until a task of this step is done. The log tells if a busy computer let the whole step pass unseen."""
    folder = StudyFolder(study)
    while not any(line.startswith(step) for line in read_log(log_file(folder))):
        if (state := RunState.read(folder)) and state.step.startswith(step) and state.done:
            return
        assert run.poll() is None
        time.sleep(0.02)


def test_the_papers_tables_are_stored(studies):
    done = studies[1]
    models = query(done, "FROM models").set_index(["feature_set", "learner", "variant"])
    assert (len(models), models["verdict"].ne("exploratory").sum()) == (10, 1)
    assert models.xs(("forest", "main"), level=[1, 2])["n_rows"].to_dict() == {"all": 19, "body": 19, "visual": 20}
    main = int(models.loc[("all", "forest", "main"), "model_id"])
    compared = query(done, "FROM comparisons WHERE model_id = ?", main).set_index("against")
    assert set(compared.index) == {"class_proportion", "majority", "logistic", "no_removal", "body", "visual"}
    assert compared["p_adjusted"].dropna().ge(compared["p_value"][:2]).tolist() == [True, True]
    assert "roc_auc_raw" in query(done, "FROM metrics")["metric"].tolist()
    assert len(query(done, "FROM learning_curve WHERE model_id = ?", main)) == 8
    kept = query(done, "SELECT count(*) AS n FROM kept_features WHERE model_id = ? GROUP BY fold ORDER BY fold", main)
    chosen = query(done, "FROM removal_path WHERE model_id = ? AND chosen ORDER BY fold", main)
    assert kept["n"].tolist() == chosen["n_features"].tolist()
    removed = "shap_values ANTI JOIN kept_features USING (model_id, fold, interval_index, modality, side, name)"
    assert query(done, f"FROM {removed} WHERE model_id = ? AND value != 0", main).empty


def test_a_killed_run_resumes_with_the_same_numbers(studies, tmp_path):
    study = copy_study(studies[0], tmp_path / "study")
    with subprocess.Popen([*COMMAND, "run", study, "--jobs=1"]) as run:
        wait_for_step(study, run, "Removing")
        run.kill()
    assert not (study / "results.duckdb").exists()
    assert RunState.read(StudyFolder(study)).outcome == "failed"
    log = run_study(study)
    assert re.search(r"Removing features \(female, all, forest\): .*\d+ unchanged and reused", log)
    assert re.search(r"Searching \(female, all, forest\): \d+ unchanged", log)
    assert log.index("Estimated time") < log.index("Searching")
    assert_same_numbers(study, studies[1])


@pytest.mark.parametrize("room", [2_000, 500_000, "the file"])
def test_a_full_disk_loses_nothing(studies, tmp_path, room):
    resource = pytest.importorskip("resource")
    study = copy_study(studies[1], tmp_path / "study")
    before = (study / "results.duckdb").read_bytes()
    limit = len(before) + 1 if room == "the file" else room
    flags = ["--set=seed=1"] if room == 2_000 else []
    log = convolens_process(
        "run", study, *flags, status=2, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
    )
    assert "run again" in log
    assert (study / "results.duckdb").read_bytes() == before
    assert not list(study.rglob("*draft*"))


def test_dask_gives_the_same_numbers_though_a_worker_is_killed(studies, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    study, port = copy_study(studies[0], tmp_path / "study"), free_port()
    address, dask = f"tcp://127.0.0.1:{port}", [sys.executable, "-m", "dask"]
    local = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
    processes = [subprocess.Popen([*dask, "scheduler", f"--port={port}", *local], cwd=tmp_path)]
    try:
        wait_for_port(port)
        worker = [*dask, "worker", address, "--nthreads=1", "--no-nanny", *local]
        processes += [subprocess.Popen(worker, cwd=tmp_path) for _ in range(2)]
        with subprocess.Popen([*COMMAND, "run", study, f"--scheduler={address}"], cwd=tmp_path) as run:
            wait_for_step(study, run, "Removing")
            assert all(sum(psutil.Process(one.pid).cpu_times()[:2]) > 1 for one in processes[1:])
            processes[1].kill()
            assert run.wait(300) == 0
    finally:
        for process in processes:
            process.kill()
            process.wait()
    assert_same_numbers(study, studies[1])
