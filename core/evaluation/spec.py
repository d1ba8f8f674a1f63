"""What a model is of, and what it is for."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum

ALL_FEATURES = "all"
DURATION_CONTROL = "duration_missing"
COVARIATES_CONTROL = "covariates"

Parameters = Mapping[str, str | int | float]


class Role(StrEnum):
    """Why a model is fitted. Beside each role are the names of its parameters."""

    MAIN = "main"
    CONTROL = "control"  # control, and unit where the control is "without_unit"
    NO_REMOVAL = "no_removal"
    SEGMENT = "segment"  # position, minutes
    SEED = "seed"  # seed
    ABLATION = "ablation"  # kind, and interval unless the kind is "shuffled"
    SENSITIVITY = "sensitivity"  # setting, value
    TRANSFER = "transfer"  # study


def variant_label(role: Role, parameters: Parameters) -> str:
    """A role and its parameters as one word, such as `seed_1`. It is for people to read, and is never parsed."""
    match role, parameters:
        case Role.CONTROL, {"unit": unit}:
            return f"without_{unit}"
        case Role.CONTROL, {"control": control}:
            return str(control)
        case Role.SEGMENT, {"position": position, "minutes": minutes}:
            return f"{position}_{minutes:g}"
        case Role.SEED, {"seed": seed}:
            return f"seed_{seed}"
        case Role.ABLATION, {"kind": kind, "interval": interval}:
            return f"{kind}_interval_{interval}"
        case Role.ABLATION, {"kind": kind}:
            return str(kind)
        case Role.SENSITIVITY, {"setting": "missing", "value": value}:
            return str(value)
        case Role.SENSITIVITY, {"setting": setting, "value": value}:
            return f"{setting}_{value:g}"
    return role.value


@dataclass(frozen=True)
class ModelSpec:
    """The name of one model. It holds no data, and two equal ones are the same model."""

    outcome: str
    group: str | None
    feature_set: str
    learner: str
    role: Role = Role.MAIN
    parameters: Parameters = field(default_factory=dict, hash=False)

    def in_role(self, role: Role, **parameters: str | int | float) -> "ModelSpec":
        return replace(self, role=role, parameters=parameters)

    @property
    def subject(self) -> tuple[str, str | None]:
        """Models with one subject predict the same thing, and can be compared."""
        return self.outcome, self.group

    @property
    def variant(self) -> str:
        return variant_label(self.role, self.parameters)

    @property
    def parameters_json(self) -> str:
        return json.dumps(dict(self.parameters))

    @property
    def title(self) -> str:
        """For the log."""
        words = [self.group or self.outcome, self.feature_set, self.learner]
        if self.group and self.outcome != "decision":
            words.insert(0, self.outcome)
        if self.role != Role.MAIN:
            words.append(self.variant)
        return ", ".join(words)
