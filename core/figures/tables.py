"""The tables that the pages and the report share, with readable headings."""

import numpy as np
import pandas as pd

from convolens.core.evaluation.spec import Role
from convolens.core.figures import topic_wording
from convolens.core.figures.outcome_kinds import shown_outcome
from convolens.core.figures.verdict_wording import has_headline, is_untestable, metric_name, verdict_label
from convolens.core.figures.wording import METRICS as HEADLINE_METRICS
from convolens.core.figures.wording import ROLES, behaviour_labels, plain, role_label, set_name
from convolens.core.results.words import FORMAT_1_LEARNERS, Learners

METRICS = HEADLINE_METRICS | {
    "r_squared": "R²",
    "rmse": "RMSE",
    "mae": "Mean absolute error",
    "weighted_f1": "Weighted F1",
    "macro_f1": "Macro F1",
    "balanced_accuracy": "Balanced accuracy",
    "mcc": "MCC",
    "accuracy": "Accuracy",
    "average_precision": "Average precision",
    "roc_auc_within": "ROC-AUC within each person",
    "roc_auc_raw": "ROC-AUC, base rate left in",
    "average_precision_raw": "Average precision, base rate left in",
}
P_COLUMNS = ("p", "Holm p", "Adjusted p", "q", "Timing p")
RIVALS = {
    "class_proportion": "guessing at the training rates",
    "majority": "always the most common",
    "mean": "the training mean",
    "no_removal": ROLES["no_removal"],
}
STATISTICS = {
    "accuracy": "Accuracy",
    "mcc": "MCC",
    "chi_square": "Chi-square",
    "fleiss_kappa": "Fleiss' kappa",
    "confidence_time_r": "Correlation of confidence and decision time",
    "speech_free_share": "Speech-free share",
    "lost_frames_share": "Share of lost frames",
    "speech_free_ks": "Speech-free share: Kolmogorov-Smirnov D",
    "lost_frames_ks": "Lost frames: Kolmogorov-Smirnov D",
    "confidence_mean": "Confidence: mean",
    "confidence_t": "Confidence: Student's t",
    "confidence_d": "Confidence: Cohen's d",
    "decision_time_mean": "Decision time: mean",
    "decision_time_t": "Decision time: Student's t",
    "decision_time_d": "Decision time: Cohen's d",
}


def as_html(table: pd.DataFrame) -> str:
    """With every cell and heading escaped."""
    p_formats = dict.fromkeys(P_COLUMNS, "{:.2g}".format)
    # `to_html` leaves a cell empty only for NaN, which a column of whole numbers or text cannot hold.
    other_than_floats = table.select_dtypes(exclude=float).columns
    cells = table.astype(dict.fromkeys(other_than_floats, object)).fillna(np.nan)
    return cells.to_html(index=False, border=0, na_rep="", formatters=p_formats, float_format="{:.3f}".format)


def interval_text(table: pd.DataFrame) -> list[str]:
    """Each row's `low` and `high`, as `0.41 to 0.63`."""
    limits = zip(table["low"], table["high"], strict=True)
    return ["" if pd.isna(low) else f"{low:.2f} to {high:.2f}" for low, high in limits]


def _features_used(model: pd.Series) -> str:
    if model["role"] == Role.MAIN:
        return set_name(model["feature_set"])
    if model["role"] == Role.NO_REMOVAL:
        return f"{set_name(model['feature_set'])}, no removal"
    return role_label(model["role"], model["parameters"])


def _model_names(models: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Group": models["decision_group"],
            "Features": [_features_used(model) for _, model in models.iterrows()],
            "Learner": models["learner_label"],
        }
    )


def performance(models: pd.DataFrame, metrics: pd.DataFrame) -> pd.DataFrame:
    """A row per model and control of one outcome. The refits of analyses on request are left to their own figures."""
    models = models[models["role"].isin([Role.MAIN, Role.NO_REMOVAL, Role.CONTROL])]
    first = models.iloc[0]
    by_model = metrics.pivot(index="model_id", columns="metric", values="value")
    values = by_model.loc[models["model_id"]].set_axis(models.index)
    headlines = models[["value", "low", "high", "chance"]].mask(models.apply(is_untestable, axis="columns"), axis=0)
    table = _model_names(models)
    table[metric_name(first)] = headlines["value"]
    table["95% interval"] = interval_text(headlines)
    if has_headline(first):
        table["Chance"] = headlines["chance"]
    elif "roc_auc_within" in values:
        table["Within person"] = values["roc_auc_within"]
    table["Verdict"] = models.apply(verdict_label, axis="columns")
    for metric in shown_outcome(first).secondary_metrics:
        if metric in values:
            table[METRICS[metric]] = values[metric]
    return table.dropna(axis="columns", how="all")


