"""Random forests for many settings at once. The trees follow scikit-learn's rules.

- A node's random features depend only on the tree's seed and the path to the node. A depth limit or a larger
  `min_samples_split` therefore cuts the very same tree short, and a smaller `max_features` takes a prefix of the draw.
- Settings travel down a tree together and share each node's scan until they choose different splits.
- Only branches that a query row enters are grown.
- Features are ranked once. A node drops its rows into slots by rank instead of sorting them, and scans the slots of
  sixteen features at a time. Each of those features is a *lane*.

A row's target is a whole number, its *level*: 0 or 1 for a yes/no outcome, where the decrease in variance orders the
cuts as Gini impurity does. A row of a tree's `sample` is one integer with three fields, from the lowest bits up: its
weight, its weight times its level, and a count of 1. One addition then sums all three.

Indices are cast to unsigned integers in the inner loops, which spares numba the check for negative ones.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit

from convolens.core.arrays import Array
from convolens.core.learners._fast_forest.lanes import (
    LANES,
    as_bits,
    as_float,
    below,
    filled,
    load,
    maximum,
    ones,
    store,
)

LEAF, FEATURES, DEPTH, SPLIT = range(4)  # The columns of a table of settings.
ANSWER = 2  # A request for a split has the columns LEAF and FEATURES, and this one for the split that is found.
NO_SPLIT = -1
OPTIONS: dict[str, Any] = {"cache": True, "nogil": True, "error_model": "numpy"}
NO_REFERENCE_COUNTS: dict[str, Any] = {"_nrt": False}
allocating = njit(**OPTIONS)
kernel = njit(**OPTIONS, **NO_REFERENCE_COUNTS)  # Quicker to call, but it cannot make arrays.


class Packing(NamedTuple):
    """The bits at which the second and the third field of a sample start, and the highest level."""

    level_shift: int
    count_shift: int
    highest_level: int


class NodeTotals(NamedTuple):
    """The sums over a node's rows."""

    packing: Packing
    weight: int
    levels: int


class Workspace(NamedTuple):
    """Arrays that every node uses in turn."""

    feature_order: Array  # The features in the order of the node's draw. Between nodes it is 0, 1, 2...
    swaps: Array  # What the draw exchanged, so that it can be undone.
    slots: Array  # Slot x lane, flat: the sum of the sample's rows in each slot.
    small_integers: Array
    bitmap: Array  # A bit for each rank.
    gains: Array  # Slot x lane, flat.
    best_gains: Array  # For each request.


@kernel
def mix(key: np.uint64, salt: int) -> np.uint64:
    """SplitMix64: the random number at position `salt` of the stream `key`."""
    state = key + np.uint64(salt + 1) * np.uint64(0x9E3779B97F4A7C15)
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))


@kernel
def _draw(key: np.uint64, order: Array, swaps: Array, start: int, stop: int) -> None:
    """Carry the node's Fisher-Yates shuffle of the features on to `order[:stop]`."""
    for position in range(start, stop):
        random_bits = mix(key, position + 2) >> np.uint64(32)  # Positions 0 and 1 are the keys of the children.
        other = np.uint64(position) + (random_bits * np.uint64(len(order) - position) >> np.uint64(32))
        order[position], order[other] = order[other], order[position]
        swaps[position] = other


@kernel
def _undo_draw(order: Array, swaps: Array, drawn: int) -> None:
    for position in range(drawn):
        order[position] = position
        order[swaps[position]] = swaps[position]


@kernel
def _draw_until_varying(ranks: Array, rows: Array, key: np.uint64, order: Array, swaps: Array) -> int:
    """Like scikit-learn, draw on until a feature is not constant in the node. Returns how many were drawn."""
    for position in range(len(order)):
        _draw(key, order, swaps, position, position + 1)
        for row in rows:
            if ranks[order[position], row] != ranks[order[position], rows[0]]:
                return position + 1
    return len(order)


@kernel
def node_totals(rows: Array, sample: Array, packing: Packing) -> NodeTotals:
    total = 0
    for row in rows:
        total += sample[row]
    weight = total & ((1 << packing.level_shift) - 1)
    levels = (total & ((1 << packing.count_shift) - 1)) >> packing.level_shift
    return NodeTotals(packing, weight, levels)


