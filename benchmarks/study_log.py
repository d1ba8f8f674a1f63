"""Many simulated studies, with a log from which an interrupted benchmark goes on."""

import json
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import joblib
import pandas as pd


def logged_results(analysed: Callable[[int], Any], key: str, seeds: range, jobs: int, log: Path | None) -> pd.DataFrame:
    """A row for each seed. `analysed` gives a dataclass with that `seed`, and with the `key` as its `scenario`."""
    lines = log.read_text("utf-8").splitlines() if log and log.exists() else []
    rows = {row["seed"]: row for row in map(json.loads, lines) if row["scenario"] == key and row["seed"] in seeds}
    tasks = [joblib.delayed(analysed)(seed) for seed in seeds if seed not in rows]
    for result in joblib.Parallel(jobs, return_as="generator")(tasks):
        rows[result.seed] = asdict(result)
        if log:
            with log.open("a", encoding="utf-8") as file:
                print(json.dumps(rows[result.seed]), file=file)
    return pd.DataFrame(rows.values())
