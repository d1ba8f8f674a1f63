"""Sentences that several learners have in the methods paragraph."""

import math
from collections.abc import Mapping, Sequence
from importlib.metadata import version

from convolens.core.study.settings import Search


def fitted_by_scikit_learn(label: str) -> str:
    return f"The final {label} models were fitted by scikit-learn {version('scikit-learn')}."


def search_sentence(subject: str, options: Mapping[str, Sequence[object]], search: Search) -> str:
    """How the settings of `subject`, such as "forest", were chosen from every combination of the `options`."""
    size = math.prod(map(len, options.values()))
    listed = "; ".join(f"{name} {', '.join(map(str, values))}" for name, values in options.items())
    if size == 1:
        return f"The {subject}'s settings were fixed ({listed})."
    inner_folds = "all" if search.inner_folds == "all" else f"at most {search.inner_folds}"
    return (
        f"The {subject}'s settings were chosen from {size:,} ({listed}) by weighted F1, or squared error for a number, "
        f"on {inner_folds} inner folds formed by the same rule."
    )
