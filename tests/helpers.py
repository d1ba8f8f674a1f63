import gzip
import io
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import numpy as np
import pandas as pd
import pytest

from convolens.core import ROOT
from convolens.core.errors import Problems
from convolens.core.learners.data import SortedFeatures
from convolens.core.simulation import behaviour, layouts
from convolens.core.study.graph import ConversationGraph, Fold
from convolens.core.study.study import load_study
from convolens.pipelines.api.study import Study
from convolens.pipelines.cli import commands
from convolens.pipelines.runtime.cache import Cache
from convolens.pipelines.runtime.displays import Display
from convolens.pipelines.runtime.progress import Reporter
from convolens.pipelines.runtime.request import Request
from convolens.pipelines.runtime.workers import Workers

COMMAND = [sys.executable, str(ROOT / "launch.py")]
FAST = [
    "preset=quick",
    "statistics.permutations=39",
    "statistics.bootstraps=200",
    "search.n_estimators=15",
    "statistics.stability_permutations=1",
]
FAST_TOPICS = [*FAST, "decisions.learners=multiscale"]
FAST_FLAGS = [f"--set={change}" for change in FAST]


class RecordedDisplay(Display):
    def __init__(self):
        self.lines = []

    def show(self, line, tone):
        self.lines.append(line)


def run_study(folder, *overrides, **choices):
    """Run a study through the API, with settings written as for `--set`. Returns what it said."""
    display = RecordedDisplay()
    Study(Request(folder, overrides, jobs=1), display).run(**choices)
    return "\n".join(display.lines)


def convolens(*arguments, status=0):
    """The command line in this process, for tests whose subject it is. Returns what it printed."""
    arguments = [str(argument) for argument in arguments]
    if arguments[0] in ("run", "check") and not any(argument.startswith("--jobs") for argument in arguments):
        arguments.append("--jobs=1")
    output = io.StringIO()
    with redirect_stdout(output), redirect_stderr(output), pytest.raises(SystemExit) as ended:
        commands.main(arguments)
    assert (ended.value.code or 0) == status, output.getvalue()
    return output.getvalue()


def convolens_process(*arguments, status=0, **options):
    done = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, **options)
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done.stdout + done.stderr


def query(study, sql, *values):
    with duckdb.connect() as connection:
        connection.execute(f"ATTACH '{study / 'results.duckdb'}' AS r (READ_ONLY); USE r")
        return connection.execute(sql, values).df()


def write(folder, name, text, encoding="utf-8"):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


def released_results(folder, version=1):
    """A copy of the results file that a release wrote."""
    packed = ROOT / "tests" / "results" / "released" / f"format-{version}.duckdb.gz"
    folder.mkdir(exist_ok=True)
    (folder / "results.duckdb").write_bytes(gzip.decompress(packed.read_bytes()))
    return folder / "results.duckdb"


def contents(folder):
    """Every file's bytes, by its path in the folder."""
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@contextmanager
def unprivileged():
    """A new folder, in which permissions hold even if the tests run as root."""
    if os.name == "nt":
        pytest.skip("permissions are set by mode bits")
    is_root = os.getuid() == 0
    if is_root:
        os.setresuid(65534, 65534, 0)
    try:
        with TemporaryDirectory(dir="/tmp") as folder:
            yield Path(folder)
    finally:
        if is_root:
            os.setresuid(0, 0, 0)


def copy_study(source, target):
    shutil.copytree(source, target, copy_function=shutil.copyfile)
    for path in [target, *target.rglob("*")]:
        path.chmod(0o755)
    return target


def load(folder, *overrides):
    problems = Problems()
    study = load_study(folder, problems, overrides)
    problems.raise_errors()
    return study


def workers_in(folder, jobs=1):
    return Workers(Cache(folder / ".convolens" / "cache"), Reporter(), jobs)


def dating(seed=0, events=8, per_group=3, return_rate=0.3, signals=3, intervals=3, effects=()):
    """Simulated rows with decisions, and their features."""
    random = np.random.default_rng(seed)
    rows = layouts.events(events, per_group, return_rate, random)
    levels = behaviour.draw_levels(rows, [("visual", f"s{n}") for n in range(signals)], intervals, random)
    decisions = behaviour.draw_decisions(levels, behaviour.true_score(levels, effects), random)
    return rows.assign(decision=decisions), behaviour.measured_features(levels, random)


def feature_study(folder, rows, features, settings=""):
    """A study whose only input is a features table."""
    folder.mkdir(exist_ok=True)
    rows.to_csv(folder / "recordings.csv", index=False)
    own = features.select(features.columns["side"] == "self")
    cells = rows[["conversation", "participant"]].merge(own.columns, how="cross").assign(value=own.values.ravel())
    cells["column"] = cells["modality"] + "." + cells["name"]
    wide = cells.pivot(index=["conversation", "participant", "interval_index"], columns="column", values="value")
    wide.to_csv(folder / "features.csv")
    write(folder, "study.toml", f'features = "features.csv"\n{settings}')
    return folder


def fold_data(train, test, clip=0.0):
    """Independent rows as a learner is given them, with every feature a behaviour of its own."""
    rows = np.arange(len(train) + len(test))
    graph = ConversationGraph(layouts.circles(len(rows), 2), 2 * rows)
    features = SortedFeatures.from_values(np.vstack([train, test]), plain_columns(train.shape[1]), graph, clip)
    return features.fold(Fold(rows[: len(train)], rows[len(train) :]))


def plain_columns(count):
    names = [f"f{number:03}" for number in range(count)]
    return pd.DataFrame({"interval_index": 0, "modality": "custom", "side": "self", "name": names})


def ranked(train, test, clip=0.0):
    return fold_data(train, test, clip).ranked


HOSTILE = """=1+1 **b** <img src=x onerror="window.hacked=1"> [a](http://127.0.0.1:9) ');-- :red[x] $x$ %{y}"""
