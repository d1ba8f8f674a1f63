"""What was understood of a study's files. `convolens check` shows it, and `--json` gives it whole."""

import numpy as np
from pydantic import BaseModel

from convolens.core.arrays import Array
from convolens.core.readers.report import FileReport, Used
from convolens.core.study.exclusions import Exclusion
from convolens.core.study.outcome_summaries import (
    CovariateSummary,
    OutcomeSummary,
    covariate_summaries,
    outcome_summaries,
)
from convolens.core.study.study import Study


class FileUse(BaseModel):
    """A file that several conversations share has an entry for each."""

    file: str
    kind: str
    conversation: str | None
    format: str
    used: list[Used]


class TimeUse(BaseModel):
    """`interval_seconds` is None where the intervals are equal parts of each conversation.

    With `whole`, time after the `intervals` is used too, in the features of the whole conversation.
    """

    interval_seconds: float | None
    intervals: int
    whole: bool
    recorded_minutes: float
    used_minutes: float
    discarded_minutes: float


class Understanding(BaseModel):
    conversations: int = 0
    people: int = 0
    outcomes: list[OutcomeSummary] = []
    covariates: list[CovariateSummary] = []
    files: list[FileUse] = []
    time: TimeUse | None = None
    implausible: list[str] = []
    left_out: list[Exclusion] = []

    @classmethod
    def from_study(cls, study: Study) -> "Understanding":
        """As far as the recordings table and its sheets tell."""
        understanding = cls(
            conversations=len(study.conversations),
            people=study.rows["participant"].nunique(),
            outcomes=outcome_summaries(study),
            covariates=covariate_summaries(study),
        )
        for position, (path, report) in enumerate(study.reports.items()):
            understanding.add_file(study.public_name(path), "sheet" if position else "recordings", report)
        return understanding

    def add_file(self, name: str, kind: str, report: FileReport, conversation: str | None = None) -> None:
        self.files.append(
            FileUse(file=name, kind=kind, conversation=conversation, format=report.format, used=report.used)
        )
        for parts in report.left_out:
            self.left_out.append(Exclusion(step="inputs", file=name, conversation=conversation, **dict(parts)))

    def add_time(
        self, durations: dict[str, float], used: Array, interval_seconds: float | None, intervals: int, whole: bool
    ) -> None:
        """`used` has the seconds of each conversation that reach a feature."""
        recorded = np.array(list(durations.values()))
        self.time = TimeUse(
            interval_seconds=interval_seconds,
            intervals=intervals,
            whole=whole,
            recorded_minutes=round(recorded.sum() / 60, 3),
            used_minutes=round(used.sum() / 60, 3),
            discarded_minutes=round((recorded - used).sum() / 60, 3),
        )
        for (conversation, duration), until in zip(durations.items(), used, strict=True):
            if duration > until:
                self.left_out.append(
                    Exclusion(
                        step="intervals",
                        part="stretch",
                        conversation=conversation,
                        names=[f"{until:g} to {duration:g} s"],
                        reason="under half an interval, at the end" if whole else "after the last analysed interval",
                        seconds=round(duration - until, 3),
                    )
                )
