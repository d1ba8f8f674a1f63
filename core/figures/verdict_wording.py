"""A model's headline and verdict in words. A `model` is a row of `ResultsFile.models`."""

from collections.abc import Iterator

import pandas as pd

from convolens.core.errors import counted
from convolens.core.evaluation.headline import RANGES
from convolens.core.evaluation.spec import COVARIATES_CONTROL, DURATION_CONTROL, Role
from convolens.core.figures import topic_wording
from convolens.core.figures.wording import CONTROLS, METRICS, joined, listed_in, model_title, subject_title
from convolens.core.readers.text import column_key

VERDICTS = {
    "above_chance": "Above chance",
    "not_distinguishable": "Not distinguishable from chance",
    "exploratory": "Exploratory",
}
UNTESTABLE = "Cannot be tested"
NOISE = "This model is not distinguishable from chance, so its importances may be noise."
RECORDING_COVARIATES = ("duration", "missing data")
AUTOMATIC_COVARIATES = {  # By the first word of their stored names.
    "missing": "missing data",
    "participant": "the presence of a recurring person",
    "cluster": "membership of the largest cluster",
}


def has_headline(model: pd.Series) -> bool:
    """Whether its `value` is the permutation test's own statistic. Not so for the paper's, or in older runs."""
    return bool(pd.notna(model["chance"]))


def chance_level(model: pd.Series) -> float:
    """Where a figure of its `value` has the reference line. Without a headline, that is the metric's midpoint."""
    return model["chance"] if has_headline(model) else sum(RANGES[model["metric"]]) / 2


def has_predictions(model: pd.Series) -> bool:
    """A run of the verdicts alone has none, and no explanations."""
    return bool(pd.notna(model["resampled"]))


def is_untestable(model: pd.Series) -> bool:
    """Whether the covariates decide its outcome. Without a test to tell by, its interval spans the whole range."""
    if pd.notna(model["permutations"]):
        return bool(model["permutations"] == 0)
    spans_all = (model["low"], model["high"]) == RANGES[model["metric"]]
    return bool(spans_all and model["value"] == model["chance"])


def is_as_published(model: pd.Series) -> bool:
    """Whether a model, or a run, has the papers' own statistics."""
    settings = model["settings"]
    return bool(settings["statistics"].get("as_published", settings.get("preset") == "paper"))


def metric_name(model: pd.Series) -> str:
    """What its `value` is. Where that is not what was tested, the name says so."""
    name = METRICS[model["metric"]]
    if has_headline(model):
        return name
    return f"{name} ({'as in the paper' if is_as_published(model) else 'as stored'})"


def headline_phrase(model: pd.Series) -> str:
    """`ROC-AUC 0.71 (0.60 to 0.81), where chance is 0.50`."""
    figure = f"{METRICS[model['metric']]} {model['value']:z.2f} ({model['low']:z.2f} to {model['high']:z.2f})"
    if has_headline(model):
        return f"{figure}, where chance is {model['chance']:z.2f}"
    return f"{figure}, {'computed as in the paper' if is_as_published(model) else 'as stored by an earlier version'}"


def verdict_label(model: pd.Series) -> str:
    return UNTESTABLE if is_untestable(model) else VERDICTS[model["verdict"]]


def covariate_names(model: pd.Series) -> list[str]:
    """What the model allows for. A recurring person or cluster is not named, since a report holds no id."""
    declared = {column_key(name) for name in model["settings"].get("covariates", [])}
    names = []
    for name in listed_in(model, "covariates"):
        is_declared = column_key(name) in declared
        names.append(name if is_declared else AUTOMATIC_COVARIATES.get(name.partition(" ")[0], name))
    return list(dict.fromkeys(names))


def confound_names(model: pd.Series) -> list[str]:
    """The unused columns that predict its outcome."""
    return listed_in(model, "confounds")


def _control_predicts(model: pd.Series) -> bool:
    return bool(pd.notna(model["control_predicts"]) and model["control_predicts"])


def _allows_for_control(model: pd.Series) -> bool:
    """Whether it allows for duration and missing data. Where both are on, one that is not listed does not vary."""
    listed = set(RECORDING_COVARIATES) & set(covariate_names(model))
    are_both_on = {"duration", "missing"} <= set(model["settings"].get("default_covariates", []))
    return len(listed) == len(RECORDING_COVARIATES) or bool(listed and are_both_on)


def is_in_doubt(model: pd.Series) -> bool:
    """Whether something that the model does not allow for could be the reason for its result."""
    has_unexplained_control = _control_predicts(model) and not _allows_for_control(model)
    return has_unexplained_control or bool(confound_names(model)) or topic_wording.has_other_explanation(model)


