"""Formats that a user adds from outside the package."""

import pytest

from convolens.core.errors import InputError
from convolens.core.execution import InProcess
from convolens.core.media.sources import Sources
from convolens.core.media.sources.common import FileSettings
from convolens.core.readers.faces import FaceFormat, Scale, tracker_scale
from convolens.core.readers.registry import register_reader, unregister_reader
from convolens.core.readers.report import FileReport
from convolens.core.readers.transcripts import Transcript, TranscriptReader
from convolens.core.signals.utterance import Utterance
from convolens.core.study.found_files import find_files
from convolens.core.study.settings import Settings
from convolens.pipelines.api.study import load_study
from tests.helpers import load, workers_in, write


def lab_log_reader(ticks_per_second):
    def read(file):
        utterances = []
        for line in file.text.splitlines()[1:]:
            start, end, text = line.split("~")
            utterances.append(Utterance(int(start) / ticks_per_second, int(end) / ticks_per_second, text=text))
        return Transcript(utterances, FileReport(format="lab log"))

    return TranscriptReader("lab log", (".log",), lambda file: file.head.startswith("LAB LOG"), read)


class Grinmeter(FaceFormat):
    name = "Grinmeter"
    scales = {"Grinmeter": Scale(0, 10, threshold=3)}

    def recognises(self, keys):
        return "grin" in keys

    def read(self, keys):
        return self.usual_columns("Grinmeter", {"AU12": ("grin",)}, keys)


@pytest.fixture
def study(tmp_path):
    rows = [f"c,{name},{name}.csv,{name}.log" for name in ("ann", "ben")]
    write(tmp_path, "recordings.csv", "\n".join(["conversation,participant,face,transcript", *rows]))
    write(tmp_path, "study.toml", 'language = "en"\ntext.similarity = false\nintervals.seconds = 10')
    for name, grin, speech in [("ann", 7, "10~30~hello there"), ("ben", 2, "40~100~good morning to you all")]:
        write(tmp_path, f"{name}.csv", "time,grin\n" + "".join(f"{frame / 10},{grin}\n" for frame in range(100)))
        write(tmp_path, f"{name}.log", f"LAB LOG\n{speech}\n")
    register_reader(lab_log_reader(ticks_per_second=10))
    register_reader(Grinmeter())
    yield tmp_path
    unregister_reader("lab log")
    unregister_reader("Grinmeter")


def test_registered_readers_give_features_and_a_replaced_one_is_not_served_from_the_cache(study):
    def features():
        return load_study(study).features()

    first = features()
    own_smiles = first.query("side == 'self' and name == 'AU12_median'")
    assert own_smiles["value"].tolist() == [7, 2]
    assert tracker_scale("Grinmeter").threshold == 3

    register_reader(lab_log_reader(ticks_per_second=20))
    assert not features().equals(first)


def test_registered_readers_reach_other_processes(study):
    def first_utterance(settings, people) -> list[float]:
        sources = Sources(InProcess(), settings, people)
        return [sources.utterances[0][0].end, float(sources.faces[0].values[0, 0])]

    loaded = load(study)
    workers = workers_in(study, jobs=2)
    results = {}
    tasks = [([row],) for row in loaded.recordings]
    try:
        workers.perform(
            "Reading", first_utterance, [FileSettings.from_settings(loaded.settings)], tasks, results.__setitem__
        )
    finally:
        workers.close()
    assert results == {0: [3, 7], 1: [10, 2]}


def test_a_format_is_refused_again_once_its_reader_is_gone(study):
    load_study(study).features()
    register_reader(TranscriptReader("lab log", (), lambda file: False, lambda file: None))
    with pytest.raises(InputError, match=r"ann\.log"):
        load_study(study).features()


def test_registered_formats_are_found_in_a_folder(study):
    kinds = {file.path.name: file.kind for file in find_files(study, Settings(), [])}
    assert kinds == {"ann.csv": "face", "ben.csv": "face", "ann.log": "transcript", "ben.log": "transcript"}


def test_only_readers_can_be_registered():
    with pytest.raises(TypeError, match="instance"):
        register_reader(Grinmeter)
