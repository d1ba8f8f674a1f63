"""A run in a results file, as Python sees it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from convolens.core.errors import InputError, as_input_errors, listing
from convolens.core.results.export import public_tables
from convolens.core.results.file import reading, require_intact
from convolens.core.results.queries import ResultsFile
from convolens.core.study.folder import results_of
from convolens.pipelines.api import publish
from convolens.pipelines.runtime.displays import Display, choose_display
from convolens.pipelines.runtime.progress import Reporter

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class Results:
    """One run in a results file. `open_results` and `Study.run` make one. The file is open only during a call."""

    path: Path
    run_id: int
    display: Display = field(default_factory=Display, repr=False, compare=False)
    keep_alive: object = field(default=None, repr=False, compare=False)  # The temporary folder of `analyse`.

    @property
    def tables(self) -> list[str]:
        """The names that `table` takes."""
        return public_tables(self.path)

    def table(self, name: str) -> pd.DataFrame:
        """This run's rows of a table.

        Parameters
        ----------
        name : str
            One of `tables`, such as "models", "features" or "importance". docs/results.md describes them.
        """
        with reading(self.path):
            self._require_tables([name])
            return ResultsFile(self.path).of_run(name.lower(), self.run_id)

    def findings(self, *, outcome: str | None = None, group: str | None = None) -> list[str]:
        """The findings as sentences. `table("effects")` has their numbers.

        Parameters
        ----------
        outcome, group : str, optional
            Only these.

        Returns
        -------
        list of str
            For each outcome and group: an entry for each hypothesis and each set of findings, or one on what it means
            that there is no finding, and last one on what was tested and allowed for.

        Raises
        ------
        InputError
            If the run did not test single behaviours, as with the preset "paper".
        """
        from convolens.core.figures.effect_catalog import chosen_effects
        from convolens.core.figures.finding_wording import finding_lines

        with reading(self.path):
            return finding_lines(chosen_effects(ResultsFile(self.path), self.run_id, outcome, group))

    def plot(
        self,
        name: str,
        *,
        outcome: str | None = None,
        group: str | None = None,
        learner: str | None = None,
        feature_set: str | None = None,
        class_name: str | None = None,
        behaviour: str | None = None,
    ) -> "Figure":
        """Draw one of the run's main figures.

        Parameters
        ----------
        name : str
            Of the findings: "effects", the forest plot; and for one behaviour "raw_data", "course", "within_between"
            or "class_means". Of a model: "importance", "modalities", "top_features", "direction", "stability" or
            "chance"; for yes/no and classes "roc" or "confusion"; for a number "estimates". Of the run: "coverage".
        outcome, group, learner, feature_set : str, optional
            Which findings or model to show. By default it is the first, and the figure's title names it.
        class_name : str, optional
            For "direction" of an outcome with classes: whose SHAP values to show. By default the first's.
        behaviour : str, optional
            For a figure of one behaviour: its name, "side/name" or "modality/side/name", as in
            "partner/response_latency". By default the strongest.

        Returns
        -------
        plotly.graph_objects.Figure
        """
        from convolens.core.figures.catalog import Selection, named_figure
        from convolens.core.figures.effect_catalog import EFFECT_FIGURES, EffectSelection, chosen_effects, effect_figure

        file = ResultsFile(self.path)
        choices = {"outcome": outcome, "decision_group": group, "learner": learner, "feature_set": feature_set}
        chosen = {column: str(value) for column, value in choices.items() if value is not None}
        with reading(self.path):
            if name in EFFECT_FIGURES:
                effects = chosen_effects(file, self.run_id, outcome, group)[0]
                return effect_figure(name, EffectSelection(file, effects, behaviour))
            return named_figure(name, Selection(file, self.run_id, chosen, class_name))

    def report(self, output: PathLike | None = None) -> Path:
        """Write the main figures, tables and methods as one offline HTML file.

        Parameters
        ----------
        output : path, optional
            By default `report-run-N.html`, beside the results file. A file of your own is never replaced.

        Returns
        -------
        pathlib.Path
            The report.
        """
        with as_input_errors():
            return publish.report(self.path, self.run_id, _optional_path(output), Reporter(self.display))

    def export(self, output: PathLike | None = None, format: str = "csv", tables: Sequence[str] = ()) -> Path:
        """Write the tables as files.

        Parameters
        ----------
        output : path, optional
            A folder, by default `export/run-N` beside the results file. A file of your own is never replaced.
        format : {"csv", "parquet"}
        tables : list of str, optional
            Only these.

        Returns
        -------
        pathlib.Path
            The folder.
        """
        if format not in ("csv", "parquet"):
            raise InputError(f"The format '{format}' should be 'csv' or 'parquet'.")
        tables = [tables] if isinstance(tables, str) else tables
        self._require_tables(tables)
        with as_input_errors():
            return publish.export(
                self.path, self.run_id, format, tables, _optional_path(output), Reporter(self.display)
            )

    def save(self, path: PathLike) -> Path:
        """Copy the whole results file, with every run in it, to a new file that `convolens serve` can open."""
        with as_input_errors():
            return publish.copy(self.path, Path(path).expanduser())

    def _require_tables(self, names: Sequence[str]) -> None:
        known = self.tables
        for name in names:
            if name.lower() not in known:
                raise InputError(f"There is no table '{name}': the tables are {listing(known, 50)}.")


def open_results(path: PathLike, run: int | None = None, *, verbose: bool = False) -> Results:
    """Open a run.

    Parameters
    ----------
    path : path
        A study folder, or a results file.
    run : int, optional
        By default the latest.
    verbose : bool
        Print what the command line prints.

    Raises
    ------
    InputError
        If there is no such file or run, or the file is damaged.
    """
    file = results_of(Path(path).expanduser())
    with as_input_errors(), reading(file):
        require_intact(file)
        run_ids = sorted(ResultsFile(file).runs().index)
    if not run_ids:
        raise InputError(f"{file.name}: it holds no run. 'convolens run' adds one.")
    if run is not None and run not in run_ids:
        raise InputError(f"There is no run {run}: {file.name} has the runs {listing(run_ids, 20)}.")
    return Results(file.absolute(), int(run_ids[-1] if run is None else run), choose_display(verbose))


def _optional_path(path: PathLike | None) -> Path | None:
    return None if path is None else Path(path).expanduser()
