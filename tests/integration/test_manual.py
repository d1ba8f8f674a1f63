"""The examples of docs/python.md, run in their order, and what they give on the pages."""

import os
import re

import numpy as np
import pytest
from streamlit.testing.v1 import AppTest

import convolens
from convolens.core import ROOT
from tests.helpers import convolens_process, dating, write

EXAMPLES = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text("utf-8"), re.DOTALL)
SETTINGS = """language = "en"
text.similarity = false
intervals.seconds = 20
search = {n_estimators = 10, inner_folds = 2}
statistics = {permutations = 19, bootstraps = 100, stability_permutations = 1}
"""


def write_study(folder):
    """Simulated talk in which those who say yes ask questions, and the others say the same without asking."""
    rows, _ = dating(events=6, per_group=2, return_rate=0, signals=1, intervals=1)
    rows = rows.assign(group="female", transcript=rows["conversation"] + ".csv").drop(columns="cluster")
    random = np.random.default_rng(0)
    for name, people in rows.groupby("transcript"):
        lines = ["start,end,speaker,text"]
        for turn, row in enumerate([*people.itertuples()] * 4):
            start = 5 * turn + random.uniform(0, 1.5)
            end = 5 * turn + random.uniform(3.2, 4.8)
            lines.append(f"{start:.2f},{end:.2f},{row.participant},you like it{'?' if row.decision else '.'}")
        write(folder, name, "\n".join(lines))
    rows.to_csv(folder / "recordings.csv", index=False)
    write(folder, "study.toml", SETTINGS)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    write_study(folder / "my-study")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("LOKY_MAX_CPU_COUNT", "1")
        try:
            exec("\n".join(EXAMPLES), {"__name__": "__main__"})
        finally:
            convolens.unregister_extractor("Questions")
            convolens.unregister_learner("tree")
            convolens.unregister_reader("talk log")
            convolens.unregister_reader("Grinmeter")
    return folder


def test_the_own_learner_finds_the_effect_in_the_own_feature(folder):
    before, after = (convolens.open_results(folder / "my-study", run) for run in (1, 2))
    assert "above_chance" not in set(before.table("models")["verdict"])
    tree = after.table("models").set_index("learner").loc["tree"]
    assert tree["verdict"] == "above_chance"
    top = after.table("importance").query(f"model_id == {tree['model_id']}").nlargest(1, "value").iloc[0]
    assert top["modality"] == "dialogue"
    assert "answered" in set(after.table("synchrony")["name"])
    assert len(convolens.open_results(folder / "again.duckdb").table("predictions"))
    assert (folder / "my-study" / "report-run-1.html").is_file()


def test_the_pages_use_their_words_where_neither_is_registered(folder, monkeypatch):
    monkeypatch.setenv("CONVOLENS_STUDY", str(folder / "my-study"))
    app = AppTest.from_file(ROOT / "app.py", default_timeout=60)
    app.query_params["learner"] = "tree"
    app.run()
    assert not app.exception
    assert "decision tree" in " ".join(element.value for element in [*app.markdown, *app.success]).replace("\\", "")
    app.switch_page("pages/importance.py")
    app.query_params["learner"] = "tree"
    app.run()
    assert not app.exception
    assert re.search("questions (asked|answered)", " ".join(element.value for element in app.markdown))


def test_the_own_readers_give_features(tmp_path):
    rows = [f"c,{name},{name}.csv,c.log" for name in ("ann", "ben")]
    write(tmp_path, "recordings.csv", "\n".join(["conversation,participant,face,transcript", *rows]))
    write(tmp_path, "study.toml", SETTINGS)
    write(tmp_path, "c.log", "TALK LOG\n1000|6000|ann|Hello there\n10000|20000|ben|Good morning to you")
    for name, grin in [("ann", 3), ("ben", 2)]:
        write(tmp_path, f"{name}.csv", "time,Grin\n" + "".join(f"{frame / 10},{grin}\n" for frame in range(200)))
    exec(next(code for code in EXAMPLES if "register_reader" in code), {"convolens": convolens, "__name__": "__main__"})
    try:
        features = convolens.load_study(tmp_path, jobs=1).features()
    finally:
        convolens.unregister_reader("talk log")
        convolens.unregister_reader("Grinmeter")
    own = features[features["side"] == "self"].groupby("name")["value"].agg(list)
    assert (own["AU12_median"], own["talk_time"]) == ([3, 2], [0.25, 0.5])


def test_the_command_line_takes_a_plug_in_from_the_environment(folder):
    plugin = write(
        folder, "my_features.py", "import convolens\n" + next(code for code in EXAMPLES if "class Q" in code)
    )
    environment = os.environ | {"CONVOLENS_PLUGINS": str(plugin)}
    stored = len(
        convolens.open_results(folder / "my-study")
        .table("features")[["interval_index", "modality", "side", "name"]]
        .drop_duplicates()
    )
    assert f" {stored} features" in convolens_process("check", folder / "my-study", env=environment)
