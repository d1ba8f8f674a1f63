"""How alike the minutes are, what each gives a model, and how far partners move together."""

from convolens.core.evaluation.spec import Role
from convolens.core.explanation.adjacent import summarise
from convolens.core.figures import performance, tables
from convolens.core.figures import time as figures
from convolens.core.figures.verdict_wording import chance_level
from convolens.core.figures.wording import METRICS, SIDE_NAMES, adjacent_sentence
from convolens.pages.shared import controls
from convolens.pages.shared.output import show_chart, show_table, show_text, stop
from convolens.pages.shared.page import open_page
from convolens.pages.shared.refits import headline_axis, main_and_refits

view = open_page("Time")
unit, units = view.timeline.unit, view.timeline.units
ablations = {"only": f"this {unit} alone", "without": f"all but this {unit}", "until": f"up to this {unit}"}
neighbours = view.filtered(view.labelled("adjacent_correlations"))
groups = sorted(view.of_run("recordings")["decision_group"].dropna().unique())
group = view.group
if group not in groups:  # The outcome is a whole conversation's, but correlations are within groups of people.
    group = controls.choose("Correlations in the group", "people", groups)
neighbours = neighbours[neighbours["decision_group"] == group]
if view.intervals:  # A row pairs its interval with the next, which must be among those chosen too.
    neighbours = neighbours[neighbours["interval_index"] < view.intervals[-1]]


def neighbouring_minutes() -> None:
    if neighbours.empty:
        return
    sides = {name: side for side, name in SIDE_NAMES.items() if side in set(neighbours["side"])}
    side = sides[controls.switch("Whose behaviour", "side", list(sides), hide_label=True)]
    chart = figures.adjacent_heatmap(neighbours[neighbours["side"] == side], view.timeline)
    caption = "Hover for a feature's name, or choose a modality in the sidebar to see more names."
    show_chart(chart, "adjacent-correlations", caption)


def minute_by_minute() -> None:
    pairs = view.of_run("interval_correlations")
    pairs = pairs[(pairs["decision_group"] == group) & (pairs["modality"] == view.modality)]
    if view.intervals:
        pairs = pairs[pairs["interval_a"].isin(view.intervals) & pairs["interval_b"].isin(view.intervals)]
    if pairs.empty:
        stop("This figure needs between 2 and 60 intervals.")
    caption = "Each cell is the median over features."
    show_chart(figures.interval_heatmap(pairs, view.timeline), "minute-by-minute", caption)


def refits_by_minute() -> None:
    model = view.model()
    models = main_and_refits(view, Role.ABLATION, "minutes")
    models = models.assign(
        kind=[parameters.get("kind") for parameters in models["parameters"]],
        interval=[parameters.get("interval") for parameters in models["parameters"]],
    )
    by_minute = models[models["interval"].notna()]
    lines = by_minute[["value", "low", "high", "n_rows"]].assign(
        series=by_minute["kind"].map(ablations), x=view.timeline.spans(by_minute["interval"])
    )
    all_minutes = models[models["kind"] == "until"].sort_values("interval").iloc[-1]
    shuffled = models[models["kind"] == "shuffled"].iloc[0]
    caption = (
        f"With all {units} {METRICS[model['metric']]} is {all_minutes['value']:z.2f}, and with their order shuffled "
        f"{shuffled['value']:z.2f}, where chance (the dashed line) is {chance_level(shuffled):z.2f}. These are refits, "
        "so they can differ from the main model as a seed does."
    )
    if view.features["interval_index"].isna().any():
        caption += " They leave out the features of the whole conversation."
    chart = performance.line_plot(lines, unit.capitalize(), headline_axis(model), chance_level(shuffled))
    show_chart(chart, view.file_name("minutes"), view.with_timing_caveat(caption))


def synchrony() -> None:
    rows = view.in_modality(view.labelled("synchrony")).sort_values("p_value")
    if rows.empty:
        stop(
            "This needs pair features, and conversations that are alike enough to exchange people. See the run's notes."
        )
    significant = (rows["p_adjusted"] <= 0.05).sum()
    show_text(f"{significant} of {len(rows)} pair features differ between real pairs and pseudo-pairs.")
    table = tables.synchrony(rows)
    correlations = table[rows["name"].str.endswith("_correlation")].head(12)
    if len(correlations):
        dots = correlations.melt(id_vars="Feature", value_vars=["Real pairs", "Pseudo-pairs"], var_name="series")
        show_chart(performance.dot_plot(dots.rename(columns={"Feature": "label"}), "Mean correlation", 0), "synchrony")
    caption = f"Over all groups and {units}. In a pseudo-pair, the partner's place is filled from a like conversation."
    show_table(table, "pseudo-pairs", caption)


show_text(adjacent_sentence(summarise(neighbours["r"])))
controls.show_section(
    "time",
    {
        f"Neighbouring {units}": neighbouring_minutes,
        f"{unit.capitalize()} by {unit}": minute_by_minute,
        f"Refits by {unit}": refits_by_minute,
        "Synchrony": synchrony,
    },
)
