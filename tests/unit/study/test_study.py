import re

import pytest

from convolens.core import DATA, ROOT
from convolens.core.errors import InputError, Problems
from convolens.core.study.settings_file import load_settings, setting_names
from convolens.core.study.study import load_study
from tests.helpers import load, write


def test_a_typed_table_is_understood(tmp_path):
    write(tmp_path, "Face/A.csv", "x")
    text = (
        "Conversation;Participant;Group;Decision;Topic;Face;Start;End\n"
        "c1;007;Female;YES;work;face\\a.CSV;0:30;10:30\nc1;7;male; no ;;;30;630\n"
        "c2;007;female;n/a;;;;\nc2;NA;female;1;;;;\n"
    )
    write(tmp_path, "Recordings.CSV", text)
    rows = load(tmp_path).recordings
    assert [(row.participant, row.group, row.decision, row.topic) for row in rows] == [
        ("007", "female", 1, "work"),
        ("7", "male", 0, "work"),
        ("007", "female", None, None),
        ("NA", "female", 1, None),
    ]
    assert (rows[0].face, rows[0].duration, rows[0].offset("face")) == (tmp_path / "Face/A.csv", 600, 30)


def test_all_problems_are_listed_at_once(tmp_path):
    text = (
        "conversation,participant,decision,face,gruop\nc1,a,yse,,\nc1,a,no,,\nc1,B,no,gone.csv,\nc2,b,no,,\n,c,no,,\n"
    )
    write(tmp_path, "recordings.csv", text)
    write(tmp_path, "study.toml", "[intervals]\nsecnds = 30\ncount = 0\n")
    problems = Problems()
    with pytest.raises(InputError):
        load_study(tmp_path, problems)
    report = "\n".join(problems.errors)
    for part in (
        "row 2: the decision 'yse'",
        "row 3: 'a' in 'c1'",
        "row 4: the face file",
        "row 5: the participant 'b'",
    ):
        assert part in report
    for part in ("row 6: the conversation", "Did you mean 'intervals.seconds'?", "'intervals.count' is 0"):
        assert part in report
    assert "Did you mean 'group'?" in problems.warnings[0]


def test_a_rating_can_be_the_decision(tmp_path):
    write(tmp_path, "recordings.csv", "conversation,participant,Liking\nc,a,5.0\nc,b,3\nd,a,4\nd,b,1\n")
    write(tmp_path, "study.toml", '[decisions]\ncolumn = "liking"\npositive = [4, 5]\n')
    assert [row.decision for row in load(tmp_path).recordings] == [1, 0, 1, 0]


def test_a_slip_is_not_counted_as_no(tmp_path):
    write(tmp_path, "recordings.csv", "conversation,participant,decision\nc,a,match\nc,b,mtach\nd,a,pass\n")
    with pytest.raises(InputError, match="'mtach', 'pass'"):
        load(tmp_path, "decisions.positive=match")


def test_the_command_line_outranks_the_file(tmp_path):
    settings = load_settings(write(tmp_path, "s.toml", "seed = 1\n[Intervals]\nCount = 4"), ["intervals.seconds=30"])
    assert (settings.seed, settings.intervals.count, settings.intervals.seconds) == (1, 4, 30)


def test_the_template_is_valid_with_every_line_switched_on(tmp_path):
    text = re.sub(r"^# (\w+ = |\[)", r"\1", (DATA / "study.toml").read_text("utf-8"), flags=re.MULTILINE)
    assert load_settings(write(tmp_path, "s.toml", text)).intervals.count == 10


@pytest.mark.parametrize("name", setting_names())
def test_every_setting_is_documented_and_used(name):
    code = [
        path for folder in ("core", "pipelines") for path in (ROOT / folder).rglob("*.py") if path.name != "settings.py"
    ]
    word = name.rpartition(".")[2]
    assert any(f".{word}" in path.read_text("utf-8") for path in code)
    assert f"`{name}`" in (ROOT / "docs" / "settings.md").read_text("utf-8")
