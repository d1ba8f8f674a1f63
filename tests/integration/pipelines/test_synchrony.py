"""Pseudo-pairs in whole runs, on the benchmark's simulated studies."""

from dataclasses import replace

import numpy as np
import pandas as pd

import convolens
from benchmarks.synchrony import one_interviewer, write_study


def interviews(folder, **columns):
    random = np.random.default_rng(0)
    design = one_interviewer(0, random)
    folder.mkdir(exist_ok=True)
    write_study(folder, replace(design, recordings=design.recordings.assign(**columns)), random)
    return convolens.load_study(folder, jobs=1)


def test_the_interviewers_id_changes_no_number(tmp_path):
    first = interviews(tmp_path / "first").run(only="features").table("synchrony")
    renamed = interviews(tmp_path / "last", participant=lambda rows: rows["participant"].replace(100, 999))
    pd.testing.assert_frame_equal(first, renamed.run(only="features").table("synchrony"))
    assert first.set_index("name").loc["AU12_correlation", "n"] == 16


def test_the_reason_to_decline_reaches_check_the_log_and_the_notes(tmp_path):
    study = interviews(tmp_path, cluster=lambda rows: rows["conversation"])
    [line] = [note for note in study.check().notes if "Synchrony is not tested" in note]
    results = study.run(only="features")
    assert results.table("synchrony").empty
    [note] = results.table("notes").query("step == 'synchrony'")["message"]
    assert "the same 'cluster'" in note and note in line
    assert line in results.table("runs")["log"].iloc[0]
