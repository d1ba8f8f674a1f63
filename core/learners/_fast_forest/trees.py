"""Growing the trees node by node. `kernel.py` finds each node's splits, and says how settings share a tree.

The nodes that are still to be visited are on a stack, and their rows, queries and settings in one pool. Allocating
arrays for each node would add a quarter to the time.

numba notices a change only to this file. After editing `kernel.py` or `lanes.py`, delete the folder's `__pycache__`.
"""

from typing import NamedTuple

import numpy as np

from convolens.core.arrays import Array
from convolens.core.learners._fast_forest.kernel import (
    ANSWER,
    NO_SPLIT,
    Packing,
    Workspace,
    allocating,
    best_splits,
    kernel,
    mix,
    node_totals,
    request_splits,
    threshold_of,
)
from convolens.core.learners._fast_forest.lanes import LANES

# The columns of the stack: where a node's three lists start in the pool and where they end, its depth, and its row of
# `nodes`.
QUERIES, ROWS, SETTINGS, END, DEPTH, NODE = range(6)


class Job(NamedTuple):
    """The arguments of `grow` that all trees share."""

    values: Array
    ranks: Array
    queries: Array
    packing: Packing
    settings: Array
    votes: Array
    nodes: Array


class Choices(NamedTuple):
    """What the settings do at the current node."""

    requests: Array
    request_of: Array
    split_of: Array
    alike: Array  # The settings that chose one split.


class Pending(NamedTuple):
    """The nodes that are still to be visited. `keys` has their random streams."""

    stack: Array
    keys: Array
    pool: Array


@kernel
def _write_node(nodes: Array, node: int, feature: int, value: float, link: int) -> None:
    nodes[node, 0] = feature
    nodes[node, 1] = value
    nodes[node, 2] = link


@kernel
def _append_side(pool: Array, end: int, rows: Array, values: Array, threshold: float, side: int) -> int:
    """Add the rows that go left (side 0) or right (side 1) to the pool, and return its new end.

    Every row is written, so that the loop has no branch.
    """
    for row in rows:
        pool[np.uint64(end)] = row
        end += (values[row] > threshold) == side
    return end


@kernel
def _take_settings(active: Array, choices: Choices, first: int) -> int:
    """Move the active settings that chose the same split as the one at `first` to `alike`, and count them."""
    split = choices.split_of[first]
    count = 0
    for index in range(first, len(active)):
        if choices.split_of[index] == split:
            choices.alike[count] = active[index]
            choices.split_of[index] = NO_SPLIT
            count += 1
    return count


@kernel
def _push(
    pending: Pending, top: int, bounds: tuple[int, int, int], active: Array, depth: int, node: int, key: np.uint64
) -> int:
    """Complete a node whose rows and queries are in the pool, between its `bounds`. Returns the pool's new end."""
    entry = pending.stack[top]
    entry[QUERIES], entry[ROWS], entry[SETTINGS] = bounds
    for index, setting in enumerate(active):
        pending.pool[entry[SETTINGS] + index] = setting
    entry[END] = entry[SETTINGS] + len(active)
    entry[DEPTH] = depth
    entry[NODE] = node
    pending.keys[top] = key
    return entry[END]


@kernel
def _has_room(pending: Pending, top: int) -> bool:
    """Whether the top node's children fit, even if each of its settings chooses another split."""
    entry = pending.stack[top - 1]
    splits = entry[END] - entry[SETTINGS]
    cells = 2 * splits * (entry[SETTINGS] - entry[QUERIES] + 1)
    return entry[END] + cells < len(pending.pool) and top + 2 * splits <= len(pending.stack)