def _metric_name(metric: str) -> str:
    if metric in METRICS:
        return METRICS[metric]
    kind, _, class_name = metric.partition("_")
    return f"{kind.capitalize()} of '{class_name}'"


def all_metrics(model: pd.Series, metrics: pd.DataFrame) -> pd.DataFrame:
    """A row per metric of one model. Its headline comes first, beside its chance level."""
    if is_untestable(model):
        metrics = metrics[metrics["metric"] != model["metric"]]
    is_headline = metrics["metric"] == model["metric"]
    table = pd.DataFrame(
        {
            "Metric": metrics["metric"].map(_metric_name).mask(is_headline, metric_name(model)),
            "Value": metrics["value"],
            "95% interval": interval_text(metrics),
        }
    )
    if has_headline(model):
        table["Chance"] = np.where(is_headline, model["chance"], np.nan)
        table["Use"] = np.where(is_headline, "headline", "secondary")
    return pd.concat([table[is_headline], table[~is_headline]])


def comparisons(models: pd.DataFrame, compared: pd.DataFrame, learners: Learners) -> pd.DataFrame:
    """The rows of `compared` that are about these models of one outcome. Only the paper's have p-values."""
    rows = compared.merge(
        models[["model_id", "decision_group", "feature_set", "learner_label", "role", "parameters"]], on="model_id"
    )
    rivals = RIVALS | {name: words.label for name, words in (FORMAT_1_LEARNERS | learners).items()}
    table = _model_names(rows)
    table["Against"] = [rivals.get(name) or f"{plain(name)} alone" for name in rows["against"]]
    for metric in rows["metric"].unique():
        table[METRICS[metric]] = rows["value"]
    table["Other"] = rows["other"]
    table["Difference"] = rows["difference"]
    table["95% interval"] = interval_text(rows)
    if rows["p_value"].notna().any():
        table["p"] = rows["p_value"]
        table["Holm p"] = rows["p_adjusted"]
    return table


def comparisons_caption(model: pd.Series) -> str:
    """What the `comparisons` of a run with this model can be used for."""
    if has_headline(model):
        return (
            "These compare the saved held-out predictions. They are not adjusted for covariates and their intervals "
            "ignore refitting, so they are no test."
        )
    return "The paper's comparisons. Blind guessing can beat these baselines, so they give no verdict."


def topic_scale(models: pd.DataFrame, predictions: pd.DataFrame) -> tuple[str, float]:
    """The metric that the topic image models are drawn by, and its chance level.

    That is the main model's headline, or the paper's accuracy in a run that has none. `predictions` are that model's.
    """
    main = models[models["role"] == Role.MAIN].iloc[0]
    if has_headline(main):
        return main["metric"], main["chance"]
    return "accuracy", 1 / predictions["label"].nunique()


def _with_metric(models: pd.DataFrame, metrics: pd.DataFrame, metric: str) -> pd.DataFrame:
    values = metrics[metrics["metric"] == metric]
    return models[["model_id", "role", "parameters", "learner_label"]].merge(values, on="model_id")


def _topic_model_label(model: pd.Series) -> str:
    label = role_label(model["role"], model["parameters"])
    if model["parameters"].get("control") == "static":
        return f"{label}, {model['learner_label']}"
    return label


def topic_controls(models: pd.DataFrame, metrics: pd.DataFrame, metric: str) -> pd.DataFrame:
    """The `metric` of the main topic model and of each control, for `dot_plot`."""
    rows = _with_metric(models[models["role"] != Role.SEGMENT], metrics, metric)
    rows["label"] = [_topic_model_label(model) for _, model in rows.iterrows()]
    return rows[["label", "value", "low", "high"]]


