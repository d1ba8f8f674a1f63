"""The dashboard's entry and its overview page: `streamlit run app.py -- STUDY`."""

import pandas as pd
import streamlit as st

from convolens.core.errors import counted
from convolens.core.evaluation.spec import Role
from convolens.core.figures import finding_wording, performance, tables, transfer, verdict_wording
from convolens.core.figures.outcome_kinds import shown_outcome
from convolens.core.figures.style import Chart
from convolens.core.figures.verdict_wording import chance_level, has_headline, has_predictions, is_untestable
from convolens.core.figures.wording import METRICS, model_title, planted_sentences, role_labels
from convolens.core.results.queries import ResultsFile
from convolens.pages.shared.controls import show_section
from convolens.pages.shared.output import show_chart, show_table, show_text, show_verdict, stop
from convolens.pages.shared.page import PAGES, open_page
from convolens.pages.shared.refits import headline_axis, main_and_refits, not_run
from convolens.pages.shared.statements import show_in_brief
from convolens.pages.shared.text import literal
from convolens.pages.shared.view import ONLY_VERDICTS

view = open_page("Overview")
outcome_models = view.outcome_models
tested_models = view.models[(view.models["verdict"] != "exploratory") & (view.models["role"] != Role.TRANSFER)]
transfers = transfer.transfers_among(outcome_models)


def size_sentence() -> str:
    recordings = view.of_run("recordings")
    conversations = counted(recordings["conversation"].nunique(), "conversation")
    people = counted(recordings["participant"].nunique(), "person", "people")
    sentence = f"This run covers {conversations} between {people}, with {counted(len(view.features), 'feature')}."
    observations = view.observations[view.observations["outcome"] == view.outcome]
    if len(observations):
        outcome = shown_outcome(observations.iloc[0])
        sentence += (
            f" The outcome '{outcome.name}' is {outcome.description}: {counted(len(observations), outcome.noun)}, "
            f"{outcome.tally(observations)}."
        )
    return sentence


def verdicts_sentence() -> str:
    if tested_models.empty:
        return "No prediction model was tested."
    above_chance = (tested_models["verdict"] == "above_chance").sum()
    outcomes = tested_models["outcome"].nunique()
    scope = f" for {outcomes} outcomes" if outcomes > 1 else ""
    return f"Of {counted(len(tested_models), 'tested model')}{scope}, {above_chance} beat chance."


def transfers_sentence() -> str:
    models = transfer.transfers_among(view.models)
    if models.empty:
        return ""
    above_chance = (models["verdict"] == "above_chance").sum()
    return f" Tested on the study '{transfer.study_name(models)}', {above_chance} of {len(models)} did."


def show_findings() -> None:
    """Of the chosen outcome in every group, and then of the other outcomes."""
    if not view.outcome_effects:
        st.caption(literal(finding_wording.why_no_effects(view.run, view.of_run("notes"), view.outcome, view.group)))
    if not view.effects:
        return
    show_in_brief(view.outcome_effects)
    script, icon = PAGES["Findings"]
    label = "See each finding's size, raw data and course over time"
    st.page_link(script, label=label, icon=f":material/{icon}:", query_params=st.query_params.to_dict())
    if others := [effects for effects in view.effects if effects.outcome != view.outcome]:
        with st.expander("Findings for the other outcomes"):
            show_in_brief(others)


def show_verdicts(models: pd.DataFrame) -> None:
    for tested, controls in verdict_wording.by_subject(models):
        for _, model in tested.iterrows():
            show_verdict(model)
        if controls:
            st.caption(literal(controls))


def show_fit(model: pd.Series, file_prefix: str = "") -> None:
    figures = shown_outcome(model).fit_figures(model, view.predictions(model), view.of_model("test_scores", model))
    if not figures:
        stop(ONLY_VERDICTS)
    for column, (name, figure) in zip(st.columns(len(figures), gap="large"), figures.items(), strict=True):
        with column:
            show_chart(figure.chart, view.file_name(file_prefix + name), f"{model_title(model)}. {figure.caption}")


def fit() -> None:
    show_fit(view.model())


def on_other_study() -> None:
    table = transfer.performance(transfers, view.of_run("metrics"))
    show_table(table, view.file_name("transfer"), transfer.performance_caption(transfers))
    for _, model in transfer.transfers_among(view.models_in_group(view.group)).iterrows():
        show_fit(model, "transfer-")


def all_models() -> None:
    first = outcome_models.iloc[0]
    caption = verdict_wording.secondary_caption(first) if has_predictions(first) else ""
    show_table(tables.performance(outcome_models, view.of_run("metrics")), view.file_name("performance"), caption)