@kernel
def _visit_nodes(
    job: Job, sample: Array, workspace: Workspace, choices: Choices, pending: Pending, top: int, next_node: int
) -> tuple[int, int]:
    """Go on until the stack is empty or short of room. Returns its height, and the next free row of `nodes`."""
    values, ranks, queries, packing, settings, votes, nodes = job
    requests, request_of, split_of, alike = choices
    pool = pending.pool
    keep_trees = len(nodes) > 0
    rank_counts = workspace.slots  # They are never in use at the same time.
    while top and _has_room(pending, top):
        top -= 1
        entry = pending.stack[top]
        node_queries = pool[entry[QUERIES] : entry[ROWS]]
        rows = pool[entry[ROWS] : entry[SETTINGS]]
        active = pool[entry[SETTINGS] : entry[END]]
        end = entry[END]
        depth = entry[DEPTH]
        node = entry[NODE]
        key = pending.keys[top]

        totals = node_totals(rows, sample, packing)
        mean_level = totals.levels / totals.weight
        requested = request_splits(settings, active, len(rows), depth, totals, requests, request_of)
        if requested:
            best_splits(ranks, rows, sample, totals, key, requests[:requested], workspace)

        # For a setting without a split, this node is a leaf.
        for index, setting in enumerate(active):
            split_of[index] = NO_SPLIT if request_of[index] == NO_SPLIT else requests[request_of[index], ANSWER]
            if split_of[index] == NO_SPLIT:
                for query in node_queries:
                    votes[setting, query] += mean_level
        if keep_trees:
            _write_node(nodes, node, NO_SPLIT, mean_level, len(rows))

        # The other settings go on to the children, together with those that chose the same split.
        for index in range(len(active)):
            split = split_of[index]
            if split == NO_SPLIT:
                continue
            child_settings = alike[: _take_settings(active, choices, index)]
            feature, rows_left = divmod(split, len(rows))
            threshold = threshold_of(values[feature], ranks[feature], rows, rows_left, rank_counts)
            if keep_trees:
                _write_node(nodes, node, feature, threshold, next_node)
            for side in range(2):
                rows_start = _append_side(pool, end, node_queries, queries[feature], threshold, side)
                if rows_start > end or keep_trees:
                    bounds = (end, rows_start, _append_side(pool, rows_start, rows, values[feature], threshold, side))
                    end = _push(pending, top, bounds, child_settings, depth + 1, next_node, mix(key, side))
                    top += 1
                next_node += 1
    return top, next_node


@allocating
def _doubled(pending: Pending) -> Pending:
    stack, keys, pool = pending
    return Pending(np.concatenate((stack, stack)), np.concatenate((keys, keys)), np.concatenate((pool, pool)))


@allocating
def grow(
    values: Array,
    ranks: Array,
    queries: Array,
    samples: Array,
    packing: Packing,
    seeds: Array,
    settings: Array,
    votes: Array,
    nodes: Array,
) -> int:
    """Grow a tree for each sample and setting, and add its mean levels to `votes`.

    Parameters
    ----------
    values, ranks
        Feature x training row.
    queries
        Feature x row to predict.
    samples, packing, seeds
        Tree x training row, the layout of its cells, and each tree's seed.
    settings
        Sorted rows of LEAF, FEATURES, DEPTH and SPLIT.
    votes
        Setting x query.
    nodes
        Empty, or room for the whole trees of a single setting, roots first. A split is written as (feature, threshold,
        row of the left child), and the right child follows the left. A leaf is (-1, mean level, distinct training
        rows).

    Returns
    -------
    int
        The number of rows of `nodes` that the trees take.
    """
    features, training_rows = ranks.shape
    job = Job(values, ranks, queries, packing, settings, votes, nodes)
    workspace = Workspace(
        np.arange(features, dtype=np.uint32),
        np.arange(features, dtype=np.uint32),
        np.zeros(training_rows * LANES, samples.dtype),
        np.zeros((2 * training_rows + 1) * LANES, np.int16),
        np.zeros(training_rows // 64 + 1, np.uint64),
        np.empty((training_rows + 1) * LANES, samples.dtype),
        np.empty(len(settings), np.int64),
    )
    every_row = np.arange(training_rows, dtype=np.uint32)
    n_queries = queries.shape[1]
    every_setting = np.arange(len(settings), dtype=np.uint32)
    choices = Choices(
        np.empty((len(settings), 3), np.int64),
        np.empty(len(settings), np.int64),
        np.empty(len(settings), np.int64),
        np.empty_like(every_setting),
    )
    root_size = training_rows + n_queries + len(settings)
    pending = Pending(np.zeros((32, 6), np.int64), np.zeros(32, np.uint64), np.zeros(8 * root_size, np.uint32))
    next_node = len(samples)
    for tree, sample in enumerate(samples):
        for query in range(n_queries):
            pending.pool[query] = query
        rows_end = _append_side(pending.pool, n_queries, every_row, sample, 0.0, 1)
        _push(pending, 0, (0, n_queries, rows_end), every_setting, 0, tree, seeds[tree])
        top, next_node = _visit_nodes(job, sample, workspace, choices, pending, 1, next_node)
        while top:
            pending = _doubled(pending)
            top, next_node = _visit_nodes(job, sample, workspace, choices, pending, top, next_node)
    return next_node
