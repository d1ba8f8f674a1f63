"""The command line. Each command imports what it needs when it is called, so that `--help` is instant."""

import json
import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import convolens
from convolens.core.errors import InputError, as_input_errors, problem_lines
from convolens.pipelines.cli.plugins import load_plugins

if TYPE_CHECKING:
    from convolens.pipelines.api.study import Study

app = typer.Typer(
    help="Which behaviours, in which minutes of a conversation, go with an outcome?",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


class Step(StrEnum):
    features = "features"
    decisions = "decisions"
    topics = "topics"
    verdicts = "verdicts"
    effects = "effects"


class Format(StrEnum):
    csv = "csv"
    parquet = "parquet"


StudyOrFile = Annotated[Path, typer.Argument(metavar="STUDY", help="A study folder, or a results file.")]
RunId = Annotated[int | None, typer.Option("--run", metavar="N", help="Default: the latest.")]
StudyPath = Annotated[Path, typer.Argument(metavar="STUDY", help="The folder with recordings.csv.")]
Preset = Annotated[str | None, typer.Option(metavar="quick|standard|paper", help="How thorough the analysis is.")]
Changes = Annotated[
    list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Change a setting for this run. Repeatable.")
]
Only = Annotated[Step | None, typer.Option(case_sensitive=False, help="One step, and those that it needs.")]
Outcomes = Annotated[list[str] | None, typer.Option(metavar="NAME", help="Only these outcomes.")]
Jobs = Annotated[int | None, typer.Option(min=1, help="Cores to use. Default: all. Results do not depend on it.")]
TestOn = Annotated[Path | None, typer.Option(metavar="OTHER", help="Also test the models on this other study.")]
Port = Annotated[int | None, typer.Option(min=1, max=65535, help="Default: the first free port from 8501.")]


Analysis = Annotated[
    list[str] | None,
    typer.Option(metavar="permutation|seeds|minutes|sensitivity|groups", help="An extra analysis. Repeatable."),
]


def _study(
    folder: Path,
    preset: str | None,
    changes: list[str] | None,
    jobs: int | None,
    scheduler: str | None = None,
    to_stderr: bool = False,
) -> "Study":
    """Unlike `load_study`, this leaves wrong settings to be reported with the other problems."""
    from convolens.pipelines.api.study import Study
    from convolens.pipelines.runtime.displays import TerminalDisplay
    from convolens.pipelines.runtime.request import Request

    load_plugins()
    overrides = list(changes or [])
    if preset:
        overrides.append(f"preset={preset}")
    return Study(Request(folder, overrides, jobs=jobs, scheduler=scheduler), TerminalDisplay(to_stderr))


def _print_version(asked: bool) -> None:
    if asked:
        print(f"convolens {convolens.__version__}")
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    pass


@app.command()
def demo(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]")] = Path("convolens-demo"),
    open_dashboard: Annotated[bool, typer.Option("--serve/--no-serve", help="Open the dashboard after.")] = True,
    jobs: Jobs = None,
    port: Port = None,
) -> None:
    """Simulate a corpus, analyse it and open the dashboard."""
    from convolens.pipelines.cli.demo import write_demo

    write_demo(folder)
    run(folder, jobs=jobs)
    if open_dashboard:
        serve(folder, port)


@app.command()
def init(
    folder: Annotated[Path | None, typer.Argument(metavar="[DIR]", help="Default: the folder named by --from.")] = None,
    source: Annotated[
        Path | None, typer.Option("--from", metavar="FOLDER", help="Draft the table from these files.")
    ] = None,
    pattern: Annotated[str, typer.Option(help="How the files are named.")] = "{conversation}_{participant}",
) -> None:
    """Write a commented study.toml and a recordings table."""
    from convolens.pipelines.cli import init as start

    if (root := folder or source) is None:
        raise InputError("Name a folder for the study, as in: convolens init my-study")
    start.init(root, source, pattern)


