"""The learners that there are, and those that a study's settings ask for."""

import re

from convolens.core.errors import InputError, listing
from convolens.core.learners.forest import ForestLearner
from convolens.core.learners.learner import Learner
from convolens.core.learners.logistic import LogisticLearner, RidgeLearner
from convolens.core.learners.multiscale import MultiscaleLearner
from convolens.core.learners.one_against_rest import OneAgainstRest
from convolens.core.study.outcomes import ClassesOutcome, Outcome
from convolens.core.study.settings import REGISTERED, Settings

_REFERENCE = ForestLearner()
_BUILT_IN = {learner.name: learner for learner in (_REFERENCE, MultiscaleLearner(), LogisticLearner())}
_registry: dict[str, Learner] = dict(_BUILT_IN)


def register_learner(learner: Learner) -> None:
    """Add a learner for the rest of this Python session, or replace the one that has its name.

    It is then fitted in the `quick` and `standard` presets, unless `decisions.learners` is set and does not name it.
    """
    if not isinstance(learner, Learner):
        raise InputError('register_learner takes a Learner, such as EstimatorLearner("name", estimator).')
    if not re.fullmatch(r"[a-z][a-z0-9_]*", learner.name) or learner.name == REGISTERED:
        raise InputError(
            f"A learner cannot be called '{learner.name}'. Use lower-case letters, digits and underscores, "
            f"and a word other than '{REGISTERED}'."
        )
    _registry[learner.name] = learner


def unregister_learner(name: str) -> None:
    """Undo `register_learner`. A built-in learner that was replaced comes back."""
    if name not in _registry:
        raise InputError(f"There is no learner '{name}'. There are {listing(_registry, 30)}.")
    if name in _BUILT_IN:
        _registry[name] = _BUILT_IN[name]
    else:
        del _registry[name]


def learners() -> dict[str, Learner]:
    """Every registered learner by name, the built-in ones first."""
    return dict(_registry)


def reference_learner() -> Learner:
    """The learner that the others are compared with, and that has the control, feature removal and learning curve."""
    return _registry[_REFERENCE.name]


def covariates_learner() -> Learner:
    """The learner of the baseline that sees the covariates alone. They are few, and their effects mostly add up."""
    return _BUILT_IN[MultiscaleLearner.name]


def learner_for(outcome: Outcome, learner: Learner) -> Learner | None:
    """The learner in the form that suits this outcome, if it has one."""
    if outcome.is_number:
        return learner.for_numbers()
    suited = learner.for_answers()
    if suited and isinstance(outcome, ClassesOutcome):
        return OneAgainstRest(suited, len(outcome.class_names))
    return suited


def selected_learners(settings: Settings) -> list[Learner]:
    """Those that `decisions.learners` names, in its order."""
    names = []
    for name in settings.decisions.learners:
        if name == REGISTERED:
            names += [added for added in _registry if added not in _BUILT_IN]
        elif name in _registry:
            names.append(name)
        elif name == RidgeLearner.name:
            names.append(LogisticLearner.name)
        else:
            raise InputError(
                f"study.toml or the command line: setting 'decisions.learners' has '{name}': choose from "
                f"{listing(_registry, 30)}. A learner of your own needs convolens.register_learner first, in Python."
            )
    if not names:
        raise InputError(f"study.toml or the command line: 'decisions.learners' is '{REGISTERED}', but none is.")
    return [_registry[name] for name in dict.fromkeys(names)]
