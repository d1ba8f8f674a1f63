"""A methods paragraph, from what a run really did."""

import pandas as pd

from convolens.core.errors import counted
from convolens.core.evaluation.spec import Role
from convolens.core.figures import format_1_methods, topic_wording
from convolens.core.figures.timeline import Timeline
from convolens.core.figures.wording import joined, plain, role_labels
from convolens.core.results.queries import ResultsFile
from convolens.core.results.words import Learners


def methods(results: ResultsFile, run_id: int) -> str:
    """The paragraph for one run."""
    run = results.runs().loc[run_id]
    models = results.models(run_id)
    sentences = _study_sentences(run, results.of_run("recordings", run_id))
    sentences += _feature_sentences(run, results.feature_columns(run_id))
    decision_models = models[(models["outcome"] == "decision") & (models["role"] == Role.MAIN)]
    if len(decision_models):
        sentences += _decision_sentences(run, decision_models, results.learners(run_id))
    topic_models = models[models["analysis"] == "topics"]
    if len(topic_models):
        sentences += _topic_sentences(run, topic_models)
    return " ".join(sentences)


def _study_sentences(run: pd.Series, recordings: pd.DataFrame) -> list[str]:
    settings = run["settings"]
    noun = "simulated conversation" if run["simulated"] else "conversation"
    conversations = counted(recordings["conversation"].nunique(), noun)
    people = counted(recordings["participant"].nunique(), "person", "people")
    version = run["versions"].get("convolens", run["versions"]["code"])
    sentences = [
        f"We analysed {conversations} between {people} with Convolens {version} (preset {run['preset']}, seed "
        f"{settings['seed']})."
    ]
    sources = recordings["transcript_source"]
    if transcribed := sources.isin(["automatic", "corrected"]).sum():
        sentences.append(
            f"{counted(transcribed, 'transcript')} came from {settings['transcription']['model']} on automatically "
            f"detected speech, and {(sources == 'corrected').sum()} of them had been edited since."
        )
    return sentences


def _feature_sentences(run: pd.Series, features: pd.DataFrame) -> list[str]:
    if features.empty:
        return []
    settings = run["settings"]
    versions = run["versions"]
    counts = features["modality"].value_counts(sort=False)
    by_modality = joined(f"{count:,} {plain(modality)}" for modality, count in counts.items())
    description = f"Behaviour was described by {counted(len(features), 'feature')} ({by_modality})"
    if intervals := features["interval_index"].nunique():
        description += f" over {Timeline.from_settings(settings).description(intervals)}"
    sentences = [f"{description}."]
    if intervals and (whole := features["interval_index"].isna().sum()):
        sentences.append(
            f"Of these, {whole:,} described the whole conversation. Unless a features table gave it, such a value was "
            "the mean over all of the conversation's intervals, including any later ones, weighted by their duration."
        )
    names = set(features["name"])
    acoustic_prefixes = tuple(f"{descriptor}_" for descriptor in settings["audio"]["descriptors"])
    if any(name.startswith(acoustic_prefixes) for name in names):
        sentences.append(
            "Acoustic features were eGeMAPSv02 descriptors over each person's speech "
            f"(openSMILE {versions['opensmile']})."
        )
    if "noun_share" in names:
        sentences.append(f"Word classes came from MeCab with UniDic (fugashi {versions['fugashi']}).")
    if "similarity_median" in names:
        sentences.append(f"Sentence similarity came from {settings['text']['model']}.")
    return sentences


def _decision_sentences(run: pd.Series, models: pd.DataFrame, learners: Learners) -> list[str]:
    """`models` are the main ones."""
    settings = run["settings"]
    decisions = settings["decisions"]
    held_out = "that participant"
    if decisions["hold_out"] == "counterparts":
        held_out += " or any of their counterparts"
    sentences = [
        f"Decisions were predicted within each group ({joined(models['decision_group'].unique())}) by "
        f"{joined(models['learner_label'].unique())} models, leaving out one participant at a time and excluding from "
        f"training every conversation of {held_out}."
    ]
    if decisions["missing"] == "complete_cases":
        sentences.append("Decisions with any missing feature were excluded.")
    else:
        sentences.append("Missing values were replaced by the training median.")
    sentences += _learner_sentences(run, models, learners)
    sentences.append(_auc_sentence(settings, models))
    if decisions["clip_outliers"]:
        sentences.append(f"The outer {decisions['clip_outliers']:.0%} of training values at each end were clipped.")
    tested = models[models["verdict"] != "exploratory"]
    if len(tested):
        planned = list(learners) or decisions["learners"]  # A run of format 1 stored no learners.
        family = [learners[name].label for name in planned if learners[name].has_verdict]
        sentences.append(_test_sentence(tested, family))
    sentences.append(
        "Importance is the mean absolute interventional SHAP value of held-out decisions against up to 100 "
        "training rows, averaged over folds."
    )
    return sentences


def _learner_sentences(run: pd.Series, models: pd.DataFrame, learners: Learners) -> list[str]:
    stored = [learners[name].methods for name in models["learner"].unique()]
    if all(sentences is None for sentences in stored):
        return format_1_methods.learner_sentences(models, run["settings"], run["versions"])
    return [sentences for sentences in stored if sentences]


def _auc_sentence(settings: dict, models: pd.DataFrame) -> str:
    return (
        "ROC-AUC was computed on the pooled held-out predictions after subtracting each fold's base rate, "
        f"with 95% intervals from {settings['statistics']['bootstraps']:,} bootstrap resamples of "
        f"{joined(models['resampled'].unique())}."
    )


def _test_sentence(tested: pd.DataFrame, family: list[str]) -> str:
    permutations = joined(sorted(set(tested["permutations"])))
    return (
        "Performance above chance was tested one-sidedly by refitting with fixed settings on at most 10 folds, on "
        f"labels permuted so as to keep their dependence within deciders, partners and pairs ({permutations} "
        "permutations; a test stopped once it could not pass), with Holm's adjustment over every group's "
        f"{joined(family)} models on all features."
    )


def _topic_sentences(run: pd.Series, models: pd.DataFrame) -> list[str]:
    topics = run["settings"]["topics"]
    main = models[models["role"] == Role.MAIN].iloc[0]
    named_spans = {None: "the length of the shortest conversation", "whole": "each whole conversation"}
    span = named_spans.get(topics["seconds"], f"{topics['seconds']} s")
    sentences = [
        f"Topics of {counted(main['n_rows'], 'conversation')} were classified from Gramian angular difference fields "
        f"of {joined(topics['action_units'])} over {span}, with speech set to zero wherever its times were known, by "
        f"a frozen {topics['model']} (PyTorch {run['versions']['torch']}) and a feed-forward head tuned and stopped "
        "early within five folds that shared no person.",
        f"Performance was tested against {counted(int(main['permutations']), 'permutation')} of the whole procedure.",
    ]
    if covariates := topic_wording.covariate_names(main):
        sentences.append(
            f"The covariates ({joined(covariates)}) were removed from the inputs by least squares within each "
            "training fold, and the permutations kept the topics' tie to them."
        )
    if pd.notna(main["chance"]):
        sentences.append(
            "The ROC-AUC's interval, and the one-sided tests of whether it exceeded that of shuffled frames, of the "
            "action units' overall levels and, where speech times were known, of speech timing alone, came from the "
            "spread of refits to the same permuted topics, on the arcsine scale."
        )
    if controls := dict.fromkeys(role_labels(models[models["role"] == Role.CONTROL])):
        sentences.append(f"The controls were: {'; '.join(controls)}.")
    return sentences
