"""The sentences of the methods paragraph on the per-interval models of every outcome."""

from functools import partial

import pandas as pd

from convolens.core.figures import format_1_methods
from convolens.core.figures.outcome_kinds import shown_outcome
from convolens.core.figures.verdict_wording import (
    confound_names,
    covariate_names,
    family_sentences,
    has_headline,
    has_predictions,
    is_untestable,
)
from convolens.core.figures.wording import METRICS, capitalised, joined, listed_in
from convolens.core.results.queries import ResultsFile
from convolens.core.results.words import Learners
from convolens.core.study.folds import FEWEST_FOLDS, MOST_FOLDS

HUB_SENTENCES = {
    "participant": (
        "Anyone who was in most conversations was not held out, so the result holds for their conversations alone."
    ),
    "cluster": "A cluster with most of the conversations was not held out as a whole.",
}
ADJUSTMENTS = {
    "roc_auc": "Given covariates, ROC-AUC was weighted to balance them (overlap weights).",
    "spearman_r": "Given covariates, Spearman's r was a partial correlation.",
}


def outcome_sentences(results: ResultsFile, run: pd.Series, models: pd.DataFrame) -> list[str]:
    """`models` are the run's main per-interval ones."""
    settings = run["settings"]
    learners = results.learners(run["run_id"])
    first = models.iloc[0]
    sentences = []
    for _, of_outcome in models.groupby("outcome", sort=False):
        sentences += _design_sentences(results, of_outcome)
    sentences += _preparation_sentences(settings, models)
    if has_predictions(first):
        sentences += _learner_sentences(run, models, learners)
    sentences += _headline_sentences(models) if has_headline(first) else [_pooled_sentence(settings, models)]
    sentences += _test_sentences(settings, models[models["verdict"] != "exploratory"], learners)
    if has_predictions(first):
        sentences += _prediction_sentences(settings, models)
    return sentences


def _design_sentences(results: ResultsFile, models: pd.DataFrame) -> list[str]:
    """What one outcome is, how its rows were split, and what its models allowed for."""
    outcome = shown_outcome(models.iloc[0])
    by_group = {model["decision_group"]: model for _, model in models.drop_duplicates("decision_group").iterrows()}
    within = "" if list(by_group) == ["all"] else f" within each group ({joined(by_group)})"
    sentences = [
        f"The outcome '{outcome.name}', {outcome.description}, was predicted{within} by "
        f"{joined(models['learner_label'].unique())} models."
    ]
    for describe in (partial(_split_clause, results), _covariates_clause, _confounds_clause):
        sentences += _where_true({group: describe(model) for group, model in by_group.items()})
    return sentences + hub_sentences(models)


def hub_sentences(models: pd.DataFrame) -> list[str]:
    """Who and what these models did not hold out, without any id."""
    kinds = {kind for _, model in models.iterrows() for kind in listed_in(model, "hubs")}
    return [sentence for kind, sentence in HUB_SENTENCES.items() if kind in kinds]


def _where_true(clauses: dict[str, str]) -> list[str]:
    """Each group's clause as a sentence, which names its groups unless all have it."""
    sentences = []
    for clause in filter(None, dict.fromkeys(clauses.values())):
        groups = [group for group in clauses if clauses[group] == clause]
        sentence = clause if len(groups) == len(clauses) else f"in group {joined(groups)}, {clause}"
        sentences.append(f"{capitalised(sentence)}.")
    return sentences


def _split_clause(results: ResultsFile, model: pd.Series) -> str:
    if not has_predictions(model):
        return ""
    folds = results.folds(model["model_id"])
    if folds["held_out"].isna().all():
        block = "conversations" if model["level"] == "conversation" else "people and their partners"
        return (
            f"its predictions came from {len(folds)} folds, each leaving out a block of {block} and excluding from "
            "training every conversation of anyone in it"
        )
    held_out = "that participant"
    if has_headline(model) or model["settings"]["decisions"]["hold_out"] == "counterparts":
        held_out += " or any of their counterparts"
    return (
        "its predictions came from leaving out one participant at a time and excluding from training every "
        f"conversation of {held_out}"
    )


def _covariates_clause(model: pd.Series) -> str:
    covariates = joined(covariate_names(model))
    if is_untestable(model):
        return f"the covariates ({covariates}) all but decided it, so it could not be tested"
    return f"its models allowed for {covariates}" if covariates else ""


def _confounds_clause(model: pd.Series) -> str:
    confounds = joined(confound_names(model))
    return f"it was also predicted by {confounds}, which the models did not allow for" if confounds else ""


