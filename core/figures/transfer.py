"""Words and a table for the models that were tested on another study. `models` are rows of `ResultsFile.models`."""

import pandas as pd

from convolens.core.evaluation.spec import Role
from convolens.core.figures import tables
from convolens.core.figures.verdict_wording import covariate_names, family_sentences, metric_name
from convolens.core.figures.wording import joined


def transfers_among(models: pd.DataFrame) -> pd.DataFrame:
    return models[models["role"] == Role.TRANSFER]


def study_name(transfers: pd.DataFrame) -> str:
    """A run has one test study."""
    return transfers.iloc[0]["parameters"]["study"]


def performance(transfers: pd.DataFrame, metrics: pd.DataFrame) -> pd.DataFrame:
    """A row for each transfer model of one outcome."""
    table = tables.performance(transfers.assign(role=Role.MAIN), metrics)
    table["Features"] = transfers["n_features"]
    table.insert(0, "Tested on", study_name(transfers))
    table.insert(table.columns.get_loc("Learner") + 1, "Test rows", transfers["n_rows"])
    return table


def performance_caption(transfers: pd.DataFrame) -> str:
    return (
        f"Trained on all of this study, and tested on '{study_name(transfers)}'. Quote the "
        f"{metric_name(transfers.iloc[0])} beside its chance level. The other metrics are not adjusted for covariates, "
        "and suffer where the outcome is more common or higher in one study."
    )


def methods_sentences(transfers: pd.DataFrame) -> list[str]:
    """For the methods paragraph."""
    sentences = [
        f"To test transfer, {joined(transfers['learner_label'].unique())} models with fixed settings were trained on "
        f"the whole study, with the features that both studies had, and applied to a second study "
        f"('{study_name(transfers)}') that shared no participant id with it.",
        "Their predictions were tested one-sidedly against permutations of the second study's outcomes that kept their "
        "dependence, without refitting; the 95% interval came from those permutations, and is for the trained model.",
    ]
    if covariates := dict.fromkeys(name for _, model in transfers.iterrows() for name in covariate_names(model)):
        sentences.append(
            f"The statistic and the permutations allowed for the second study's covariates ({joined(covariates)})."
        )
    return sentences + family_sentences(transfers)
