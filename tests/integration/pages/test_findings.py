"""A simulated run that has findings and no model, on the command line, in Python, in the report and on the pages."""

import html

import pytest

import convolens
from convolens.core.simulation.designs import Scenario
from tests.helpers import released_results, run_study, write
from tests.pages import shown_text

SETTINGS = """
features = "features.csv"
[outcomes.result]
level = "conversation"
"""
CLAIM = "Conversations scored higher on 'result' when the average person's behaviour_0 was higher"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """The simulated tables, the folder and what its run printed. The people's groups do not split this outcome."""
    folder = tmp_path_factory.mktemp("findings")
    tables = Scenario("25 groups of four", "normal", effect=4, behaviours=2).draw(0)
    tables.recordings.assign(group=["a", "b"] * 50).to_csv(folder / "recordings.csv", index=False)
    tables.features.to_csv(folder / "features.csv", index=False)
    write(folder, "study.toml", SETTINGS)
    return tables, folder, run_study(folder, "statistics.effect_permutations=999", only="effects")


def test_the_terminal_python_and_the_report_have_the_same_sentences(study):
    _, folder, printed = study
    results = convolens.open_results(folder)
    report = html.unescape(results.report().read_text("utf-8"))
    assert results.findings()[0].startswith(CLAIM)
    for sentence in results.findings():
        assert sentence in printed
        assert 0 < report.find(sentence) < report.find("<h2>Methods")


def test_the_raw_data_are_those_of_the_study(study):
    tables, folder, _ = study
    results = convolens.open_results(folder)
    by_interval = tables.features.groupby(["conversation", "interval_index"])["behaviour_1"].std()
    dots = results.plot("raw_data", behaviour="spread/behaviour_1").data[0]
    assert dots.x == pytest.approx(by_interval.groupby("conversation").mean().tolist())
    assert dots.y == pytest.approx(tables.recordings.groupby("conversation")["result"].first().tolist())
    with pytest.raises(convolens.InputError, match=r"could be .*custom/spread/behaviour_1"):
        results.plot("course", behaviour="behaviour_1")


def test_the_pages_lead_with_the_findings_and_link_to_the_extremes(study, opened):
    tables, folder, _ = study
    assert CLAIM in opened(folder).main.success[0].value.replace("\\", "")
    page = opened(folder, "pages/findings.py", findings="One behaviour", effect="custom/everyone/behaviour_1")
    assert "behaviour_1 was not shown to go with 'result'" in shown_text(page)
    highest = tables.features.groupby("conversation")["behaviour_1"].mean().idxmax()
    assert f"conversation={highest}&" in page.main.get("page_link")[0].proto.query_string
    assert "only the findings" in shown_text(opened(folder, "pages/importance.py"))


def test_a_released_file_says_why_it_has_no_findings(tmp_path, opened):
    path = released_results(tmp_path)
    assert "An earlier version made this run" in shown_text(opened(path, "pages/findings.py", run="1"))
    with pytest.raises(convolens.InputError, match="An earlier version"):
        convolens.open_results(path, 1).findings()