@app.command()
def check(
    study: StudyPath,
    preset: Preset = None,
    only: Only = None,
    outcome: Outcomes = None,
    analysis: Analysis = None,
    changes: Changes = None,
    jobs: Jobs = None,
    as_json: Annotated[bool, typer.Option("--json", help="For programs, with every item that is left out.")] = False,
    test_on: TestOn = None,
) -> None:
    """Show what was understood, every problem in the inputs, what a run would do and how long it would take."""
    opened = _study(study, preset, changes, jobs, to_stderr=as_json)
    result = opened.check(only, analysis or (), outcome or (), test_on)
    if as_json:
        print(json.dumps(result.model_dump(mode="json"), indent=1))
    else:
        for line in result.lines():
            opened.display.show(line, "warning" if line.startswith(("Warning:", "Implausible:")) else "plain")
    if result.problems:
        raise InputError(*result.problems)


@app.command()
def run(
    study: StudyPath,
    preset: Preset = None,
    only: Only = None,
    outcome: Outcomes = None,
    feature_set: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Only these feature sets.")] = None,
    group: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Only these groups.")] = None,
    learner: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Only these learners.")] = None,
    analysis: Analysis = None,
    changes: Changes = None,
    jobs: Jobs = None,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler.")] = None,
    test_on: TestOn = None,
) -> None:
    """Analyse a study, and add the run to STUDY/results.duckdb."""
    opened = _study(study, preset, changes, jobs, scheduler)
    opened.run(only, group or (), feature_set or (), learner or (), analysis or (), outcome or (), test_on)


@app.command()
def power(
    design: Annotated[str, typer.Argument(help="pairs, groups, alone, events, round-robins or interviewers.")],
    count: Annotated[int, typer.Argument(help="How many of them.")],
    size: Annotated[
        int | None, typer.Option(help="People in a group or round robin, on each side of an event, or per interviewer.")
    ] = None,
    meetings: Annotated[int, typer.Option(help="How often each pair, group or person is recorded.")] = 1,
    kind: Annotated[str, typer.Option(metavar="number|yes_no|classes", help="Of the outcome.")] = "number",
    level: Annotated[str, typer.Option(metavar="person|conversation", help="Of the outcome.")] = "person",
    yes_share: Annotated[float, typer.Option(help="Of a yes/no outcome.")] = 0.5,
    classes: Annotated[int, typer.Option(help="How many, of equal size.")] = 3,
    behaviours: Annotated[int, typer.Option(help="How many will be tested.")] = 365,
    hypotheses: Annotated[int, typer.Option(help="How many will be named beforehand.")] = 1,
    correlation: Annotated[float | None, typer.Option(metavar="R", help="Also give the power to find this.")] = None,
) -> None:
    """Show the smallest effect that a planned study would find."""
    result = convolens.power(
        design,
        count,
        size=size,
        meetings=meetings,
        kind=kind,
        level=level,
        yes_share=yes_share,
        classes=classes,
        behaviours=behaviours,
        hypotheses=hypotheses,
        correlation=correlation,
    )
    print(result)


@app.command()
def serve(
    study: StudyOrFile,
    port: Port = None,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="0.0.0.0 opens it to other machines.")] = "127.0.0.1",
    allow_reruns: Annotated[bool, typer.Option("--allow-reruns", help="Let other machines start runs too.")] = False,
) -> None:
    """Open the dashboard."""
    from convolens.pipelines.cli import serve as dashboard

    dashboard.serve(study, port, host, allow_reruns)


@app.command()
def report(
    study: StudyOrFile, run_id: RunId = None, output: Annotated[Path | None, typer.Option(metavar="FILE")] = None
) -> None:
    """Write a run's main figures, tables and methods as one offline HTML file."""
    convolens.open_results(study, run_id, verbose=True).report(output)


@app.command()
def export(
    study: StudyOrFile,
    run_id: RunId = None,
    kind: Annotated[Format, typer.Option("--format", case_sensitive=False)] = Format.csv,
    table: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Only these tables. Repeatable.")] = None,
    output: Annotated[Path | None, typer.Option(metavar="DIR", help="Default: STUDY/export/run-N.")] = None,
) -> None:
    """Write a run's tables as CSV or Parquet files."""
    convolens.open_results(study, run_id, verbose=True).export(output, kind, table or ())


def main(arguments: list[str] | None = None) -> None:
    try:
        with as_input_errors():
            app(arguments, prog_name="convolens")
    except InputError as error:
        from convolens.pipelines.runtime.displays import printable

        print(printable("\n".join(problem_lines(error.problems))), file=sys.stderr)
        sys.exit(2)
