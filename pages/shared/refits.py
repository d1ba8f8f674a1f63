"""A model beside its refits from the analyses on request."""

import pandas as pd

from convolens.core.evaluation.spec import Role
from convolens.core.figures.verdict_wording import metric_name
from convolens.pages.shared.output import stop
from convolens.pages.shared.view import View


def not_run(analysis: str) -> str:
    """How to get an analysis that the run lacks."""
    return (
        f"This needs the '{analysis}' analysis of this model. Add it in the rerun form, or with --analysis {analysis}."
    )


def main_and_refits(view: View, role: Role, analysis: str) -> pd.DataFrame:
    """The chosen model and its refits in this role. Without any, the page ends."""
    models = view.models_in_group(view.model()["decision_group"])
    if not (models["role"] == role).any():
        stop(not_run(analysis))
    return models[models["role"].isin([Role.MAIN, role])]


def headline_axis(model: pd.Series) -> str:
    return f"{metric_name(model)}, with 95% interval"
