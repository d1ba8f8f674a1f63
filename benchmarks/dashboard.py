"""The dashboard in Chromium, on a results file of the paper's size: `python -m benchmarks.dashboard [--times 10]`.

The file has 30 models of simulated numbers, written by the real writer. Each time runs from a click to the page's last
change, on a server that has just started, so that nothing is cached.
"""

import argparse
import json
import time
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.studies import paper_sized
from convolens.core.evaluation import comparisons
from convolens.core.evaluation.cv_result import Choice, CVResult
from convolens.core.evaluation.fixed_model import FixedModel
from convolens.core.evaluation.headline import Headline
from convolens.core.evaluation.headlines import ScoredHeadline
from convolens.core.evaluation.plan import plan_models
from convolens.core.evaluation.verdict import Judgement, PermutationTest
from convolens.core.explanation.adjacent import adjacent_correlations, interval_correlations
from convolens.core.explanation.model_results import ModelResults
from convolens.core.explanation.model_summary import fold_rankings, model_importance
from convolens.core.features.table import FeatureTable
from convolens.core.learners.fold_result import FoldResult
from convolens.core.results.rows.decisions import model_tables
from convolens.core.results.tables import Run, as_lists, feature_tables
from convolens.core.results.write import write_run
from convolens.core.study.recordings import IDS
from convolens.core.study.settings_file import load_settings
from convolens.pipelines.runtime.cache import library_versions
from tests.browser import chromium, section, select, server

WATCH = """
window.marks = {click: 0, change: 0};
for (const kind of ["click", "keydown"]) addEventListener(kind, () => marks.click = performance.now(), true);
new MutationObserver(changes => {
    if (changes.some(one => one.target.parentElement?.closest(".stMain"))) marks.change = performance.now();
}).observe(document, {childList: true, characterData: true, subtree: true});
"""
QUIET = """() => document.querySelector("h1") && marks.change > marks.click && performance.now() - marks.change > 700
    && document.querySelector('[data-test-script-state="notRunning"]')
    && !document.querySelector('[data-testid="stSkeleton"]')"""
SECTIONS = {
    "Importance": ["By modality", "Top features", "Direction", "Dependence", "Two groups", "By minute"],
    "Time": ["Minute by minute"],
    "Stability": ["Against chance", "Selection frequency"],
    "Conversation": ["Side by side", "Timeline", "Prediction"],
    "Topics": [],
    "Data quality": [],
    "Runs": ["Settings"],
    "Overview": ["All models", "Baselines", "Chance"],
}
CHOICES = {  # What is changed within a section.
    "Direction": [("Group", "male"), ("Modality", "audio"), ("Modality", "all")],
    "By minute": [("Learner", "multiscale"), ("Feature set", "audio"), ("Feature set", "all features")],
    "Side by side": [("Conversation", "E001-F001-M003")],
    "Prediction": [("Person", "M003")],
}


