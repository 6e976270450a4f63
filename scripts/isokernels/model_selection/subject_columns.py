"""Detect a column that identifies groups of dependent rows, in any row order."""

import re
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import NamedTuple

import numpy as np

from isokernels.model_selection.column_checks import is_identifier_name
from isokernels.model_selection.feature_table import FeatureTable, encode_values
from isokernels.model_selection.neighbor_probe import (
    MAX_EMBEDDING_DIMENSION,
    MAX_REFERENCE_COUNT,
    MIN_LOST_GAIN,
    ErrorComparison,
    NeighborProbe,
    compare_neighbor_errors,
)
from isokernels.model_selection.splitters import rank_within_id

MIN_NAMED_LEVELS = 3
MIN_IGNORED_LEVELS = 5
MIN_FEATURE_LEVELS = 12  # of a feature whose name does not make it a subject column
MAX_CANDIDATE_COUNT = 6  # of each kind: ignored columns, named features, and other features
MIN_SAME_GROUP_EXCESS = 0.3  # over chance, of the nearest neighbours that share a row's group
MIN_SAMPLED_GROUP_COUNT = 64

_SUBJECT_NAME = re.compile(
    r"(subj(ect)?|patient|participant|person|individual|speaker|writer|user|customer|session"
    r"|recording|animal)[ _.-]?(id|no|nr|nbr|num|number|name|code|#)?",
    re.IGNORECASE,
)


class _Candidate(NamedTuple):
    name: str
    group_ids: np.ndarray  # (n,)
    skipped_columns: list[int]  # left out of the distances; the column itself is first
    is_declared: bool  # named as an identifier, or ignored
    is_memorized: bool  # the estimator sees the identifier


def check_subject_columns(
    table: FeatureTable,
    y: np.ndarray,
    rows: np.ndarray,
    test_rows: np.ndarray,
    ignored_columns: Mapping[str, np.ndarray],
) -> tuple[str, ErrorComparison] | None:
    """Return a column whose groups leak, and the errors without and with its groups held out.

    `y` holds class ids (n,), or regression targets (n, k). If `test_rows` is not empty, only the
    dependence between it and `rows` is checked.
    """
    for candidate in _find_candidates(table, rows, ignored_columns):
        group_ids = candidate.group_ids
        if (y.ndim == 1 or not _is_named(candidate.name)) and _is_function_of_target(
            group_ids[rows], y[rows]
        ):
            continue
        queries, references = _sample_groups(group_ids, rows, test_rows)
        probe = NeighborProbe(table, queries, references, candidate.skipped_columns)
        is_related = group_ids[probe.queries, None] == group_ids[references]
        if not candidate.is_declared:
            if comparison := _check_unnamed_column(probe, table, y, candidate, is_related):
                return candidate.name, comparison
            continue
        comparison = probe.compare_errors(y, is_related)
        if candidate.is_memorized and not comparison.is_group_leak:
            neighbors = probe.find_neighbors(~is_related), probe.find_neighbors(is_related)
            comparison = compare_neighbor_errors(y, probe.queries, *neighbors)
        if comparison.is_group_leak:
            return candidate.name, comparison
    return None


def _check_unnamed_column(
    probe: NeighborProbe,
    table: FeatureTable,
    y: np.ndarray,
    candidate: _Candidate,
    is_related: np.ndarray,
) -> ErrorComparison | None:
    """Return the errors if the other features identify the column's levels, and these leak."""
    group_ids, column = candidate.group_ids, candidate.skipped_columns[0]
    same_group_fraction = np.mean(group_ids[probe.find_neighbors()] == group_ids[probe.queries])
    if same_group_fraction < is_related.mean() + MIN_SAME_GROUP_EXCESS:
        return None
    if column not in table.categorical_columns:
        # Close values of a measurement have similar rows. Close values of an identifier do not.
        pairs = np.stack([probe.queries, probe.find_neighbors(is_related)])
        values, neighbor_values = np.nan_to_num(table.values[pairs, column].astype(float))
        if np.mean((values - neighbor_values) ** 2) < values.var():  # a correlation above 0.5
            return None
    comparison = probe.compare_errors(y, is_related)
    return comparison if comparison.has_lost_gain(MIN_LOST_GAIN) else None


def _find_candidates(
    table: FeatureTable, rows: np.ndarray, ignored_columns: Mapping[str, np.ndarray]
) -> Iterator[_Candidate]:
    """Yield the columns that may identify subjects, the most probable first."""
    yield from islice(_find_ignored_candidates(ignored_columns), MAX_CANDIDATE_COUNT)
    if table.names and not table.is_sparse:
        yield from islice(_find_named_candidates(table), MAX_CANDIDATE_COUNT)
        is_wide = len(table.names) > MAX_EMBEDDING_DIMENSION  # such as pixels; each check is costly
        count = 1 if is_wide else MAX_CANDIDATE_COUNT
        yield from islice(_find_unnamed_candidates(table, rows), count)


