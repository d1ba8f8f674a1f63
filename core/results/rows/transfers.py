"""A model that was tested on another study as rows."""

import pandas as pd

from convolens.core.evaluation.transfer import TransferResult
from convolens.core.explanation.model_results import ModelResults
from convolens.core.results.rows.decisions import model_tables
from convolens.core.results.tables import Tables, fold_tables
from convolens.core.study.recordings import IDS
from convolens.core.study.settings import Settings


def transfer_tables(result: TransferResult, training: pd.DataFrame, test: pd.DataFrame, settings: Settings) -> Tables:
    """Its one fold trains on rows of the recordings table `training`, and tests rows of `test`."""
    transfer = result.transfer
    results = ModelResults(result.fitted.model, result.judgement, result.tested, result.fitted)
    sides = [training.loc[transfer.training.data.graph.rows, IDS], test.loc[transfer.test.graph.rows, IDS]]
    ids = pd.concat(sides, ignore_index=True)
    if transfer.test.outcome.level == "conversation":
        ids["participant"] = pd.Series(None, ids.index, "str")
    return model_tables(results, test, settings) | fold_tables(ids, [transfer.fold], by_participant=False)