def write_results(path: Path, events: int) -> None:
    rows, table = paper_sized(0, [], events)
    columns = table.columns.assign(
        modality=table.columns["modality"].mask(table.columns["name"].str.match("s2[01]"), "turn_taking")
    )
    table, ids, random, run = FeatureTable(columns, table.values), rows[IDS], np.random.default_rng(0), Run()
    settings = load_settings(None, ["statistics.bootstraps=100", "default_covariates=[]"])
    for model in (model for model in plan_models(rows, table, table, settings).models if model.is_main):
        shap_values = (random.random((len(model.data.labels), len(model.data.columns)), np.float32) - 0.5) / 200
        held_out = FoldResult.explained(0.4 + shap_values.sum(axis=1), 0.4, 0.4, shap_values)
        choice = Choice(model.learner.fixed_hyperparameters(settings))
        result = CVResult(model, held_out, [choice] * len(model.data.trainings))
        test = PermutationTest(0.5, random.normal(0.5, 0.03, 199), 0.5)
        fixed = FixedModel.from_planned(model, settings)
        results = ModelResults(
            model,
            Judgement(test, 0.5) if model.in_family else Judgement(),
            ScoredHeadline(Headline.from_test("roc_auc", test), fixed.score_rows(random.random(len(fixed.scored)))),
            fitted=result,
            importance=model_importance(result, settings),
            rankings=fold_rankings([result] * 4),
            comparisons=comparisons.against_baselines(comparisons.Predictions.from_result(result, settings)),
        )
        run.add_model(model_tables(results, rows, settings))
        model.data.features.release()
    for group, at in rows.groupby("group").indices.items():
        correlations = {"adjacent_correlations": adjacent_correlations, "interval_correlations": interval_correlations}
        run.add(
            {name: one(columns, table.values[at]).assign(decision_group=group) for name, one in correlations.items()}
        )
    key, features = feature_tables(ids, table)
    samples = random.gamma(0.5, 1, (len(ids), 900)).round(2).astype(np.float32).repeat(10, axis=1)
    speech = np.sort(random.uniform(0, 600, (len(ids), 160)), axis=1)
    lists = {"samples": as_lists(samples), "speech": as_lists(speech), "lost": as_lists(speech[:, :4])}
    traces = ids.assign(
        trace_table="t", speech_source="transcript", step=0.2, units=[["AU04", "AU06", "AU12"]] * len(ids), **lists
    )
    coverage = ids.merge(columns[["interval_index", "modality"]].drop_duplicates(), how="cross")
    recordings = ids.assign(decision_group=rows["group"], decision=np.where(rows["decision"], "yes", "no"))
    run.add(
        features
        | {
            "trace_rows": traces,
            "recordings": recordings,
            "coverage": coverage.assign(share=random.random(len(coverage))),
        }
    )
    record = {"preset": "standard", "simulated": False, "log": "", "feature_table": key, "trace_table": "t"}
    described = {"settings": settings.model_dump_json(), "versions": json.dumps(library_versions() | {"code": "0"})}
    run.add({"runs": pd.DataFrame([record | described]).assign(started=datetime.now(), finished=datetime.now())})
    write_run(path, run)


def seconds(page: Any) -> float:
    page.wait_for_function(QUIET, polling=100)
    if page.get_by_test_id("stException").count():
        raise RuntimeError(page.get_by_test_id("stException").first.inner_text())
    return page.evaluate("(marks.change - marks.click) / 1000")


def browse(path: Path) -> pd.Series:
    times = {}
    with server(path) as (address, _), chromium() as browser:
        page = browser.new_page()
        page.add_init_script(WATCH)
        time.sleep(2)  # A person's browser takes this long to open.
        page.goto(address)
        times["first page"] = seconds(page)
        for title, sections in SECTIONS.items():
            page.get_by_test_id("stSidebar").get_by_role("link", name=title).click()
            times[title] = seconds(page)
            for name in sections:
                section(page, name)
                times[f"{title}: {name}"] = seconds(page)
                for label, option in CHOICES.get(name, []):
                    select(page, label, option)
                    times[f"{title}: {name}: {label} {option}"] = seconds(page)
    return pd.Series(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--times", type=int, default=1, help="the paper's 625 conversations")
    parser.add_argument("--file", type=Path, help="where to keep the results file between runs")
    parser.add_argument("--servers", type=int, default=5, help="each step's time is its median over these")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        path = options.file or Path(scratch) / "results.duckdb"
        if not path.exists():
            write_results(path, 25 * options.times)
        each = pd.DataFrame([browse(path) for _ in range(options.servers)])
    print(pd.DataFrame({"median": each.median(), "slowest": each.max()}).round(2).to_string())
    changes = each.drop(columns="first page")
    print(
        f"changes: median {changes.median().median():.2f} s, slowest {changes.median().max():.2f} s, "
        f"slowest single try {changes.max().max():.2f} s"
    )


if __name__ == "__main__":
    main()
