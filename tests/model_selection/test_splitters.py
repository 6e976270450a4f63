import pickle

import numpy as np
import pytest

from isokernels.errors import ParameterError
from isokernels.model_selection.leakage import create_splitter
from isokernels.model_selection.splitters import FOLD_COUNT, Splitter, get_default_sizes


def create_unchecked_splitter(y, classify=True, split="shuffle", **options):
    X = np.random.default_rng(0).standard_normal((len(y), 3))
    return create_splitter(X, y, classify=classify, split=split, **options)


def split_by_default(splitter, realization, seed=0):
    return splitter.split([16, splitter.default_train_size], 4096, seed, realization)


@pytest.mark.parametrize(
    ("max_size", "expected"),
    [(30, (8, 15, 30)), (112, (28, 56, 112)), (2**13, tuple(2**k for k in range(6, 14)))],
)
def test_default_sizes_are_halvings(max_size, expected):
    assert get_default_sizes(max_size) == expected


def test_default_sizes_reject_too_few_rows():
    with pytest.raises(ValueError, match="29 training rows are too few"):
        get_default_sizes(29)


@pytest.mark.parametrize(("row_count", "expected"), [(401, 301), (20_000, 20_000 - 4096)])
def test_default_test_set_is_a_quarter_with_a_maximum(row_count, expected):
    splitter = create_unchecked_splitter(np.arange(row_count) % 2)
    assert (splitter.default_train_size, splitter.max_train_size) == (expected, row_count - 1)


@pytest.mark.parametrize("classify", [True, False])
def test_consecutive_realizations_hold_out_each_row_once(classify):
    splitter = create_unchecked_splitter(np.arange(400) % 3, classify)
    splits = [split_by_default(splitter, realization) for realization in range(8)]
    for train, test in splits:
        assert sorted([*train, *test]) == list(range(400))
    for cycle in splits[:4], splits[4:]:
        assert sorted(np.concatenate([test for _, test in cycle])) == list(range(400))
    assert len({test.tobytes() for _, test in splits}) == 8


def test_split_depends_only_on_its_arguments():
    first, second = (create_unchecked_splitter(np.arange(200) % 2) for _ in range(2))
    for realization in range(5):
        split_by_default(first, realization)
    np.testing.assert_equal(split_by_default(first, 5), split_by_default(second, 5))
    assert not np.array_equal(split_by_default(first, 5)[0], split_by_default(first, 5, seed=1)[0])


def test_prefixes_and_test_sets_are_stratified():
    y = np.repeat(range(4), [700, 240, 48, 12])
    splitter, frequencies = create_unchecked_splitter(y), np.bincount(y) / len(y)
    for realization in range(8):
        train, test = split_by_default(splitter, realization)
        assert set(y[train[:4]]) == {0, 1, 2, 3}
        counts = np.cumsum(np.eye(4)[y[train]], axis=0)
        assert np.abs(counts - np.outer(np.arange(1, 751), frequencies)).max() < 4
        assert np.abs(np.bincount(y[test]) - 250 * frequencies).max() < 2