@kernel
def _slots_by_rank(ranks: Array, features: Array, rows: Array, sample: Array, slots: Array) -> None:
    """In a large node, a row's slot is its rank. Two lanes are filled in one pass."""
    for lane in range(0, len(features), 2):
        first_ranks = ranks[features[lane]]
        second_ranks = ranks[features[min(lane + 1, len(features) - 1)]]
        for row in rows:
            fields = sample[row]
            slots[np.uint32(first_ranks[row] * LANES + lane)] += fields
            slots[np.uint32(second_ranks[row] * LANES + lane + 1)] += fields


@kernel
def _slots_by_bitmap(
    ranks: Array, features: Array, rows: Array, sample: Array, slots: Array, taken_before: Array, taken: Array
) -> None:
    """In a middling node, a row's slot is the number of lower ranks that are taken. A word holds 64 ranks."""
    for lane, feature in enumerate(features):
        rank = ranks[feature]
        taken[:] = 0
        for row in rows:
            taken[np.uint32(rank[row] >> 6)] |= np.uint64(1) << np.uint64(rank[row] & 63)
        taken_before[0] = 0
        for index in range(len(taken)):
            taken_before[index + 1] = taken_before[index] + ones(taken[index])
        for row in rows:
            word = np.uint32(rank[row] >> 6)
            slot = taken_before[word] + ones(taken[word] << np.uint64(63 - (rank[row] & 63))) - 1
            slots[np.uint32(slot * LANES + lane)] += sample[row]


@kernel
def _slots_by_counting(ranks: Array, features: Array, rows: Array, sample: Array, slots: Array, buffer: Array) -> None:
    """In a small node, a row's slot is the number of rows below it.

    `buffer` receives the ranks of each row in every lane, and after those the slots.
    """
    count = len(rows)
    for lane in range(0, len(features), 2):
        first_ranks = ranks[features[lane]]
        second_ranks = ranks[features[min(lane + 1, len(features) - 1)]]
        for index, row in enumerate(rows):
            buffer[np.uint32(index * LANES + lane)] = first_ranks[row]
            buffer[np.uint32(index * LANES + lane + 1)] = second_ranks[row]
    for index in range(0, count, 2):
        rank = load(buffer, index)
        next_rank = load(buffer, index + 1)
        slot = filled(np.int16(0))
        next_slot = filled(np.int16(0))
        for other in range(count):
            other_rank = load(buffer, other)
            slot = slot - below(other_rank, rank)
            next_slot = next_slot - below(other_rank, next_rank)
        store(buffer, count + index, slot)
        store(buffer, count + index + 1, next_slot)
    for index, row in enumerate(rows):
        fields = sample[row]
        for lane in range(LANES):
            slots[np.uint32(buffer[np.uint32((count + index) * LANES + lane)] * LANES + lane)] += fields


@kernel
def _fill_slots(
    ranks: Array, features: Array, rows: Array, sample: Array, slots: Array, buffer: Array, bitmap: Array
) -> int:
    """Add each row to `slots[slot * LANES + lane]`, in the order of that lane's feature. Returns the slots used."""
    training_rows = ranks.shape[1]
    count = len(rows)
    is_small = count * count <= 20 * min(training_rows, 600)
    is_large = not is_small and 6 * count > training_rows
    used = training_rows if is_large else count
    slots[: used * LANES] = 0
    if is_large:
        _slots_by_rank(ranks, features, rows, sample, slots)
    elif is_small:
        _slots_by_counting(ranks, features, rows, sample, slots, buffer)
    else:
        _slots_by_bitmap(ranks, features, rows, sample, slots, buffer, bitmap)
    return used


@kernel
def _scan(slots: Array, used: int, count: int, totals: NodeTotals, leaf_size: int, gains: Array) -> None:
    """Write a row of `gains` for the cut after each slot, then a row with each lane's best.

    Gains are integers in the order of the cuts' decrease in variance. A gain is negative if a side has under
    `leaf_size` of the node's `count` rows.
    """
    (level_shift, count_shift, _), weight, levels = totals
    weight_mask = (1 << level_shift) - 1
    level_mask = (1 << (count_shift - level_shift)) - 1
    sign_bit = np.iinfo(slots.dtype).min
    left = load(slots, 0) & 0
    best = left + NO_SPLIT
    node_weight = filled(np.float32(weight))
    # The count is the highest field, so whole sums can be compared with these bounds.
    least_left = leaf_size << count_shift
    most_left = left + (((count - leaf_size + 1) << count_shift) - 1)
    for slot in range(used):
        left = left + load(slots, slot)
        left_weight = as_float(left & weight_mask)
        left_levels = as_float((left >> level_shift) & level_mask)
        excess = left_levels * weight - left_weight * levels
        too_small = ((left - least_left) | (most_left - left)) & sign_bit
        gain = as_bits(excess * excess / (left_weight * (node_weight - left_weight)), left) | too_small
        best = maximum(best, gain)
        store(gains, slot, gain)
    store(gains, used, best)