def _preparation_sentences(settings: dict, models: pd.DataFrame) -> list[str]:
    decisions = settings["decisions"]
    sentences = []
    if (models["level"] == "conversation").any():
        sentences.append(
            "For an outcome of the whole conversation, each person's features were replaced by their mean and "
            "standard deviation over its people."
        )
    if decisions["missing"] == "complete_cases":
        sentences.append("Observations with any missing feature were excluded.")
    else:
        sentences.append("Missing values were replaced by the training median.")
    if decisions["clip_outliers"]:
        sentences.append(f"The outer {decisions['clip_outliers']:.0%} of training values at each end were clipped.")
    adjusted = _with_covariates(models)
    if len(adjusted):
        sentences.append(
            "Within each training fold, covariates were removed by regression: from the outcome for the forest, and "
            "from the features for any other learner."
        )
    if (adjusted["level"] == "person").any() and settings["covariates"]:
        sentences.append("A person's covariates included those of any partner.")
    return sentences


def _with_covariates(models: pd.DataFrame) -> pd.DataFrame:
    return models.loc[[bool(covariate_names(model)) for _, model in models.iterrows()]]


def _learner_sentences(run: pd.Series, models: pd.DataFrame, learners: Learners) -> list[str]:
    stored = [learners[name].methods for name in models["learner"].unique()]
    if all(sentences is None for sentences in stored):
        return format_1_methods.learner_sentences(models, run["settings"], run["versions"])
    return [sentences for sentences in stored if sentences]


def _headline_sentences(models: pd.DataFrame) -> list[str]:
    definitions = joined(dict.fromkeys(shown_outcome(model).headline_words for _, model in models.iterrows()))
    sentences = [
        f"The reported performance ({definitions}) is the statistic that was tested. It came from refitting each "
        f"learner with fixed settings on about {FEWEST_FOLDS} to {MOST_FOLDS} folds, each trained without the people "
        "it tested, and compared only observations of one fold, unless the outcome hardly varied within folds.",
        "Its chance level is the mean over refits to permuted outcomes. Its 95% interval came from their spread on the "
        "arcsine scale, and was extended to the chance level where the unadjusted test was not passed.",
        *(ADJUSTMENTS[metric] for metric in _with_covariates(models)["metric"].unique()),
    ]
    if (models["verdict"] == "exploratory").any():
        sentences.append("Models without a test of their own took the chance level and spread of the forest.")
    return sentences


def _pooled_sentence(settings: dict, models: pd.DataFrame) -> str:
    """The paper's statistic, which is also that of format 1."""
    names = [METRICS[metric] for metric in models["metric"].unique()]
    return (
        f"{joined(names)} {'was' if len(names) == 1 else 'were'} computed on the pooled held-out predictions after "
        f"subtracting each fold's base rate, with 95% intervals from {_resamples(settings, models)}."
    )


def _resamples(settings: dict, models: pd.DataFrame) -> str:
    units = " or ".join(models["resampled"].unique())
    return f"{settings['statistics']['bootstraps']:,} bootstrap resamples of {units}"


def _test_sentences(settings: dict, tested: pd.DataFrame, learners: Learners) -> list[str]:
    counts = tested["permutations"][tested["permutations"] > 0]
    if counts.empty:
        return []
    refits = "" if has_headline(tested.iloc[0]) else f" by refitting with fixed settings on at most {MOST_FOLDS} folds,"
    kept = "their dependence within people, partners and pairs"
    if len(_with_covariates(tested)):
        kept += ", and their tie to the covariates"
    permutations = " to ".join(f"{int(count):,}" for count in sorted({counts.min(), counts.max()}))
    sentence = (
        f"Performance above chance was tested one-sidedly{refits} on outcomes permuted so as to keep {kept} "
        f"({permutations} permutations; a test stopped once it could not pass)."
    )
    if tested["family"].notna().any():
        return [sentence, *family_sentences(tested)]
    planned = list(learners) or settings["decisions"]["learners"]  # A run of format 1 stored no learners.
    family = joined(learners[name].label for name in planned if learners[name].has_verdict)
    return [sentence, f"Holm's adjustment spans every group's {family} models on all features."]


def _prediction_sentences(settings: dict, models: pd.DataFrame) -> list[str]:
    sentences = []
    if has_headline(models.iloc[0]):
        sentences.append(
            "All other metrics describe the pooled held-out predictions. They were not adjusted for covariates, and "
            f"their intervals, from {_resamples(settings, models)}, do not allow for refitting."
        )
    of_class = " (for classes, of the predicted class)" if (models["kind"] == "classes").any() else ""
    sentences.append(
        f"Importance is the mean absolute interventional SHAP value of held-out observations{of_class} against up to "
        "100 training rows, averaged over folds."
    )
    return sentences
