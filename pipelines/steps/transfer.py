"""The transfer step: a run's models, trained on the whole study and tested on another."""

from dataclasses import dataclass, replace

from convolens.core.errors import InputError, counted, listing
from convolens.core.evaluation.transfer import Transfer, judge_transfers
from convolens.core.evaluation.transfer_plan import OtherStudy, TransferPlan, plan_transfers
from convolens.core.features.dataset import FeatureDataset
from convolens.core.results.rows.exclusions import exclusion_rows
from convolens.core.results.rows.transfers import transfer_tables
from convolens.core.results.tables import Run
from convolens.core.study.exclusions import Exclusion
from convolens.core.study.notes import Note
from convolens.core.study.study import Study
from convolens.core.study.understanding_text import describe_briefly, lasting_notes
from convolens.pipelines.runtime.workers import Workers
from convolens.pipelines.steps.estimate import duration_text, extraction_seconds
from convolens.pipelines.steps.extract import extract
from convolens.pipelines.steps.other_study import OtherInputs, in_study, problems_in
from convolens.pipelines.steps.plan import RunPlan
from convolens.pipelines.steps.save import input_table


@dataclass(frozen=True)
class TransferStep:
    """`plan` has the whole family, so that narrowing changes no verdict. The run keeps the `chosen` ones."""

    training: Study
    other: OtherInputs
    plan: TransferPlan
    chosen: list[Transfer]

    @classmethod
    def drafted(cls, work: RunPlan, training: Study, other: OtherInputs) -> "TransferStep":
        """Before the slow features exist, so that what cannot be tested is refused early."""
        return cls._planned(work, training, other, other.data.outline())

    @classmethod
    def with_features(cls, work: RunPlan, training: Study, other: OtherInputs, workers: Workers) -> "TransferStep":
        """Extract the test study's features, and plan again with them."""
        with problems_in(other.name):
            dataset = extract(other.data, workers)
        return cls._planned(work, training, other, dataset)

    @classmethod
    def _planned(cls, work: RunPlan, training: Study, other: OtherInputs, dataset: FeatureDataset) -> "TransferStep":
        wanted = {model.spec for model in work.chosen if model.in_family}
        if not wanted:
            raise InputError(
                "--test-on: this run has no model to test. It takes those that get a verdict, on all features; the "
                "topic image network is not among them. Narrow the run less, or leave out --test-on."
            )
        study = other.data.study
        tables = OtherStudy(other.name, study.rows, study.outcomes, dataset, study.covariates, study.unused_columns)
        with problems_in(other.name):
            plan = plan_transfers(work.outcomes.models, tables, training.settings)
            chosen = [transfer for transfer in plan.transfers if transfer.training.spec in wanted]
            if not chosen:
                raise InputError(*plan.refusals)
        return cls(training, other, plan, chosen)

    def describe(self, cores: int) -> list[str]:
        """What was understood of the test study, and what will be tested on it."""
        understood = self.other.understood
        size = f"{counted(understood.conversations, 'conversation')}, {counted(understood.people, 'person', 'people')}"
        lines = [f"Test study '{self.other.name}': {size}.", *(f"  {line}" for line in describe_briefly(understood))]
        lines += dict.fromkeys(map(_transfer_line, self.chosen))  # The learners of an outcome and group share a line.
        if self.other.data.pending:
            lines.append(f"  Its features add {duration_text(extraction_seconds(self.other.data) / cores)}.")
        return lines

    @property
    def notes(self) -> list[Note]:
        return [
            replace(note, step="transfer", message=in_study(self.other.name, note.message))
            for note in self.plan.record.notes
        ]

    @property
    def left_out(self) -> list[Exclusion]:
        """Of the test study. Its ids can be the training study's too, so these have a step of their own."""
        return [
            exclusion.model_copy(
                update={"step": "transfer", "file": exclusion.file and self._with_study_name(exclusion.file)}
            )
            for exclusion in self.other.understood.left_out + self.plan.record.left_out
        ]

    def _with_study_name(self, file: str) -> str:
        return f"{self.other.name}/{file}"

    def add_results(self, rows: Run, workers: Workers) -> None:
        """The models, with the test study's files and what it left out."""
        other = self.other
        settings = self.training.settings
        for result in judge_transfers(self.plan.transfers, settings, workers):
            if result.transfer in self.chosen:
                rows.add_model(transfer_tables(result, self.training.rows, other.data.study.rows, settings))
        files = input_table(other.data.study, workers.cache)
        rows.add({"inputs": files.assign(file=files["file"].map(self._with_study_name))})
        rows.add({"exclusions": exclusion_rows(self.left_out, other.understood.files)})
        rows.add_notes([Note("transfer", in_study(other.name, note)) for note in lasting_notes(other.understood)])
        rows.add_notes(self.notes)


def _transfer_line(transfer: Transfer) -> str:
    test = transfer.test
    allowing_for = f", allowing for {listing(test.covariates.names, 10)}" if test.covariates.names else ""
    return (
        f"  Transfer of '{transfer.spec.outcome}', group {transfer.spec.group}: trained on "
        f"{len(transfer.fold.train):,} and tested on {test.outcome.counted(len(test.labels))}, with "
        f"{counted(len(test.columns), 'feature')}{allowing_for}."
    )
