import json
import subprocess

from convolens.core.errors import merged_messages
from convolens.core.study.understanding_text import describe
from convolens.pipelines.check import check
from convolens.pipelines.runtime.progress import Reporter
from convolens.pipelines.runtime.request import Request
from tests.helpers import COMMAND, convolens, query, write

SETTINGS = 'language = "en"\ntext.similarity = false\n'


def talk(minutes, both=False):
    """Ann and Ben take turns of 4 s every 10 s, or are `both` given all of each exchange."""
    spans = ((0, 9, "Ann"), (0, 9, "Ben")) if both else ((0, 4, "Ann"), (6, 10, "Ben"))
    rows = [
        f"{time + start},{time + end},{name},{name} says a few words"
        for time in range(0, 60 * minutes, 10)
        for start, end, name in spans
    ]
    return "\n".join(["start,end,speaker,text", *rows])


def talk_study(folder, transcripts, settings=""):
    rows = ["conversation,participant,speaker,transcript,liking,topic,room"]
    for number, text in enumerate(transcripts):
        write(folder, f"t{number}.csv", text)
        rows += [f"c{number},a{number},Ann,t{number}.csv,{4 + number % 2},work,1"]
        rows += [f"c{number},b{number},Ben,t{number}.csv,{'2' if number else ''},work,1"]
    write(folder, "recordings.csv", "\n".join(rows))
    write(folder, "study.toml", SETTINGS + 'decisions = {column = "liking", positive = [4, 5]}\n' + settings)
    return folder


def checked(folder, *overrides):
    return check(Request(folder, overrides, jobs=1), Reporter())


def test_check_says_what_it_understood(tmp_path):
    result = checked(talk_study(tmp_path, [talk(2), talk(3), talk(5)], "intervals.whole = false"))
    text = "\n".join(describe(result))
    assert "Decision (column 'liking'): 3 'yes' (from '4', '5'), 2 'no' (from '2'), 1 not observed." in text
    assert "left out 1 column ('room')" in text
    assert "6.0 of 10.0 recorded minutes are used (60%)" in text
    assert any("count = 5" in warning for warning in result.warnings)
    assert any("needs face tracks" in note for note in result.notes)
    assert (result.ready, result.fits_models) == (True, False)
    assert checked(tmp_path, "intervals.count=5").time.discarded_minutes == 0


def test_json_lists_every_item_left_out_even_beside_problems(tmp_path):
    talk_study(tmp_path, [talk(2), talk(3)], "intervals.count = 2")
    done = subprocess.run([*COMMAND, "check", tmp_path, "--json"], capture_output=True, text=True, check=True)
    left_out = {
        (item["step"], item["conversation"], item["reason"], *item["names"])
        for item in json.loads(done.stdout)["left_out"]
    }
    assert ("intervals", "c1", "after the last analysed interval", "120 to 180 s") in left_out
    assert ("decisions", "c0", "not observed") in left_out
    (tmp_path / "t0.csv").unlink()
    done = subprocess.run([*COMMAND, "check", tmp_path, "--json"], capture_output=True, text=True)
    result = json.loads(done.stdout)
    assert (done.returncode, result["ready"], len(result["problems"])) == (2, False, 2)
    assert result["outcomes"][0]["coding"] == {"yes": {"4": 1, "5": 1}, "no": {"2": 1}}


def test_tiers_that_mark_whole_exchanges_are_refused_and_the_remedy_works(tmp_path):
    result = checked(talk_study(tmp_path, [talk(2, both=True)]))
    assert "both talk at once nearly all the time" in result.implausible[0]
    assert not result.ready
    remedy = result.problems[0].split("\n", 1)[1]
    talk_study(tmp_path, [talk(2, both=True)], remedy)
    convolens("run", tmp_path, "--only=features", "--set=language=ja")
    assert set(query(tmp_path, "FROM features")["modality"]) == {"linguistic"}
    assert checked(tmp_path, "speech.transcript_times=trust").ready


def test_one_problem_in_many_files_is_one_message(tmp_path):
    problems = checked(talk_study(tmp_path, [f"start,end,speaker,text\n0,oops{n},Ann,hi" for n in range(30)])).problems
    (message,) = merged_messages(problems)
    assert len(problems) == 30
    assert message.startswith("t0.csv, row 2:")
    assert "29 others" in message


def test_different_problems_stay_apart():
    messages = ["a.csv: there is no speaker 'x'.", "b.csv: there is no speaker 'y'.", "c.csv: the file is empty."]
    assert merged_messages(messages) == messages
    assert merged_messages([*messages, "d.csv: the file is empty."])[2].endswith("The same goes for 1 other: d.csv.")


def test_a_learner_outside_the_preset_is_refused_with_the_way_to_get_it(finished_study):
    request = Request(finished_study, ["preset=quick"], wanted={"learner": ["logistic"]}, jobs=1)
    assert "--set decisions.learners=logistic" in check(request, Reporter()).problems[0]
    request = Request(finished_study, ["preset=quick", "decisions.learners=logistic"], wanted=request.wanted, jobs=1)
    assert check(request, Reporter()).ready


def test_minutes_that_a_spreadsheet_took_for_hours_are_refused(tmp_path):
    talk_study(tmp_path, [talk(3)])
    rows = "conversation,participant,transcript,liking,end\nc,Ann,t0.csv,4,{0}\nc,Ben,t0.csv,2,{0}\n"
    write(tmp_path, "recordings.csv", rows.format("02:30:00"))
    assert "write 0:05:30" in checked(tmp_path).problems[0]
    write(tmp_path, "recordings.csv", rows.format("0:02:30"))
    assert checked(tmp_path).ready