@pytest.mark.parametrize("options", [{}, {"split": "blocks"}, {"groups": np.arange(200) // 5}])
def test_smallest_size_has_two_classes_if_one_has_a_single_row(options):
    y = np.arange(200) == 77
    splitter = create_unchecked_splitter(y, **options)
    groups = options.get("groups", np.arange(200))
    for realization in range(8):
        train, test = split_by_default(splitter, realization)
        assert 77 in train[:2]
        assert len(set(train)) == splitter.default_train_size
        assert not set(groups[train]) & set(groups[test])


def test_separate_test_set_allows_training_on_all_rows():
    splitter = create_unchecked_splitter(np.arange(150) % 2, test_row_count=50)
    assert splitter.max_train_size == splitter.default_train_size == 100
    train, test = splitter.split([10, 100], None, 0, 0)
    assert (sorted(train), list(test)) == (list(range(100)), list(range(100, 150)))
    assert len(set(splitter.split([100], 20, 0, 0)[1]) & set(test)) == 20
    assert set(splitter.fold_ids[test]) == set(range(FOLD_COUNT))


def test_size_beyond_the_rows_is_rejected():
    with pytest.raises(ParameterError, match=r"max\(sizes\)=100 must be at most 99"):
        create_unchecked_splitter(np.arange(100) % 2).split([50, 100], None, 0, 0)


@pytest.mark.parametrize("seed", range(20))
def test_groups_of_random_sizes_never_cross_a_split(seed):
    rng = np.random.default_rng(seed)
    group_sizes = rng.geometric(0.05, rng.integers(3, 60))
    groups = rng.permutation(np.repeat(range(len(group_sizes)), group_sizes))
    splitter = create_unchecked_splitter(rng.integers(3, size=len(groups)), groups=groups)
    for size in splitter.default_train_size, splitter.max_train_size:
        for realization in range(6):
            train, test = splitter.split([size], None, seed, realization)
            assert len(set(train)) == size
            assert len(test) == group_sizes[np.unique(groups[test])].sum() > 0
            assert not set(groups[train]) & set(groups[test])
    assert len(set(zip(groups, splitter.fold_ids, strict=True))) == len(group_sizes)


@pytest.mark.parametrize("group_count", [2, 3, 10, 15, 40])
def test_each_group_is_held_out_equally_often(group_count):
    groups = np.arange(600) % group_count
    splitter = create_unchecked_splitter(np.arange(600.0), classify=False, groups=groups)
    tests = [split_by_default(splitter, realization)[1] for realization in range(12)]
    assert np.ptp(np.bincount(np.concatenate(tests), minlength=600)) <= 1


def test_training_prefix_adds_whole_groups():
    groups = np.arange(400) % 40
    splitter = create_unchecked_splitter(np.arange(400.0), classify=False, groups=groups)
    train, _ = split_by_default(splitter, 0)
    assert np.ptp(groups[train].reshape(30, 10), axis=1).max() == 0


def test_training_prefix_balances_groups_that_have_one_class_each():
    groups = np.arange(1000) // 50
    train, _ = split_by_default(create_unchecked_splitter(groups % 2, groups=groups), 0)
    assert 7 <= np.sum(groups[train[:16]] % 2) <= 9
    assert len(set(groups[train[:16]])) == 2


def test_test_rows_come_from_many_large_groups():
    groups = np.arange(20_000) // 500
    splitter = create_unchecked_splitter(np.arange(20_000) % 2, groups=groups)
    _, test = splitter.split([1000], 200, 0, 0)
    assert len(test) == 200
    assert len(set(groups[test])) > 25


def test_blocks_are_contiguous_and_cover_the_rows():
    splitter = create_unchecked_splitter(np.arange(400) % 2, split="blocks")
    tests = [split_by_default(splitter, realization)[1] for realization in range(4)]
    assert sorted(np.concatenate(tests)) == list(range(400))
    for test in tests:
        assert len(np.setdiff1d((test + 1) % 400, test)) == 1


def test_blocks_of_a_file_sorted_by_class_are_stratified():
    y = np.repeat(range(3), 100)
    splitter = create_unchecked_splitter(y, split="blocks")
    for realization in range(4):
        _, test = split_by_default(splitter, realization)
        assert np.bincount(y[test]).tolist() == [25, 25, 25]
        assert np.count_nonzero(np.diff(test) > 1) <= 3


def test_folds_are_balanced():
    assert np.ptp(np.bincount(create_unchecked_splitter(np.arange(1000) % 2).fold_ids)) == 1


@pytest.mark.parametrize("options", [{}, {"split": "blocks"}, {"groups": np.arange(200) // 7}])
def test_splitter_survives_serialization(options, tmp_path):
    splitter = create_unchecked_splitter(np.arange(200) % 2, **options)
    np.savez(tmp_path / "splitter.npz", **splitter.to_arrays())
    with np.load(tmp_path / "splitter.npz") as archive:
        loaded = Splitter.from_arrays(archive)
    for restored in loaded, pickle.loads(pickle.dumps(splitter)):
        assert (restored.notes, restored.gap) == (splitter.notes, splitter.gap)
        np.testing.assert_equal(split_by_default(restored, 5), split_by_default(splitter, 5))