def baselines() -> None:
    caption = tables.comparisons_caption(view.explained_model())
    main = outcome_models[outcome_models["role"] == Role.MAIN]
    chosen = main[(main["decision_group"] == view.group) & (main["learner"] == view.learner)]
    learners = view.source.ask(ResultsFile.learners, view.run_id)
    table = tables.comparisons(chosen, view.of_run("comparisons"), learners)
    show_table(table.drop(columns=["Group", "Learner"]), view.file_name("baselines"), caption)


def metrics() -> None:
    model = view.explained_model()
    caption = f"{model_title(model)}. {verdict_wording.secondary_caption(model)} They resample {model['resampled']}."
    show_table(tables.all_metrics(model, view.of_model("metrics", model)), view.file_name("metrics"), caption)


def chance() -> None:
    model = view.model()
    if is_untestable(model):
        stop("The covariates all but decide this outcome, so it cannot be permuted with its tie to them kept.")
    metric = METRICS[model["metric"]]
    permutations = view.of_model("permutations", model)
    if permutations.empty:
        st.info(literal(f"This model is exploratory and has no permutation test. {not_run('permutation')}"))
    verdict_null = permutations[permutations["test"] == "verdict"]
    if len(verdict_null):
        caption = f"The test uses a faster procedure, so its {metric} can differ from the reported one."
        if has_headline(model):
            caption = f"The line is the headline. The bars' mean, {model['chance']:z.2f}, is its chance level."
        chart = performance.null_distribution(verdict_null, model["test_value"], metric)
        show_chart(chart, view.file_name("permutations"), caption)
    pipeline_null = permutations[permutations["test"] == "pipeline"]
    if len(pipeline_null):
        chart = performance.null_distribution(pipeline_null, model["pipeline_value"], metric, not has_headline(model))
        caption = f"The whole pipeline, search included: p = {model['pipeline_p']:.3f}, not adjusted."
        if has_headline(model):
            caption += " This test pools the saved predictions, so its line is not the headline."
        show_chart(chart, view.file_name("pipeline-permutations"), caption)


def training() -> None:
    model = view.explained_model()
    curve = view.of_model("learning_curve", model)
    if len(curve):
        lines = curve.assign(series=curve["metric"].map(tables.METRICS), x=curve["n_train"].round())
        caption = "A rising line means that more data would help."
        reference_line = None
        if has_headline(model):
            reference_line = model["chance"]
            caption += " The dashed line is the chance level with all of it."
        chart = performance.line_plot(lines, f"Training {shown_outcome(model).noun}s", "Held-out score", reference_line)
        show_chart(chart, view.file_name("training-size"), caption)
    fold_settings = view.of_model("fold_settings", model).dropna(axis="columns", how="all")
    if len(fold_settings):
        table = fold_settings.drop(columns="inner_score") if "inner_f1" in fold_settings else fold_settings
        show_table(table, view.file_name("fold-settings"), "What each fold chose.")
    elif curve.empty:
        st.info("This learner has no training-size curve or searched settings.")


def refit_chart(role: Role, analysis: str) -> Chart:
    model = view.model()
    models = main_and_refits(view, role, analysis)
    dots = models.assign(label=role_labels(models))[["variant", "label", "value", "low", "high", "chance", "n_rows"]]
    return performance.dot_plot(dots, headline_axis(model), chance_level(model))


def seeds() -> None:
    chart = refit_chart(Role.SEED, "seeds")
    values = chart.table["value"]
    caption = (
        f"Over {len(values)} seeds, {METRICS[view.model()['metric']]} has a mean of {values.mean():.3f} and a standard "
        f"deviation of {values.std():.3f}."
    )
    show_chart(chart, view.file_name("seeds"), caption)


def sensitivity() -> None:
    chart = refit_chart(Role.SENSITIVITY, "sensitivity")
    show_chart(chart, view.file_name("sensitivity"), "Each row changes one setting.")


show_text(size_sentence())
if view.run["simulated"]:
    st.caption(literal(" ".join(["This is a simulation.", *planted_sentences(view.settings)])))
show_findings()
show_text(f"{verdicts_sentence()}{transfers_sentence()}")
is_chosen = view.models["outcome"] == view.outcome
show_verdicts(view.models[is_chosen])
for family in verdict_wording.family_sentences(view.models[is_chosen]):
    st.caption(literal(family))
if (tested_models["outcome"] != view.outcome).any():
    with st.expander("Verdicts for the other outcomes"):
        show_verdicts(view.models[~is_chosen])
if len(outcome_models):
    show_section(
        "overview",
        {
            shown_outcome(outcome_models.iloc[0]).fit_title: fit,
            "All models": all_models,
            **({"Transfer": on_other_study} if len(transfers) else {}),
            "Baselines": baselines,
            "Metrics": metrics,
            "Chance": chance,
            "Training": training,
            "Seeds": seeds,
            "Sensitivity": sensitivity,
        },
    )
