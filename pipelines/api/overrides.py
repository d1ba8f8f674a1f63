"""Settings given in Python, written as the command line's `--set` takes them."""

import json
import os
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from convolens.core.errors import InputError


def as_overrides(settings: Mapping[str, Any], prefix: str = "") -> list[str]:
    """`{"intervals": {"seconds": 30}}` becomes `["intervals.seconds=30"]`. None leaves a setting as it is."""
    overrides = []
    for name, value in settings.items():
        if isinstance(value, Mapping) and prefix + name != "outcomes":  # An outcome's name can hold any sign.
            overrides += as_overrides(value, f"{prefix}{name}.")
        elif value is not None:
            overrides.append(f"{prefix}{name}={_as_toml(value, prefix + name)}")
    return overrides


def _as_toml(value: Any, name: str) -> str:
    if isinstance(value, np.ndarray | np.generic | pd.Index | pd.Series):
        value = value.tolist()
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if isinstance(value, Mapping):
        given = {json.dumps(str(key), ensure_ascii=False): item for key, item in value.items() if item is not None}
        return "{" + ", ".join(f"{key} = {_as_toml(item, name)}" for key, item in given.items()) + "}"
    if isinstance(value, list | tuple | range):
        return "[" + ", ".join(_as_toml(item, name) for item in value) + "]"
    if isinstance(value, str | int | float):
        return json.dumps(value, ensure_ascii=False)
    raise InputError(f"The setting '{name}' should hold text, numbers or lists of them, but holds {value!r}.")
