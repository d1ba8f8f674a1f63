import gc
import os
import shutil
import subprocess
import sys
import sysconfig
from dataclasses import replace
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

from convolens.core import ROOT
from convolens.core.simulation.corpus import Corpus
from convolens.core.simulation.topics import TopicCorpus
from convolens.core.study.settings import ANALYSES, Effect
from tests.helpers import FAST, FAST_TOPICS, HOSTILE, dating, feature_study, run_study
from tests.small_network import save_small_network

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

# Each of two processes takes a whole group at a time, in this order, and then the other files one by one. Long groups
# come first, so that both end together. A group's files share something that a process is slow to load.
GROUPS = {
    "dashboard": ["pages/test_dashboard.py"],
    # The first two need neither a shared study nor the compiled forest, which the other process is making by then.
    "torch": [
        "pipelines/test_extraction.py",
        "pipelines/test_recordings.py",
        "pipelines/test_topics.py",
        "pipelines/test_pretrained.py",
        "unit/features/test_common_checks.py",
        "unit/topics/*.py",
    ],
    "streamlit": ["pages/*.py", "test_manual.py"],
    "shap": ["pipelines/test_own_learner.py", "unit/learners/*.py"],
}


def pytest_configure():
    gc.set_threshold(20_000)  # As the command line does.


@pytest.hookimpl(tryfirst=True)  # Before xdist reads the groups.
def pytest_collection_modifyitems(items):
    patterns = [(group, pattern) for group, members in GROUPS.items() for pattern in members]
    places = {}
    for path in {item.path for item in items}:
        matches = [(number, group) for number, (group, pattern) in enumerate(patterns) if path.match(pattern)]
        places[path] = min(matches, default=(len(patterns), path.relative_to(ROOT).as_posix()))
    items.sort(key=lambda item: places[item.path][0])
    for item in items:
        _, group = places[item.path]
        item.add_marker(pytest.mark.xdist_group(group))


@pytest.fixture(scope="session")
def samples():
    if not os.environ.get("CONVOLENS_SAMPLES"):
        pytest.skip("CONVOLENS_SAMPLES does not name the folder of real data")
    return Path(os.environ["CONVOLENS_SAMPLES"])


def shared(build):
    """A session fixture whose folder is built once, even when the tests run in several processes."""

    @pytest.fixture(scope="session", name=build.__name__)
    def fixture(tmp_path_factory, worker_id):
        base = tmp_path_factory.getbasetemp()
        folder = (base if worker_id == "master" else base.parent) / build.__name__
        with FileLock(f"{folder}.lock"):
            if not (folder / "results.duckdb").exists():
                build(folder)
        return folder

    return fixture


@shared
def finished_study(folder):
    """A simulated study with one run. Tests that change it work on a copy."""
    effect = Effect(signal="AU12", side="partner", intervals=[1], size=5.0, group="female")
    list(
        Corpus(events=7, minutes=3, frame_rate=2, with_talk=False, with_topics=False, effects=(effect,), seed=3).write(
            folder
        )
    )
    run_study(folder, *FAST)


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    shutil.copytree(
        ROOT,
        folder / "source",
        ignore=shutil.ignore_patterns(".venv", ".git", "build", ".*_cache", ".typing", "convolens*"),
    )
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", folder, folder / "source"], check=True
    )
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="session")
def installed(wheel, tmp_path_factory):
    """The scripts folder of a new environment with the wheel. It borrows the dependencies, but not the checkout."""
    if os.name == "nt":
        pytest.skip("this fixture knows only the layout of a POSIX environment")
    folder = tmp_path_factory.mktemp("environment")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    install = [sys.executable, "-m", "pip", "--python", folder / "bin" / "python", "install", "--no-deps", wheel]
    subprocess.run(install, check=True)
    (next(folder.glob("lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return folder / "bin"


@shared
def topic_study(folder):
    """Simulated topics, with every control and one length of segment, and no decisions."""
    list(TopicCorpus(circles=20, size=3, minutes=(6, 6), frame_rate=2).write(folder))
    run_study(folder, *FAST_TOPICS[1:], save_small_network(folder), "topics.segment_minutes=[2, 7]")


@shared
def hostile_study(folder):
    """Every analysis of a study whose ids and names look like Markdown, HTML, SQL and formulas."""
    rows, features = dating(events=6, signals=2, effects=[Effect(signal="s0", side="self", intervals=[1], size=4)])
    names = {name: f"{HOSTILE}{rows[name].iloc[0]}" for name in ("conversation", "participant")}
    rows = rows.replace({name: {rows[name].iloc[0]: hostile} for name, hostile in names.items()})
    rows["group"] = rows["group"].replace({"female": f"{HOSTILE} 女性"})
    columns = features.columns.assign(modality=features.columns["name"].str[:2].map({"s0": "=<b>m</b>", "s1": "audio"}))
    features = replace(features, columns=columns.assign(name=columns["name"].str.replace("s0", HOSTILE)))
    settings = "analyses = {permutations = 19, seeds = 1}\nsearch = {inner_folds = 2}\n"
    feature_study(folder, rows, features, settings)
    run_study(folder, *FAST[1:], "search.n_estimators=5", analyses=ANALYSES)
