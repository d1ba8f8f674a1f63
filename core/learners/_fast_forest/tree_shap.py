"""Exact interventional SHAP values of many small forests, for feature removal, where shap itself would take weeks.

For one row and one background row, a leaf is reached if the features in a set A take the row's values and those in B
the background's. It then credits each feature of A with (a-1)! b! / (a+b)! of its value, and debits each of B with
a! (b-1)! / (a+b)!. Background rows that have behaved alike so far travel together, as a set of up to 128 bits. Such a
set is held in two words, `low` and `high`.
"""

import numpy as np
from numba import njit

from convolens.core.arrays import Array

NODE, SIZE_A, SIZE_B, LAST_STEP = range(4)  # The columns of a branch that is still to be walked.


@njit(cache=True)
def _count_bits(word: np.uint64) -> int:
    count = 0
    while word:
        word &= word - np.uint64(1)
        count += 1
    return count


@njit(cache=True)
def _full_set(size: int) -> Array:
    words = np.zeros(2, np.uint64)
    for member in range(size):
        words[member >> 6] |= np.uint64(1) << np.uint64(member & 63)
    return words


@njit(cache=True)
def _going_right(split_feature: Array, threshold: Array, background: Array) -> Array:
    """For each node, the set of background rows that its split sends to the right."""
    sets = np.zeros((len(split_feature), 2), np.uint64)
    for node, feature in enumerate(split_feature):
        if feature >= 0:
            for member in range(background.shape[1]):
                goes_right = np.uint64(background[feature, member] > threshold[node])
                sets[node, member >> 6] |= goes_right << np.uint64(member & 63)
    return sets


@njit(cache=True)
def _greatest_depth(split_feature: Array, left_child: Array) -> int:
    depth = np.zeros(len(split_feature), np.int64)
    for node, feature in enumerate(split_feature):
        if feature >= 0:
            depth[left_child[node]] = depth[node] + 1
            depth[left_child[node] + 1] = depth[node] + 1
    return depth.max()


@njit(cache=True)
def _shapley_weights(size: int) -> Array:
    """`weights[a, b]` is (a-1)! b! / (a+b)!."""
    weights = np.zeros((size, size))
    for size_a in range(1, size):
        weights[size_a, 0] = 1 / size_a
        for size_b in range(1, size):
            weights[size_a, size_b] = weights[size_a, size_b - 1] * size_b / (size_a + size_b)
    return weights


@njit(cache=True, nogil=True)
def tree_shap(nodes: Array, trees: int, background: Array, rows: Array) -> Array:
    """Row x feature. `nodes` is laid out as in `trees.grow`, and `background` and `rows` are feature x row."""
    split_feature = nodes[:, 0].astype(np.int64)
    left_child = nodes[:, 2].astype(np.int64)
    going_right = _going_right(split_feature, nodes[:, 1], background)
    whole_background = _full_set(background.shape[1])
    longest_path = _greatest_depth(split_feature, left_child) + 2
    weights = _shapley_weights(longest_path)

    shap_values = np.zeros((rows.shape[1], len(rows)))
    path = np.empty(longest_path, np.int64)  # The features of A as they are, and those of B inverted.
    branches = np.empty((2 * longest_path, 4), np.int64)
    branch_sets = np.empty((2 * longest_path, 2), np.uint64)
    for row in range(rows.shape[1]):
        for tree in range(trees):
            node = tree
            size_a = 0
            size_b = 0
            low = whole_background[0]
            high = whole_background[1]
            waiting = 0
            while True:
                feature = split_feature[node]
                if feature >= 0 and (low | high):
                    row_side = int(rows[feature, row] > nodes[node, 1])
                    membership = 0  # 1 if the feature is in A already, and -1 if it is in B.
                    for step in range(size_a + size_b):
                        membership += (path[step] == feature) - (path[step] == ~feature)
                    flip = np.uint64(0) - np.uint64(row_side)
                    parting_low = low & (going_right[node, 0] ^ flip)
                    parting_high = high & (going_right[node, 1] ^ flip)
                    if membership <= 0 and (parting_low | parting_high):
                        # These background rows go their own way, with the feature in B.
                        branch_sets[waiting, 0] = parting_low
                        branch_sets[waiting, 1] = parting_high
                        branches[waiting, NODE] = left_child[node] + 1 - row_side
                        branches[waiting, SIZE_A] = size_a
                        branches[waiting, SIZE_B] = size_b if membership else size_b + 1
                        branches[waiting, LAST_STEP] = path[size_a + size_b - 1] if membership else ~feature
                        waiting += 1
                        if not membership:  # They also go the row's way, with the feature in A.
                            branch_sets[waiting, 0] = parting_low
                            branch_sets[waiting, 1] = parting_high
                            branches[waiting, NODE] = left_child[node] + row_side
                            branches[waiting, SIZE_A] = size_a + 1
                            branches[waiting, SIZE_B] = size_b
                            branches[waiting, LAST_STEP] = feature
                            waiting += 1
                        low ^= parting_low
                        high ^= parting_high
                    node = left_child[node] + row_side
                    continue

                if low | high:  # A leaf that some background rows reach.
                    leaf_total = nodes[node, 1] * (_count_bits(low) + _count_bits(high))
                    for step in range(size_a + size_b):
                        if path[step] >= 0:
                            shap_values[row, path[step]] += leaf_total * weights[size_a, size_b]
                        else:
                            shap_values[row, ~path[step]] -= leaf_total * weights[size_b, size_a]
                if not waiting:
                    break
                waiting -= 1
                node = branches[waiting, NODE]
                size_a = branches[waiting, SIZE_A]
                size_b = branches[waiting, SIZE_B]
                path[size_a + size_b - 1] = branches[waiting, LAST_STEP]
                low = branch_sets[waiting, 0]
                high = branch_sets[waiting, 1]
    return shap_values / (trees * background.shape[1])
