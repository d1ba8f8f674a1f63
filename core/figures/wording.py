"""Plain words for features, intervals and models.

Wherever a function takes a `model`, it is a row of `ResultsFile.models`.
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from convolens.core.arrays import Array
from convolens.core.errors import counted
from convolens.core.evaluation.spec import ALL_FEATURES, Parameters, Role
from convolens.core.explanation.adjacent import AdjacentSummary
from convolens.core.features.glossary import builtin_entry
from convolens.core.figures.timeline import Minutes, Timeline

SIDES = {"self": "Own", "partner": "Partner's", "pair": "Pair's", "everyone": "Everyone's", "spread": "Spread in"}
SIDE_NAMES = {"self": "own", "partner": "partner", "pair": "pair", "everyone": "everyone", "spread": "spread"}
METRICS = {"roc_auc": "ROC-AUC", "spearman_r": "Spearman's r"}
CONTROLS = {
    "unmasked": "speech not masked",
    "speech_timing": "speech timing alone",
    "shuffled": "action units shuffled in time",
    "covariates": "the covariates alone",
    "levels": "overall levels alone",
    "static": "static descriptors",
    "duration_missing": "duration and missing data alone",
}
MISSING_VALUES = {"median": "missing values filled with the median", "complete_cases": "complete cases only"}
ROLES = {"main": "main model", "no_removal": "no feature removal"}


def plain(name: str) -> str:
    """A name from the tables, with spaces for its underscores."""
    return name.replace("_", " ")


def capitalised(words: str) -> str:
    """Unlike `str.capitalize`, this leaves a name further on as it is."""
    return words[:1].upper() + words[1:]


def joined(words: Iterable[object], conjunction: str = "and") -> str:
    """`a, b and c`."""
    texts = [str(word) for word in words]
    if len(texts) < 2:
        return "".join(texts)
    return f"{', '.join(texts[:-1])} {conjunction} {texts[-1]}"


def listed_in(model: pd.Series, column: str) -> list[str]:
    """The names in a column of lists, which can be NULL."""
    return list(model[column]) if pd.api.types.is_list_like(model[column]) else []


def behaviour_label(side: str, name: str) -> str:
    """`Partner's brow lowering (AU04)`, in the built-in words. For a run's features, use `behaviour_labels`."""
    return f"{SIDES[side]} {builtin_entry('', name).label}"


def behaviour_labels(features: pd.DataFrame) -> list[str]:
    """`Partner's brow lowering (AU04), 90th percentile` for each row, from the `label` that the queries add."""
    if "label" not in features:
        return list(map(behaviour_label, features["side"], features["name"]))
    return [f"{SIDES[side]} {label}" for side, label in zip(features["side"], features["label"], strict=True)]


def feature_labels(features: pd.DataFrame, timeline: Timeline) -> list[str]:
    """As `behaviour_labels`, followed by each row's interval."""
    rows = zip(behaviour_labels(features), features["interval_index"], strict=True)
    return [f"{behaviour}, {timeline.label(index)}" for behaviour, index in rows]


def effect_sentence(effect: dict, timeline: Timeline) -> str:
    """A simulated study's planted effect."""
    intervals = effect["intervals"]
    are_consecutive = max(intervals) - min(intervals) < len(intervals)
    if are_consecutive:
        when = timeline.label(min(intervals), len(intervals))
    else:
        when = " and ".join(timeline.label(index) for index in intervals)
    direction = "more" if effect["size"] > 0 else "less"
    return (
        f"{behaviour_label(effect['side'], effect['signal'])} in {when} makes a yes {direction} likely for "
        f"{effect['group'] or 'all'} deciders ({effect['size']:+g} log-odds per standard deviation)."
    )


def planted_sentences(settings: dict) -> list[str]:
    """What a simulated study is known to hold."""
    simulation = settings["simulation"]
    planted_in = Minutes(settings["intervals"]["seconds"] or 60)  # Even where the run cut conversations into parts.
    sentences = [effect_sentence(effect, planted_in) for effect in simulation["planted"]]
    if simulation["topics"]:
        sentences.append(simulation["topics"])
    return [f"Planted: {sentence}" for sentence in sentences] or ["The study lists no planted effect."]


def set_name(feature_set: str) -> str:
    """A feature set in words."""
    return "all features" if feature_set == ALL_FEATURES else plain(feature_set)


def role_label(role: str, parameters: Parameters) -> str:
    """What sets a model apart from the main one, such as `first 2 minutes`."""
    match role, parameters:
        case Role.CONTROL, {"unit": unit}:
            return f"without {unit}"
        case Role.CONTROL, {"control": str(control)}:
            return CONTROLS.get(control) or plain(control)
        case Role.SEGMENT, {"position": position, "minutes": minutes}:
            return f"{position} {minutes:g} minutes"
        case Role.SEED, {"seed": seed}:
            return f"seed {seed}"
        case Role.SENSITIVITY, {"setting": "missing", "value": str(method)}:
            return MISSING_VALUES.get(method) or plain(method)
        case Role.SENSITIVITY, {"setting": "clip", "value": share}:
            return "outliers clipped" if share else "outliers kept"
        case Role.SENSITIVITY, {"setting": "confidence", "value": confidence}:
            return f"tracking confidence of at least {confidence:g}"
        case Role.SENSITIVITY, {"setting": "seconds", "value": seconds}:
            return f"intervals of {seconds:g} s"
        case Role.SENSITIVITY, {"setting": "parts", "value": parts}:
            return counted(int(parts), "equal part")
    return ROLES.get(role) or plain(" ".join([role, *map(str, parameters.values())]))


