"""A methods paragraph, from what a run really did."""

import pandas as pd

from convolens.core.errors import counted
from convolens.core.evaluation.spec import Role
from convolens.core.figures import transfer
from convolens.core.figures.effect_methods import effect_sentences
from convolens.core.figures.outcome_methods import hub_sentences, outcome_sentences
from convolens.core.figures.timeline import Timeline
from convolens.core.figures.verdict_wording import confound_names, covariate_names, is_untestable
from convolens.core.figures.wording import joined, plain, role_labels
from convolens.core.results.effect_queries import run_effects
from convolens.core.results.queries import ResultsFile


def methods(results: ResultsFile, run_id: int) -> str:
    """The paragraph for one run."""
    run = results.runs().loc[run_id]
    models = results.models(run_id)
    sentences = _study_sentences(run, results.of_run("recordings", run_id))
    features = results.feature_columns(run_id)
    sentences += _feature_sentences(run, features)
    if effects := run_effects(results, run_id):
        sentences += effect_sentences(effects, features["interval_index"].nunique())
    per_interval = models[(models["analysis"] != "topics") & (models["role"] == Role.MAIN)]
    if len(per_interval):
        sentences += outcome_sentences(results, run, per_interval)
    if len(transfers := transfer.transfers_among(models)):
        sentences += transfer.methods_sentences(transfers)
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
        *hub_sentences(models),
        *_topic_test_sentences(main),
    ]
    if confounds := confound_names(main):
        sentences.append(f"The topic was also predicted by {joined(confounds)}, which the network did not allow for.")
    if controls := dict.fromkeys(role_labels(models[models["role"] == Role.CONTROL])):
        sentences.append(f"The controls were: {'; '.join(controls)}.")
    return sentences


def _topic_test_sentences(main: pd.Series) -> list[str]:
    covariates = joined(covariate_names(main))
    if is_untestable(main):
        return [f"The covariates ({covariates}) all but decided the topic, so the network could not be tested."]
    permutations = counted(int(main["permutations"]), "permutation")
    sentences = [f"Performance was tested against {permutations} of the whole procedure."]
    if covariates:
        sentences.append(
            f"The covariates ({covariates}) were removed from the inputs by least squares within each "
            "training fold, and the permutations kept the topics' tie to them."
        )
    if pd.notna(main["chance"]):
        sentences.append(
            "The ROC-AUC's interval, and the one-sided tests of whether it exceeded that of shuffled frames, of the "
            "action units' overall levels and, where speech times were known, of speech timing alone, came from the "
            "spread of refits to the same permuted topics, on the arcsine scale."
        )
    return sentences