def topic_segments(models: pd.DataFrame, metrics: pd.DataFrame, metric: str) -> pd.DataFrame:
    """The `metric` on each segment, for `line_plot`: its position is the `series`, and its minutes are `x`."""
    rows = _with_metric(models[models["role"] == Role.SEGMENT], metrics, metric)
    rows["label"] = [_topic_model_label(model) for _, model in rows.iterrows()]
    rows["series"] = [parameters["position"] for parameters in rows["parameters"]]
    rows["x"] = [float(parameters["minutes"]) for parameters in rows["parameters"]]
    return rows[["label", "series", "x", "value", "low", "high"]]


def topic_rivals(models: pd.DataFrame, compared: pd.DataFrame) -> pd.DataFrame:
    """The main topic model's rows of `comparisons`, each with the control's own test against chance."""
    controls = [parameters.get("control") for parameters in models["parameters"]]
    own_p = dict(zip(controls, models["p_value"], strict=True))
    return pd.DataFrame(
        {
            "Control": compared["against"].map(topic_wording.RIVALS),
            "Its ROC-AUC": compared["other"],
            "Its p against chance": compared["against"].map(own_p),
            "Main model's lead": compared["difference"],
            "95% interval": interval_text(compared),
            "p": compared["p_value"],
        }
    )


def topic_statistics(statistics: pd.DataFrame) -> pd.DataFrame:
    """Rows of `topic_statistics`."""
    table = pd.DataFrame(
        {
            "Statistic": statistics["name"].map(STATISTICS),
            "Of": statistics["subject"],
            "Value": statistics["value"],
            "95% interval": interval_text(statistics),
            "p": statistics["p_value"],
            "n": statistics["n"],
        }
    )
    if statistics["low"].isna().all():
        return table.drop(columns="95% interval")
    return table


def synchrony(rows: pd.DataFrame) -> pd.DataFrame:
    """Labelled rows of `synchrony`."""
    return pd.DataFrame(
        {
            "Feature": rows["label"],
            "Real pairs": rows["real"],
            "Pseudo-pairs": rows["pseudo"],
            "Difference": rows["difference"],
            "95% interval": interval_text(rows),
            "Holm p": rows["p_adjusted"],
        }
    )


def group_differences(rows: pd.DataFrame) -> pd.DataFrame:
    """Labelled rows of `group_differences`, of one outcome."""
    classes = {"Class": rows["class"]} if rows["class"].notna().any() else {}
    return pd.DataFrame(
        {
            "Behaviour": behaviour_labels(rows),
            **classes,
            "Groups": rows["group_a"] + " vs " + rows["group_b"],
            "First": rows["effect_a"],
            "Second": rows["effect_b"],
            "Difference": rows["difference"],
            "95% interval": interval_text(rows),
            "Adjusted p": rows["p_adjusted"],
        }
    )


def glossary(features: pd.DataFrame, entries: pd.DataFrame) -> pd.DataFrame:
    """What each signal among these features is. `entries` is the run's glossary."""
    signals = features[["modality", "name"]].merge(entries).drop_duplicates(["modality", "signal"])
    return pd.DataFrame(
        {
            "Modality": signals["modality"].map(plain),
            "Behaviour": signals["signal_label"],
            "Name in the tables": signals["signal"],
            "Meaning": signals["meaning"],
        }
    )


def exclusion_summary(exclusions: pd.DataFrame) -> pd.DataFrame:
    """A row per reason, with how much it kept out."""
    by_reason = exclusions.groupby(["step", "part", "reason"], sort=False)
    summary = by_reason.size().rename("entries").to_frame()
    summary["minutes"] = by_reason["seconds"].sum(min_count=1) / 60
    return summary.reset_index().dropna(axis="columns", how="all").rename(columns=str.capitalize)


def exclusion_list(exclusions: pd.DataFrame) -> pd.DataFrame:
    """A row per item, without the columns that none of them fills."""
    rows = exclusions[["part", "item", "file", "conversation", "participant", "reason"]]
    return rows.dropna(axis="columns", how="all").rename(columns=str.capitalize)


def flattened(settings: dict) -> dict[str, str]:
    """Nested settings as text, by names such as `intervals.seconds`."""
    return {name: str(value) for name, value in pd.json_normalize(settings).iloc[0].items()}
