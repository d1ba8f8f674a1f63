"""The sentences of the methods paragraph on the tests of single behaviours."""

from collections.abc import Sequence

import pandas as pd

from convolens.core.errors import counted
from convolens.core.figures.outcome_kinds import shown_outcome
from convolens.core.figures.topic_wording import listed_in
from convolens.core.figures.verdict_wording import confound_names, covariate_names
from convolens.core.figures.wording import joined
from convolens.core.inference.effects.constants import ALIKE, FENCE, SPLIT_SHARE, STRETCH_SHARE
from convolens.core.results.effect_queries import OutcomeEffects
from convolens.core.study.outcomes import ClassesOutcome, NumberOutcome, YesNoOutcome

RANDOM_EFFECTS = {
    "anyone present": "each person present in either role",
    "person in pair": "person within pair",
    "linked set": "set of people linked by meetings",
}
EFFECT_SENTENCES = {
    NumberOutcome.kind: (
        "For a number, which was standardised in the same way, the effect is the slope in standard deviations per "
        "standard deviation."
    ),
    YesNoOutcome.kind: (
        "For yes or no, the test was that of the linear model, and the effect is the odds ratio per standard deviation "
        "from generalised estimating equations with that model's covariance."
    ),
    ClassesOutcome.kind: "For classes, all were tested at once, and the effect is the correlation ratio (eta).",
}


def effect_sentences(run_effects: Sequence[OutcomeEffects], intervals: int) -> list[str]:
    """For a run whose features have so many intervals."""
    summaries = pd.DataFrame([effects.summary for effects in run_effects])
    rows = pd.concat([effects.overall for effects in run_effects])
    sentences = [
        "Each behaviour was taken over the whole conversation and standardised, after its outliers were moved in to "
        f"fences {FENCE:g} interquartile ranges beyond the quartiles of its distinct values."
    ]
    if (summaries["level"] == "conversation").any():
        sentences.append(
            "For an outcome of the whole conversation, the behaviours were the mean and the standard deviation over "
            "its people, and those of the pair."
        )
    sentences += [_model_sentence(effects) for effects in run_effects]
    if any(listed_in(effects.summary, "random_effects") for effects in run_effects):
        sentences.append(
            "Variance components were estimated once for each outcome and group, by restricted maximum likelihood "
            "(REML) without any behaviour. Each slope came from generalised least squares, its standard error from one "
            "step of refitting the variances with it, and its test and 95% interval used Satterthwaite's degrees of "
            "freedom."
        )
        if (rows["side"] == "partner").any():
            sentences.append(
                "Where the weights would have mixed the effects of a person's own and their partner's behaviour, the "
                "other side was allowed for as far as needed to undo that."
            )
    sentences.append(
        "Standard errors were raised to a sandwich estimate, moderated over the behaviours, where that was larger."
    )
    sentences += [EFFECT_SENTENCES[kind] for kind in summaries["kind"].unique()]
    sentences += _error_rate_sentences(summaries, rows, intervals)
    for unit in dict.fromkeys(effects.summary["split_by"] for effects in run_effects if len(effects.split)):
        sentences.append(f"Where a {unit} had several values, slopes were split into within- and between-{unit} parts.")
    if any(len(effects.correlations) for effects in run_effects):
        sentences.append(
            "A finding was reported with a stronger one if both were statistics of one signal, or if they correlated "
            f"at least {ALIKE:g} in either direction."
        )
    return sentences


def _model_sentence(effects: OutcomeEffects) -> str:
    summary = effects.summary
    outcome = shown_outcome(summary)
    group = "" if effects.group == "all" else f" in the group {effects.group}"
    rows = counted(int(summary["n_rows"]), outcome.noun)
    if summary["n"] < summary["n_rows"]:
        rows += f", averaged to {summary['n']:,} independent values"
    model = "a linear model"
    if random_effects := [RANDOM_EFFECTS.get(name, name) for name in listed_in(summary, "random_effects")]:
        model = f"a linear mixed model with random intercepts for {joined(random_effects)}"
    sentence = (
        f"The outcome '{outcome.name}'{group} ({outcome.description}; {rows}) was related to "
        f"{counted(int(summary['behaviours']), 'behaviour')}, one at a time, in {model}"
    )
    if covariates := covariate_names(summary):
        sentence += f", allowing for {joined(covariates)}"
    if confounds := confound_names(summary):
        sentence += f"; it was also predicted by {joined(confounds)}, which the model did not allow for"
    return f"{sentence}."


def _error_rate_sentences(summaries: pd.DataFrame, rows: pd.DataFrame, intervals: int) -> list[str]:
    family = (
        "The family-wise error over an outcome's behaviours was held at 5% by the largest |t| in each of "
        f"{summaries['permutations'].max():,} permutations of the whitened residuals"
    )
    if (summaries["decision_group"] != "all").any():
        family += ", with Bonferroni's adjustment over its groups"
    if intervals > 1:
        family += f"; {STRETCH_SHARE:.0%} of that error rate was spent on effects confined to a stretch of intervals"
    if summaries["split_by"].notna().any():
        family += f"; where slopes were split, {SPLIT_SHARE:.0%} of it was spent on their within and between parts"
    sentences = [
        f"{family}.",
        "The q-values are Benjamini and Hochberg's, over each outcome's tests, from the larger of each behaviour's "
        "parametric and permutation p-values.",
    ]
    if rows["hypothesis"].any():
        sentences.append(
            "The hypotheses that were named beforehand were one two-sided family, with Holm's adjustment of those same "
            "p-values."
        )
    if rows["timing_p"].notna().any():
        sentences.append(
            "For findings and hypotheses, each stretch's slope was tested against that of the rest of the "
            "conversation, with Bonferroni's adjustment over stretches and Holm's over an outcome's hypotheses and "
            "sets of findings."
        )
    return sentences
