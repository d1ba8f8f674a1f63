"""The figures of a run's findings by name, for use outside the dashboard."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import pandas as pd
import plotly.graph_objects as go

from convolens.core.errors import InputError, listing, suggestion
from convolens.core.figures import findings, style
from convolens.core.figures.finding_wording import subject_name, why_no_effects
from convolens.core.figures.style import Chart
from convolens.core.readers.text import normalize_text
from convolens.core.results import effect_queries
from convolens.core.results.effect_queries import Behaviour, OutcomeEffects, behaviours_of
from convolens.core.results.queries import ResultsFile


def chosen_effects(file: ResultsFile, run_id: int, outcome: str | None, group: str | None) -> list[OutcomeEffects]:
    """The run's tests, of this outcome and group if they are named. Having none is an error that says why."""
    chosen = effect_queries.run_effects(file, run_id)
    if not chosen:
        raise InputError(why_no_effects(file.runs().loc[run_id], file.of_run("notes", run_id)))
    for field, wanted in (("outcome", outcome), ("group", group)):
        if wanted is not None:
            known = dict.fromkeys(getattr(effects, field) for effects in chosen)
            chosen = [each for each in chosen if normalize_text(getattr(each, field)) == normalize_text(str(wanted))]
            if not chosen:
                raise InputError(f"No behaviour was tested for the {field} '{wanted}'. Choose from {listing(known)}.")
    return chosen


@dataclass(frozen=True)
class EffectSelection:
    """One outcome and group, and a `behaviour` as `name`, `side/name` or `modality/side/name`."""

    file: ResultsFile
    effects: OutcomeEffects
    behaviour: str | None = None

    @cached_property
    def row(self) -> pd.Series:
        """By default the strongest behaviour's."""
        rows = self.effects.tested
        if self.behaviour is None:
            return rows.iloc[0]
        ending = normalize_text(f"/{self.behaviour}")
        matching = rows.loc[[normalize_text(f"/{each}").endswith(ending) for each in behaviours_of(rows)]]
        if matching.empty:
            hint = suggestion(self.behaviour, rows["name"]) or " The table 'effects' lists them."
            raise InputError(f"No behaviour '{self.behaviour}' was tested.{hint}")
        if len(matching) > 1:
            raise InputError(f"'{self.behaviour}' could be {listing(behaviours_of(matching))}. Name one of these.")
        return matching.iloc[0]

    @property
    def key(self) -> tuple[int, str, str, Behaviour]:
        """The arguments of a query about the behaviour."""
        return self.effects.summary["run_id"], self.effects.outcome, self.effects.group, Behaviour.from_row(self.row)


def _effects(selection: EffectSelection) -> Chart:
    effects = selection.effects
    return findings.forest_plot(effects, findings.top_rows(effects.tested, findings.TOP_BEHAVIOURS))


def _raw_data(selection: EffectSelection) -> Chart:
    data = effect_queries.raw_data(selection.file, *selection.key)
    return findings.raw_data_plot(selection.effects, selection.row, data)


def _course(selection: EffectSelection) -> Chart:
    course = effect_queries.course(selection.file, *selection.key)
    if course.empty:
        raise InputError("A course over time needs a behaviour that was measured in at least two intervals.")
    return findings.course_plot(selection.effects, selection.row, course)


def _within_between(selection: EffectSelection) -> Chart:
    if Behaviour.from_row(selection.row).rows_in(selection.effects.split).empty:
        raise InputError("Effects within and between people need people who are in several conversations.")
    return findings.split_plot(selection.effects, selection.row)


def _class_means(selection: EffectSelection) -> Chart:
    if selection.effects.class_means.empty:
        raise InputError(f"The outcome '{selection.effects.outcome}' has no classes.")
    return findings.class_means_plot(selection.effects, selection.row)


EFFECT_FIGURES: dict[str, Callable[[EffectSelection], Chart]] = {
    "effects": _effects,
    "raw_data": _raw_data,
    "course": _course,
    "within_between": _within_between,
    "class_means": _class_means,
}


def effect_figure(name: str, selection: EffectSelection) -> go.Figure:
    """One of the `EFFECT_FIGURES`. With no page around it, its title names the outcome and says what is drawn."""
    effects = selection.effects
    if effects.tested.empty:
        raise InputError(f"{subject_name(effects)}: no behaviour could be tested.")
    chart = EFFECT_FIGURES[name](selection)
    if name == "effects":
        subtitle = f"{len(chart.table):,} of {len(effects.tested):,} tested behaviours"
    else:
        (subtitle,) = findings.labels(selection.row.to_frame().T)
    return style.with_title(chart, subject_name(effects), subtitle)
