"""A study folder, as Python sees it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from convolens.core.errors import InputError, as_input_errors, listing
from convolens.core.study.check_result import CheckResult
from convolens.core.study.settings_file import load_settings
from convolens.pipelines import check, run
from convolens.pipelines.api.overrides import as_overrides
from convolens.pipelines.api.results import Results
from convolens.pipelines.runtime.displays import Display, choose_display
from convolens.pipelines.runtime.progress import Reporter
from convolens.pipelines.runtime.request import STEPS, Request

Names = str | Sequence[str]
Folder = str | os.PathLike[str]


@dataclass(frozen=True)
class Study:
    """A study folder, with the settings that its runs get. `load_study` makes one.

    Its files are read anew by each call, and whatever has not changed comes from the cache.
    """

    request: Request
    display: Display = field(default_factory=Display, repr=False)

    @property
    def folder(self) -> Path:
        return self.request.root

    def check(
        self, only: str | None = None, analyses: Names = (), outcomes: Names = (), test_on: Folder | None = None
    ) -> CheckResult:
        """Read every input, without computing anything slow.

        Parameters
        ----------
        only, analyses, outcomes, test_on
            As for `run`, whose plan and time the result describes.

        Returns
        -------
        CheckResult
            What was understood, and every problem. Print it, or use its fields, which are those of
            `convolens check --json`. Problems are not raised.
        """
        request = replace(self._narrowed(only, analyses, test_on), wanted={"outcome": _as_list(outcomes)})
        with as_input_errors():
            return check.check(request, Reporter(self.display))

    def features(self) -> pd.DataFrame:
        """Compute the features, without adding a run to the results.

        Returns
        -------
        pandas.DataFrame
            A row per person, conversation, interval and feature, as in the table `features`.

        Raises
        ------
        InputError
            With every problem in the inputs.
        """
        with as_input_errors():
            return run.features(self.request, self.display)

    def run(
        self,
        only: str | None = None,
        groups: Names = (),
        feature_sets: Names = (),
        learners: Names = (),
        analyses: Names = (),
        outcomes: Names = (),
        test_on: Folder | None = None,
    ) -> Results:
        """Analyse the study, and add the run to its results file.

        Parameters
        ----------
        only : {"features", "decisions", "topics", "verdicts", "effects"}, optional
            One step, and those that it needs. "decisions" covers every outcome but the topic. "verdicts" gives the
            per-interval models' tests and headlines, without predictions or explanations. "effects" gives the tests
            of single behaviours, and fits no prediction model.
        groups, feature_sets, learners, outcomes : str or list of str, optional
            Only these models. Narrowing never changes a verdict.
        analyses : str or list of str, optional
            Analyses on request: "permutation", "seeds", "minutes", "sensitivity" or "groups".
        test_on : path, optional
            The folder of another study, with other people. Each model that gets a verdict is also trained on all of
            this study and tested on that one, with the role "transfer". Nothing is written to that folder.

        Returns
        -------
        Results
            The new run.

        Raises
        ------
        InputError
            With every problem in the inputs.
        """
        names = {"outcome": outcomes, "group": groups, "feature_set": feature_sets, "learner": learners}
        wanted = {name: _as_list(values) for name, values in names.items()}
        request = replace(self._narrowed(only, analyses, test_on), wanted=wanted)
        with as_input_errors():
            run_id = run.run(request, self.display)
        return Results(request.folder.results, run_id, self.display)

    def _narrowed(self, only: str | None, analyses: Names, test_on: Folder | None) -> Request:
        if only not in (None, *STEPS):
            raise InputError(f"There is no step '{only}'. Choose from {listing(STEPS)}.")
        overrides = list(self.request.overrides)
        if analyses:
            overrides += as_overrides({"analyses.run": _as_list(analyses)})
        other = None if test_on is None else Path(test_on).expanduser().absolute()
        return replace(self.request, only=only, overrides=overrides, test_on=other)


def load_study(
    folder: Folder,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    verbose: bool = False,
    **settings: Any,
) -> Study:
    """Open a study folder.

    Parameters
    ----------
    folder : path
        The folder with the recordings table.
    jobs : int, optional
        Cores to use; all by default. No result depends on it.
    scheduler : str, optional
        The address of a Dask scheduler to run on.
    verbose : bool
        Print what the command line prints. It goes to the logger "convolens" either way.
    **settings
        Any setting, in place of what study.toml says: `preset="quick"`, `intervals={"seconds": 30}`.

    Raises
    ------
    InputError
        If the folder holds no study, or a setting is wrong.
    """
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs is {jobs}, but should be 1 or more. Leave it out to use all cores.")
    request = Request(Path(folder).expanduser().absolute(), as_overrides(settings), jobs=jobs, scheduler=scheduler)
    load_settings(request.folder.settings, request.overrides)
    return Study(request, choose_display(verbose))


def _as_list(names: Names) -> Sequence[str]:
    return [names] if isinstance(names, str) else list(names)