@kernel
def _rows_left(slots: Array, gains: Array, lane: int, gain: int, count_shift: int) -> int:
    """How many rows lie to the left of the lane's first cut with this gain."""
    index = lane
    left = slots[lane]
    while gains[index] != gain:
        index += LANES
        left += slots[index]
    return left >> count_shift


@kernel
def best_splits(
    ranks: Array, rows: Array, sample: Array, totals: NodeTotals, key: np.uint64, requests: Array, workspace: Workspace
) -> None:
    """Fill in the ANSWER of each request. A split is `feature * len(rows) + rows to the left`."""
    order, swaps, slots, small_integers, bitmap, gains, best_gains = workspace
    packing, weight, levels = totals
    perfect_gain = np.float32(levels * (weight * packing.highest_level - levels) * (1 - 1e-6)).view(np.int32)
    best_gains[: len(requests)] = NO_SPLIT
    requests[:, ANSWER] = NO_SPLIT
    fewest_features = _draw_until_varying(ranks, rows, key, order, swaps)
    drawn = fewest_features
    start = fewest_features - 1  # The features before this one are constant.
    while True:
        # The next batch of features ends where the first open request has all that it may look at.
        stop = len(order) + 1
        for request in range(len(requests)):
            allowed = max(requests[request, FEATURES], fewest_features)
            if allowed > start and best_gains[request] < perfect_gain:
                stop = min(stop, allowed, start + LANES)
        if stop > len(order):
            break
        _draw(key, order, swaps, drawn, stop)
        used = _fill_slots(ranks, order[start:stop], rows, sample, slots, small_integers, bitmap)

        scanned_leaf_size = 0
        for request in range(len(requests)):
            allowed = max(requests[request, FEATURES], fewest_features)
            if allowed <= start or best_gains[request] >= perfect_gain:
                continue
            if requests[request, LEAF] != scanned_leaf_size:
                scanned_leaf_size = requests[request, LEAF]
                _scan(slots, used, len(rows), totals, scanned_leaf_size, gains)
            best_lane = NO_SPLIT
            for lane in range(stop - start):
                gain = gains[used * LANES + lane]
                if gain > best_gains[request] and best_gains[request] < perfect_gain:
                    best_gains[request] = gain
                    best_lane = lane
            if best_lane != NO_SPLIT:
                rows_left = _rows_left(slots, gains, best_lane, best_gains[request], packing.count_shift)
                requests[request, ANSWER] = order[start + best_lane] * len(rows) + rows_left
        start = stop
        drawn = stop
    _undo_draw(order, swaps, drawn)


@kernel
def request_splits(
    settings: Array, active: Array, count: int, depth: int, totals: NodeTotals, requests: Array, request_of: Array
) -> int:
    """Write a request for each distinct way in which the `active` settings may split a node of `count` rows.

    `request_of` receives each active setting's request, or NO_SPLIT. Returns the number of requests.
    """
    is_mixed = 0 < totals.levels < totals.weight * totals.packing.highest_level
    made = 0
    for index, setting in enumerate(active):
        leaf_size = settings[setting, LEAF]
        features = settings[setting, FEATURES]
        request_of[index] = NO_SPLIT
        if is_mixed and depth < settings[setting, DEPTH] and count >= max(settings[setting, SPLIT], 2 * leaf_size):
            if made == 0 or requests[made - 1, LEAF] != leaf_size or requests[made - 1, FEATURES] != features:
                requests[made, LEAF] = leaf_size
                requests[made, FEATURES] = features
                made += 1
            request_of[index] = made - 1
    return made


@kernel
def threshold_of(values: Array, ranks: Array, rows: Array, rows_left: int, rank_counts: Array) -> float:
    """Halfway between the values of the `rows_left` lowest rows and those of the others."""
    rank_counts[: len(ranks)] = 0
    for row in rows:
        rank_counts[ranks[row]] += 1
    last_left_rank = -1
    while rows_left > 0:
        last_left_rank += 1
        rows_left -= rank_counts[last_left_rank]
    highest_left = -np.inf
    lowest_right = np.inf
    for row in rows:
        is_left = ranks[row] <= last_left_rank
        highest_left = max(highest_left, values[row] if is_left else -np.inf)
        lowest_right = min(lowest_right, np.inf if is_left else values[row])
    return highest_left / 2 + lowest_right / 2
