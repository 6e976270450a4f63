"""The defaults that a data file determines, and the notes that a run prints about it."""

from isokernels.kernels.bandwidth import choose_bandwidth
from isokernels.model_selection.splitters import get_default_sizes
from isokernels.study.case import Case


def choose_file_bandwidth(case: Case) -> float:
    """Return the bandwidth that suits the rows of the case's file."""
    assert case.kernel
    assert case.dataset
    is_regularized = bool(case.C or case.ridge)
    return choose_bandwidth(case.kernel, case.dataset.rms_distance, is_regularized)


def choose_file_sizes(case: Case, max_size: int | None = None) -> tuple[int, ...]:
    """Return halvings of `max_size`, by default of the rows that testing leaves."""
    assert case.dataset
    *smaller_sizes, largest_size = get_default_sizes(max_size or case.dataset.default_train_size)
    return (*(p for p in smaller_sizes if p >= (case.data.components or 0)), largest_size)


def get_notes(case: Case) -> list[str]:
    """Return what was found in the case's file, and the bandwidth if it was chosen."""
    if not case.dataset:
        return []
    notes = list(case.dataset.notes)
    if case.kernel and case.kernel.bandwidth == choose_file_bandwidth(case):
        notes.append(
            f"The bandwidth is {case.kernel.bandwidth:g}, for rows that are about "
            f"{case.dataset.rms_distance:.3g} apart"
        )
    return notes