def role_labels(models: pd.DataFrame) -> list[str]:
    """The `role_label` of each model."""
    return list(map(role_label, models["role"], models["parameters"]))


def subject_title(model: pd.Series) -> str:
    """What a model predicts, and for whom: `Group female`, or `Outcome liking, group female`."""
    if model["analysis"] == "topics":
        return "Topics"
    group = model["decision_group"]
    if model["analysis"] == "decisions" and not model["settings"].get("outcomes"):
        return f"Group {group}"
    return f"Outcome {model['outcome']}" + ("" if group == "all" else f", group {group}")


def model_title(model: pd.Series) -> str:
    """`Group female, Random Forest on visual`."""
    title = f"{subject_title(model)}, {model['learner_label']}"
    if model["analysis"] != "topics" and model["feature_set"] != ALL_FEATURES:
        title += f" on {plain(model['feature_set'])}"
    if model["role"] == Role.TRANSFER:
        return f"Transfer to '{model['parameters']['study']}' ({title})"
    return title


def importance_sentence(features: pd.DataFrame, timeline: Timeline, as_published: bool) -> str:
    """What leads among these rows of `importance`. Only the paper's analysis names an interval."""
    by_interval = features.groupby("interval_index", dropna=False)["share"].sum()
    by_modality = features.groupby("modality")["share"].sum()
    leaders = []
    if as_published and len(by_interval) > 1:
        leader = by_interval.idxmax()
        when = "features of the whole conversation" if pd.isna(leader) else timeline.label(leader)
        leaders.append(f"on {when} ({by_interval.max():.0%} of all importance)")
    if len(by_modality) > 1:
        leaders.append(f"on {plain(by_modality.idxmax())} features ({by_modality.max():.0%} of all importance)")
    if as_published:
        (top_feature,) = feature_labels(features.nlargest(1, "value"), timeline)
        sentence = f"The top feature here is: {top_feature}."
    else:
        (top_behaviour,) = behaviour_labels(behaviour_shares(features).nlargest(1, "share"))
        sentence = f"The top behaviour here is: {top_behaviour}."
    if leaders:
        return f"Among the features shown, the model relied most {joined(leaders)}. {sentence}"
    return sentence


def behaviour_shares(features: pd.DataFrame) -> pd.DataFrame:
    """Each behaviour's `share` of importance, over all of its intervals among these rows of `importance`."""
    keys = features.columns.intersection(["modality", "side", "name", "label"]).tolist()
    return features.groupby(keys, sort=False)["share"].sum().reset_index()


def no_test_of_timing(timeline: Timeline, as_published: bool) -> str:
    """For the caption of any figure in which an interval can stand out without a test. The paper's have none."""
    if as_published:
        return ""
    return f"A {timeline.unit} can stand out here by chance: only the timing test, under Findings, can name one."


def interval_shares_caption(timeline: Timeline, as_published: bool) -> str:
    """For the shares of importance by interval."""
    if as_published:
        return f"Whiskers are the paper's 95% intervals over folds, which do not test whether {timeline.units} differ."
    return no_test_of_timing(timeline, as_published)


def top_features_caption(features: pd.DataFrame, timeline: Timeline, as_published: bool) -> str:
    """What the whiskers and the dashed line of `top_features` mean."""
    caption = "Whiskers are 95% intervals over folds."
    if features["chance_high"].notna().any():
        caption += " With permuted outcomes, the top feature stays left of the dashed line 95% of the time."
    return f"{caption} {no_test_of_timing(timeline, as_published)}".strip()


def adjacent_sentence(summary: AdjacentSummary) -> str:
    """How alike neighbouring intervals are."""
    if not summary.pairs:
        return "There are no neighbouring intervals to compare here."
    return (
        f"Over {summary.pairs:,} pairs of one feature in neighbouring intervals, the median absolute correlation is "
        f"{summary.median:.2f}; {summary.half:.0%} reach 0.5 and {summary.strong:.0%} reach 0.7."
    )


def stability_sentence(real: Array, permuted: Array, top: int, level: str) -> str:
    """How far the folds agree. `real` and `permuted` have the Jaccard similarity of each two folds."""
    if not len(real):
        return "The folds relied on no feature, so there is nothing to compare."
    things = counted(top, level, "modalities" if level == "modality" else None)
    chance = f", against {permuted.mean():.2f} with permuted outcomes" if len(permuted) else ""
    return (
        f"Two folds' top {things} overlap with a mean Jaccard similarity of {real.mean():.2f} (median "
        f"{np.median(real):.2f}){chance}."
    )
