"""A model's name and its verdict as rows."""

import numpy as np
import pandas as pd

from convolens.core.arrays import Array
from convolens.core.evaluation.headline import Headline
from convolens.core.evaluation.spec import ModelSpec
from convolens.core.evaluation.verdict import Judgement
from convolens.core.results.tables import Tables
from convolens.core.study.outcomes import Outcome


def spec_columns(spec: ModelSpec) -> dict[str, str | None]:
    """The cells of `models` that say which model it is."""
    return {
        "outcome": spec.outcome,
        "decision_group": spec.group,
        "feature_set": spec.feature_set,
        "learner": spec.learner,
        "role": spec.role.value,
        "parameters": spec.parameters_json,
        "variant": spec.variant,
    }


def outcome_columns(outcome: Outcome, metric: str) -> dict[str, str]:
    """The cells of `models` that say what sort of thing is predicted, and what it is judged by."""
    return {"kind": outcome.kind, "level": outcome.level, "headline_metric": metric}


def metric_columns(metric: str, general: str, specific: dict[str, str], values: Array | float) -> dict[str, object]:
    """The values in their `general` column, and also in the column that is `specific` to their metric, if any."""
    columns: dict[str, object] = {general: values}
    if metric in specific:
        columns[specific[metric]] = values
    return columns


def permutation_rows(test: str, metric: str, null: Array) -> pd.DataFrame:
    """Rows of `permutations`. `test` is "verdict" or "pipeline", and `null` has its metric with permuted outcomes."""
    values = metric_columns(metric, "value", {"roc_auc": "roc_auc"}, null)
    return pd.DataFrame({"test": test, "number": np.arange(len(null)) + 1, **values})


def with_judgement(tables: Tables, judgement: Judgement) -> Tables:
    """A model's tables with its verdict, and its test if it had one."""
    model = tables["models"].assign(
        verdict=judgement.verdict,
        p_adjusted=judgement.p_adjusted,
        control_predicts=judgement.control_predicts,
        family=judgement.family,
        family_size=judgement.family_size,
    )
    test = judgement.test
    if test is None:
        return tables | {"models": model}
    metric = model["headline_metric"].iloc[0]
    observed = metric_columns(metric, "test_value", {"roc_auc": "test_auc"}, test.observed)
    return tables | {
        "models": model.assign(p_value=test.p_value, permutations=len(test.null), **observed),
        "permutations": permutation_rows("verdict", metric, test.null),
    }


def with_headline(tables: Tables, headline: Headline) -> Tables:
    """A model's tables with the headline as the only value of its metric."""
    metrics = [headline.as_row()]
    if "metrics" in tables:
        metrics.append(tables["metrics"][tables["metrics"]["metric"] != headline.metric])
    return tables | {"models": tables["models"].assign(chance=headline.chance), "metrics": pd.concat(metrics)}
