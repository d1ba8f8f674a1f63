"""The history of runs, their logs, and two of them compared."""

import pandas as pd
import streamlit as st

from convolens.core.errors import counted
from convolens.core.evaluation.spec import Role
from convolens.core.figures import performance, tables
from convolens.core.figures.methods import methods
from convolens.core.figures.timeline import Timeline
from convolens.core.figures.verdict_wording import chance_level, has_headline, is_untestable
from convolens.core.figures.wording import model_title
from convolens.core.results.queries import ResultsFile
from convolens.pages.shared.controls import choose, show_section
from convolens.pages.shared.output import show_chart, show_table, show_text, stop
from convolens.pages.shared.page import open_page
from convolens.pages.shared.refits import headline_axis

view = open_page("Runs")
runs = view.source.ask(ResultsFile.runs)


def history() -> None:
    table = {
        "Run": runs["run_id"],
        "Finished (UTC)": runs["finished"].dt.strftime("%Y-%m-%d %H:%M"),
        "Took": (runs["finished"] - runs["started"]).astype(str).str.removeprefix("0 days "),
        "Preset": runs["preset"],
        "Intervals": [Timeline.from_settings(settings).description() for settings in runs["settings"]],
        "Seed": [settings["seed"] for settings in runs["settings"]],
    }
    show_table(pd.DataFrame(table), "runs")
    st.subheader("Methods", anchor=False)
    show_text(view.source.ask(methods, view.run_id))


def provenance(run_id: int) -> dict[str, str]:
    """The settings, versions and input fingerprints, by name."""
    run = runs.loc[run_id]
    inputs = view.source.ask(ResultsFile.of_run, "inputs", run_id)
    fingerprints = {f"file {row.file}": row.sha256[:12] for row in inputs.itertuples()}
    return tables.flattened(run["settings"] | {"version": run["versions"]}) | fingerprints


def log() -> None:
    st.code(view.run["log"], None, wrap_lines=True)


def settings() -> None:
    show_table(pd.DataFrame(provenance(view.run_id).items(), columns=["Name", "Value"]), "settings")


def show_differences(run_ids: list[int]) -> None:
    both = pd.DataFrame({f"Run {run_id}": provenance(run_id) for run_id in run_ids}).fillna("")
    differences = both[both.iloc[:, 0] != both.iloc[:, 1]]
    if len(differences):
        show_table(differences.rename_axis("What differs").reset_index(), "differences")
    else:
        st.info("The two runs have the same settings, versions and inputs.")


def show_main_models(run_ids: list[int]) -> None:
    """Those of the chosen outcome. Figures that were computed in different ways get a chart each."""
    models = pd.concat([view.source.ask(ResultsFile.models, run_id) for run_id in run_ids], ignore_index=True)
    main = models[(models["role"] == Role.MAIN) & (models["outcome"] == view.outcome)]
    main = main.loc[[not is_untestable(model) for _, model in main.iterrows()]]
    if main.empty:
        return
    dots = main.assign(label=main.apply(model_title, axis="columns"), series="Run " + main["run_id"].astype(str))
    for number, (axis, rows) in enumerate(dots.groupby(main.apply(headline_axis, axis="columns"), sort=False), 1):
        in_runs = rows["series"].unique()
        line = None if has_headline(rows.iloc[0]) else chance_level(rows.iloc[0])
        chart = performance.dot_plot(
            rows[["label", "series", "value", "low", "high", "chance", "verdict"]], str(axis), line
        )
        show_chart(chart, view.file_name(f"runs-compared-{number}"), "" if len(in_runs) > 1 else f"{in_runs[0]}.")


def compare() -> None:
    if len(runs) < 2:
        stop("There is only one run so far.")
    other = choose("Compare with run", "against", runs.index.drop(view.run_id).tolist())
    show_differences([view.run_id, other])
    show_main_models([view.run_id, other])


show_text(
    f"The file holds {counted(len(runs), 'run')}. The other pages show run {view.run_id}, made with the "
    f"{view.run['preset']} preset."
)
show_section("runs", {"History": history, "Log": log, "Settings": settings, "Compare": compare})