def verdict_sentence(model: pd.Series) -> str:
    """The verdict, with the headline and p-values behind it, what it allows for, and what it does not."""
    covariates = joined(covariate_names(model))
    if is_untestable(model):
        study = "the test study" if model["role"] == Role.TRANSFER else "this study"
        return (
            f"{UNTESTABLE}. The covariates ({covariates}) all but decide this outcome, so {study} cannot show what "
            "behaviour adds to them."
        )
    sentences = [f"{verdict_label(model)}. {'; '.join([headline_phrase(model), *_p_values(model)])}."]
    if model["role"] == Role.TRANSFER:
        sentences.append(f"Trained on this study, and tested on {counted(model['n_rows'], 'observation')} of that one.")
    if covariates:
        sentences.append(f"{'This' if has_headline(model) else 'The test'} allows for {covariates}.")
    sentences += topic_wording.reason_sentences(model)
    if _control_predicts(model):
        consequence = "so behaviour may not be the reason"
        if _allows_for_control(model):
            consequence = "and the verdict allows for them"
        sentences.append(f"Duration and missing data alone predict this outcome, {consequence}.")
    if confounds := confound_names(model):
        sentences.append(f"Possible confound, which predicts this outcome and is not allowed for: {joined(confounds)}.")
    return " ".join(sentences)


def _p_values(model: pd.Series) -> list[str]:
    clauses = []
    if pd.notna(model["p_value"]):
        clauses.append(f"permutation p {p_equals(model['p_value'])}")
    if pd.notna(model["p_adjusted"]):
        clauses[-1] += f", Holm-adjusted p {p_equals(model['p_adjusted'])}"
        if pd.notna(model["family_size"]):
            clauses[-1] += f" ({counted(int(model['family_size']), 'test')})"
    if pd.notna(model["pipeline_p"]):
        clauses.append(f"whole pipeline p {p_equals(model['pipeline_p'])}")
    return clauses


def p_equals(p_value: float) -> str:
    """What follows a `p`: `= 0.012`, or `< 0.001`."""
    return "< 0.001" if p_value < 0.001 else f"= {p_value:.3f}"


def by_subject(models: pd.DataFrame) -> Iterator[tuple[pd.DataFrame, str]]:
    """For each outcome and group, its models with a verdict, and a sentence on its controls, which can be empty.

    Those that were tested on another study come apart from the others.
    """
    keys = [models["analysis"], models["outcome"], models["decision_group"], models["role"] == Role.TRANSFER]
    for _, subject in models.groupby(keys, sort=False, dropna=False):
        tested = subject[subject["verdict"] != "exploratory"]
        if len(tested):
            yield tested, _controls_sentence(subject)


def _controls_sentence(subject: pd.DataFrame) -> str:
    """The image network's rivals are in its verdict instead."""
    controls = subject[(subject["role"] == Role.CONTROL) & (subject["analysis"] != "topics")]
    by_name = {control["parameters"]["control"]: control for _, control in controls.iterrows()}
    sentences = [_control_sentence(by_name[name]) for name in (COVARIATES_CONTROL, DURATION_CONTROL) if name in by_name]
    return " ".join([f"{subject_title(subject.iloc[0])}, without behaviour.", *sentences]) if sentences else ""


def _control_sentence(control: pd.Series) -> str:
    figures = "; ".join([headline_phrase(control), *_p_values(control)])
    if control["low"] == control["high"] == chance_level(control):
        figures = "too little variation to predict anything"
    return f"{CONTROLS[control['parameters']['control']].capitalize()}: {figures}."


def family_sentences(models: pd.DataFrame) -> list[str]:
    """What Holm's adjustment spans, for each family of more than one test among these models."""
    families = models[["family", "family_size"]].dropna().drop_duplicates()
    return [
        f"Holm's adjustment spans {counted(int(size), 'test')} on all features ({family})."
        for family, size in families.itertuples(index=False)
        if size > 1
    ]


def result_lines(models: pd.DataFrame) -> list[str]:
    """Every verdict of a run, each subject's beside its controls, and then their families."""
    lines = []
    for tested, controls in by_subject(models):
        lines += [f"{model_title(model)}: {verdict_sentence(model)}" for _, model in tested.iterrows()]
        if controls:
            lines.append(controls)
    return lines + family_sentences(models)


def secondary_caption(model: pd.Series) -> str:
    """How the metrics of the saved predictions differ from the model's `value`."""
    if not has_headline(model):
        return "Intervals describe the saved predictions. Only the permutation test gives a verdict."
    return (
        f"Quote the {METRICS[model['metric']]} beside its chance level. The other metrics are secondary: they describe "
        "the saved held-out predictions, are not adjusted for covariates, and have intervals that ignore refitting."
    )
