import re
import shutil
import sys

import psutil
import pytest
from playwright.sync_api import expect

from convolens.core import ROOT
from convolens.core.study.folder import StudyFolder
from convolens.pages.shared.page import PAGES
from convolens.pipelines.runtime.jobs import cancel_run
from convolens.pipelines.runtime.run_state import RunState
from tests.browser import chromium, go, section, select, server, settled
from tests.helpers import HOSTILE, convolens, dating, feature_study, query, run_study, write

QUICK = """features = "features.csv"
preset = "quick"
decisions.learners = ["forest"]
search.n_estimators = 9
statistics = {permutations = 39, bootstraps = 200, stability_permutations = 0}
"""
ENDLESS = QUICK + 'analyses = {run = ["permutation"], permutations = 9999}'


@pytest.fixture(scope="module")
def shared_tab():
    """The dashboard takes less than half as long to load in a tab that has had it before."""
    with chromium() as context:
        yield context.new_page()


@pytest.fixture
def page(shared_tab):
    """Afterwards, no page may have asked another computer for anything."""
    requests = []

    def record(request):
        requests.append(request.url)

    shared_tab.context.on("request", record)
    yield shared_tab
    shared_tab.context.remove_listener("request", record)
    assert requests
    assert not [url for url in requests if not re.match(r"http://127\.0\.0\.1:\d\d+/|data:|blob:|file:", url)]


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """The address, the process and the results file of `streamlit run app.py`, as one starts it in a clone."""
    command = (sys.executable, "-m", "streamlit", "run", ROOT / "app.py")
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    file = tmp_path_factory.mktemp("served") / "results.duckdb"
    with server("--", file.parent, command=command, port_flag="--server.port", cwd=elsewhere) as started:
        yield *started, file


def show(served, study):
    """Put a study's results on the one server, since starting another takes long. Returns its address."""
    address, _, file = served
    shutil.copyfile(study / "results.duckdb", file.with_suffix(".new")).replace(file)
    return address


def test_deep_link_filters_drill_down_and_downloads(page, served, finished_study):
    address = show(served, finished_study)
    page.goto(f"{address}/importance?group=male")
    settled(page, "Importance")
    expect(page.get_by_text("importances may be noise")).to_be_visible()
    select(page, "Group", "female")
    expect(page.get_by_text("The top behaviour here is: Partner's smiling (AU12)")).to_be_visible()
    settled(page, "Importance")
    with page.expect_download() as picture:
        page.locator(".modebar-btn").first.click()
    assert picture.value.path().read_text("utf-8").startswith("<svg")
    with page.expect_download() as table:
        page.get_by_role("button", name="CSV").click()
    assert "interval_index" in table.value.path().read_text("utf-8")
    page.locator(".bars .point").nth(1).click(force=True)
    expect(page.locator(".ytick").filter(has_text="Partner's smiling (AU12), median, minute 1-2")).to_be_visible()
    expect(page.locator(".ytick").filter(has_text="minute 0-1")).to_have_count(0)
    link = page.url
    for title in PAGES:
        go(page, title)
        assert all(part in page.url for part in ("group=female", "minutes=1-2", "modality=visual", "run=1"))
    page.goto(link)
    expect(page.locator(".ytick")).to_have_count(20)
    page.get_by_role("button", name="Show all minutes").click()
    section(page, "By modality")
    expect(page.locator(".scatterlayer .point")).to_have_count(6)
    settled(page, "Importance")
    page.locator(".scatterlayer .point").nth(5).click(force=True)
    expect(page.locator(".ytick")).to_have_count(3)
    assert "modality=turn_taking" in page.url


def test_streamlit_run_in_a_clone_listens_on_this_computer_alone(served):
    _, process, _ = served
    connections = psutil.Process(process.pid).net_connections()
    assert {connection.laddr.ip for connection in connections if connection.status == "LISTEN"} == {"127.0.0.1"}


def start_rerun(page, after):
    page.get_by_role("button", name="Rerun the analysis").click()
    expect(page.get_by_text(after)).to_be_visible(timeout=90_000)
    page.get_by_role("button", name="Start").click()
    expect(page.get_by_role("button", name="Cancel the run")).to_be_visible()


@pytest.fixture
def study(tmp_path):
    """A small study with one run. A run that a failed test leaves behind is ended."""
    study = feature_study(tmp_path / "study", *dating(events=4, per_group=2, signals=1, intervals=2))
    write(study, "study.toml", QUICK)
    run_study(study)
    yield study
    cancel_run(StudyFolder(study))


def test_a_rerun_is_cancelled_fails_and_finishes_while_another_tab_browses(page, study):
    write(study, "study.toml", ENDLESS)
    with server(study) as (address, _):
        other = page
        page = other.context.new_page()  # This one is closed below.
        for tab in (page, other):
            tab.goto(address)
            settled(tab, "Overview")
        start_rerun(page, after="Estimated time")
        page.reload()
        for tab in (page, other):
            expect(tab.get_by_role("button", name="Rerun the analysis")).to_be_disabled()
        go(other, "Stability")
        page.get_by_role("button", name="Cancel the run").click()
        expect(page.get_by_text("The last run was cancelled")).to_be_visible()
        assert RunState.read(StudyFolder(study)).process() is None

        write(study, "study.toml", "seed = -1")
        convolens("run", study, status=2)
        expect(page.get_by_text("The last run failed")).to_contain_text("setting 'seed' is -1")

        write(study, "study.toml", QUICK)
        start_rerun(page, after="Extra analyses")
        page.close()
        go(other, "Runs")
        expect(other.get_by_text("The file holds 2 runs")).to_be_visible(timeout=180_000)
        section(other, "Compare")
        expect(other.locator(".js-plotly-plot")).to_be_visible()
    assert query(study, "FROM runs")["run_id"].tolist() == [1, 2]


def test_the_viewer(page, served, topic_study):
    page.goto(f"{show(served, topic_study)}/conversation")
    picture = page.locator(".im image").first
    for switch in ("Mask speech", "Overlay saliency"):
        expect(picture).to_be_visible()
        before = picture.get_attribute("href")
        page.get_by_text(switch).click()
        expect(picture).not_to_have_attribute("href", before)
    for name, pictures in (("Each channel", 3), ("Side by side", 2)):
        section(page, name)
        expect(page.locator(".im image")).to_have_count(pictures)


def assert_shown_as_text(page):
    page.wait_for_function(
        "text => document.body.innerText.replaceAll('\\u2060', '').includes(text)",
        arg=HOSTILE,
    )
    expect(page.locator("img[src=x], a[href*='127.0.0.1:9/'], a[href$='127.0.0.1:9'], .katex")).to_have_count(0)
    assert page.evaluate("window.hacked") is None


def test_users_text_stays_text(page, served, hostile_study, tmp_path):
    page.goto(f"{show(served, hostile_study)}/?importance=Two+groups&view=Prediction&quality=Left+out")
    settled(page, "Overview")
    assert_shown_as_text(page)
    section(page, "All models")
    expect(page.locator(".short-table")).to_be_visible()
    assert_shown_as_text(page)
    for title in ("Importance", "Conversation", "Data quality"):
        go(page, title)
        assert_shown_as_text(page)
    convolens("report", hostile_study, "--output", tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    assert_shown_as_text(page)
    expect(page.locator(".js-plotly-plot .main-svg").first).to_be_visible()