def _find_ignored_candidates(ignored_columns: Mapping[str, np.ndarray]) -> Iterator[_Candidate]:
    for name in sorted(ignored_columns, key=lambda name: not _is_named(name)):
        group_ids = encode_values(ignored_columns[name])
        if _has_groups(group_ids, MIN_NAMED_LEVELS if _is_named(name) else MIN_IGNORED_LEVELS):
            yield _Candidate(name, group_ids, [], is_declared=True, is_memorized=False)


def _find_named_candidates(table: FeatureTable) -> Iterator[_Candidate]:
    for column, name in enumerate(table.names):
        if _is_named(name):
            group_ids = encode_values(table.values[:, column])
            min_levels = MIN_NAMED_LEVELS if _is_subject_name(name) else MIN_FEATURE_LEVELS
            if _has_groups(group_ids, min_levels):
                yield _Candidate(name, group_ids, [column], is_declared=True, is_memorized=True)


def _find_unnamed_candidates(table: FeatureTable, rows: np.ndarray) -> Iterator[_Candidate]:
    """Yield integer and text features with many levels of similar frequency."""
    rng = np.random.default_rng(0)
    sample = table.values[rng.choice(rows, min(len(rows), 1024), replace=False)].astype(float)
    ordered = np.sort(sample, axis=0)
    level_counts = 1 + np.count_nonzero(ordered[1:] > ordered[:-1], axis=0)
    is_eligible = (level_counts >= MIN_FEATURE_LEVELS) & (sample.shape[1] > 1)
    is_eligible &= ((sample == sample.round()) | np.isnan(sample)).all(axis=0)
    evenness = np.zeros(sample.shape[1])  # 1 if all levels are equally frequent
    for column in np.flatnonzero(is_eligible):
        counts = np.unique(ordered[:, column], return_counts=True)[1]
        evenness[column] = counts.sum() ** 2 / (counts @ counts) / len(counts)
    is_text = np.isin(np.arange(sample.shape[1]), table.categorical_columns)
    for column in np.lexsort([-evenness, ~is_text]):
        if evenness[column] < 0.5 or _is_named(table.names[column]):
            continue
        group_ids = encode_values(table.values[:, column])
        if _has_groups(group_ids, MIN_FEATURE_LEVELS):
            # Other encodings of an ordinary feature, such as its square, would identify its level.
            some_rows = _sample_groups(group_ids, rows, rows[:0])[1]
            some_rows = some_rows[np.argsort(group_ids[some_rows], kind="stable")]
            is_same_group = np.diff(group_ids[some_rows]) == 0
            values = table.values[some_rows]
            varies = (values[1:] != values[:-1])[is_same_group].any(axis=0)
            skipped = [int(column), *np.flatnonzero(~varies).tolist()]
            yield _Candidate(
                table.names[column], group_ids, skipped, is_declared=False, is_memorized=False
            )


def _is_subject_name(name: str) -> bool:
    return _SUBJECT_NAME.fullmatch(name) is not None


def _is_named(name: str) -> bool:
    return _is_subject_name(name) or is_identifier_name(name)


def _has_groups(group_ids: np.ndarray, min_levels: int) -> bool:
    """Return whether there are `min_levels` groups, and a tenth of the rows repeat a group."""
    return bool(min_levels <= group_ids.max() + 1 <= 0.9 * len(group_ids))


def _is_function_of_target(group_ids: np.ndarray, y: np.ndarray) -> bool:
    """Return whether the groups are another encoding of the target, or bins of it."""
    targets = y.reshape(len(y), -1)[:, 0]
    order = np.argsort(targets, kind="stable")
    changes, target_changes = np.diff(group_ids[order]) != 0, np.diff(targets[order]) != 0
    if (changes & ~target_changes).any() or changes.sum() >= len(np.unique(group_ids)):
        return False
    # A real-valued target that is constant in each group is a measurement of a subject.
    return bool((target_changes & ~changes).any() or (targets == targets.round()).all())


def _sample_groups(
    group_ids: np.ndarray, rows: np.ndarray, test_rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return queries and references from a random subset of the groups."""
    rng = np.random.default_rng(0)
    queries = test_rows if len(test_rows) else rows
    if len(rows) <= MAX_REFERENCE_COUNT:
        return queries, rows
    sizes = np.bincount(group_ids[rows], minlength=group_ids.max() + 1)
    max_size = MAX_REFERENCE_COUNT // min(MIN_SAMPLED_GROUP_COUNT, int(np.count_nonzero(sizes)))
    order = rng.permutation(len(sizes))
    is_sampled = np.zeros(len(sizes), bool)
    is_sampled[order] = np.cumsum(np.minimum(sizes, max_size)[order]) <= MAX_REFERENCE_COUNT
    references = rng.permutation(rows[is_sampled[group_ids[rows]]])
    references = references[rank_within_id(group_ids[references]) < max_size]
    if not len(test_rows):
        return references, references
    sampled_queries = queries[is_sampled[group_ids[queries]]]
    return sampled_queries if len(sampled_queries) else queries, references
