"""The Mann-Whitney statistic, 1 - ROC AUC, with each fold of the rows omitted in turn."""

import numpy as np


def compute_misranked_fractions(
    scores: np.ndarray,
    is_positive: np.ndarray,
    weights: np.ndarray,
    fold_ids: np.ndarray,
    fold_count: int,
) -> np.ndarray:
    """Return the (fold_count,) fractions of pairs in which a negative row outscores a positive one.

    All arrays are (m,). A tie counts as half, and the result is NaN where a class is left empty.
    One sort serves all the folds: omitting a fold removes the pairs of its positives and the pairs
    of its negatives, and the pairs inside the fold are in both sets.
    """
    order = np.argsort(scores)
    scores, fold_ids = scores[order], fold_ids[order]
    positives = weights[order] * is_positive[order]
    negatives = weights[order] - positives

    def sum_by_fold(values: np.ndarray) -> np.ndarray:
        return np.bincount(fold_ids, values, fold_count)

    ranks = _rank_sorted(scores)
    positive_totals, negative_totals = sum_by_fold(positives), sum_by_fold(negatives)
    pairs_of_negatives = sum_by_fold(negatives * _sum_lower_ranks(ranks, positives))
    pairs_of_positives = positive_totals * negative_totals.sum()
    pairs_of_positives -= sum_by_fold(positives * _sum_lower_ranks(ranks, negatives))

    # Rank by fold and then by score. NumPy radix-sorts small integer types.
    by_fold = np.argsort(fold_ids.astype(np.min_scalar_type(fold_count)), kind="stable")
    ranks[by_fold] = _rank_sorted((fold_ids.astype(np.int64) * len(ranks) + ranks)[by_fold])
    inner_pairs = sum_by_fold(negatives * _sum_lower_ranks(ranks, positives))
    inner_pairs -= negative_totals * (np.cumsum(positive_totals) - positive_totals)

    misranked = pairs_of_negatives.sum() - pairs_of_negatives - pairs_of_positives + inner_pairs
    pair_counts = positive_totals.sum() - positive_totals
    pair_counts *= negative_totals.sum() - negative_totals
    return np.divide(misranked, pair_counts, out=np.full(fold_count, np.nan), where=pair_counts > 0)


def _rank_sorted(values: np.ndarray) -> np.ndarray:
    """Return the dense ranks 0, 1, ... of sorted `values`."""
    return np.concatenate([[0], np.cumsum(values[1:] != values[:-1])])


def _sum_lower_ranks(ranks: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return, for each row, the weight of the rows of lower rank, plus half that of its ties."""
    totals = np.bincount(ranks, weights)
    return (np.cumsum(totals) - totals / 2)[ranks]
