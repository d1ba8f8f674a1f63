"""The rows of `effects` and of the tables that go with it."""

from dataclasses import asdict

import numpy as np
import pandas as pd

from convolens.core.inference.effects.findings import Findings
from convolens.core.results.tables import Tables
from convolens.core.study.recordings import IDS
from convolens.core.study.settings import Settings


def effect_tables(findings: Findings, recordings: pd.DataFrame, settings: Settings) -> Tables:
    """For one outcome and group."""
    subject = findings.subject
    rows = recordings[IDS].iloc[subject.data.graph.rows]
    if subject.outcome.level == "conversation":
        rows = rows[["conversation"]]
    tables = {
        "effects": _effects(findings),
        "effect_courses": _courses(findings),
        "effect_classes": _classes(findings),
        "effect_correlations": findings.correlations,
        "effect_summaries": _summary(findings, settings),
        "effect_rows": rows,
    }
    return {
        name: table.assign(outcome=subject.outcome.name, decision_group=subject.group) for name, table in tables.items()
    }


def _effects(findings: Findings) -> pd.DataFrame:
    """A behaviour that could not be tested has its overall row, without an effect."""
    overall = findings.overall
    levels = [overall.assign(level="overall")]
    for level, tests in findings.effects.levels.items():
        if level != "overall":
            rows = findings.subject.behaviours.assign(level=level, hypothesis=overall["hypothesis"], **asdict(tests))
            levels.append(rows.assign(finding=False).dropna(subset="effect"))
    return pd.concat(levels).astype(dict.fromkeys(["finding_set", "stretch_first", "stretch_last"], "Int32"))


def _courses(findings: Findings) -> pd.DataFrame:
    course = findings.effects.course
    if course is None:
        return pd.DataFrame()
    intervals = pd.DataFrame({"interval_index": range(course.effect.shape[1])})
    values = {name: getattr(course, name).ravel() for name in ("effect", "low", "high", "n")}
    rows = findings.subject.behaviours.merge(intervals, how="cross").assign(level="overall", **values)
    return rows.dropna(subset="effect")


def _classes(findings: Findings) -> pd.DataFrame:
    means = findings.effects.class_means
    if means is None:
        return pd.DataFrame()
    subject = findings.subject
    classes = pd.DataFrame({"class": subject.outcome.label_columns(np.arange(means.effect.shape[1]))["label"]})
    values = {"mean": means.effect.ravel(), "low": means.low.ravel(), "high": means.high.ravel()}
    return subject.behaviours.merge(classes, how="cross").assign(**values).dropna(subset="mean")


def _summary(findings: Findings, settings: Settings) -> pd.DataFrame:
    subject = findings.subject
    tested = findings.overall.dropna(subset="effect")
    shares = findings.effects.variance_shares
    summary = {
        "kind": subject.outcome.kind,
        "level": subject.outcome.level,
        "n_rows": len(subject.data.labels),
        "n": len(subject.sample.labels),
        "behaviours": len(tested),
        "covariates": list(subject.data.covariates.names),
        "confounds": list(subject.data.confounds),
        "random_effects": list(shares),
        "variance_shares": list(shares.values()),
        "split_by": subject.sample.recurring.name if subject.sample.recurring else None,
        "permutations": settings.statistics.effect_permutations,
        "detectable": findings.detectable,
        "ruled_out": subject.sample.scale.largest(tested[["low", "high"]].to_numpy()) if len(tested) else None,
    }
    return pd.DataFrame([summary])
