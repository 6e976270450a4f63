"""Choosing the observables of a curve, and computing them from its fits."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from isokernels.data.clouds import LabelledCloud
from isokernels.model_selection.fits import Fit
from isokernels.model_selection.loop import Measurement
from isokernels.model_selection.metrics import create_metric
from isokernels.model_selection.samples import Sample
from isokernels.model_selection.teacher_source import TeacherSample
from isokernels.parameters import format_unknown_name
from isokernels.study.case import Case
from isokernels.study.estimator_spec import resolve_estimator_class
from isokernels.study.observable_registry import Observable
from isokernels.study.observables import OBSERVABLES
from isokernels.study.trials import Setup, Trial


def has_support_vectors(estimator_class: type) -> bool:
    """Return whether the class is a support-vector classifier."""
    from sklearn.svm import SVC, NuSVC

    from isokernels.classification.svc import HardMarginSVC

    return issubclass(estimator_class, SVC | NuSVC | HardMarginSVC)


def create_setup(case: Case) -> Setup:
    """Describe the trials that `case` will have."""
    class_count = 2 if case.is_classification or isinstance(case.data, LabelledCloud) else 0
    class_count = case.dataset.class_count if case.dataset else class_count
    is_svc = not case.estimator or has_support_vectors(
        resolve_estimator_class(case.estimator["class"])
    )
    return Setup(
        data=None if case.dataset else case.data,
        kernel=case.kernel,
        is_classification=case.is_classification,
        has_classes=class_count > 0,
        has_support_vectors=is_svc and case.is_classification and class_count == 2,
        is_hard_margin=case.is_hard_margin,
        scoring=case.scoring,
        is_linear_student=case.is_linear_student,
    )


def get_observables(setup: Setup, names: Iterable[str]) -> list[Observable]:
    """Look up `names`, raising a `ValueError` for any that `setup` cannot supply."""
    observables = []
    for name in dict.fromkeys(names):
        if name not in OBSERVABLES or not OBSERVABLES[name].is_available(setup):
            available = [key for key, other in OBSERVABLES.items() if other.is_available(setup)]
            if name not in OBSERVABLES:
                raise ValueError(format_unknown_name("observable", name, available))
            raise ValueError(
                f"this data and estimator cannot supply the observable {name!r}. "
                f"Valid: {', '.join(available)}"
            )
        observables.append(OBSERVABLES[name])
    return observables


def select_observables(setup: Setup, names: Iterable[str]) -> list[Observable]:
    """Return what the evaluate rule measures: every cheap observable, then the other `names`."""
    default_names = [
        o.name for o in OBSERVABLES.values() if o.effort != "extra" and o.is_available(setup)
    ]
    return get_observables(setup, [*default_names, *names])


@dataclass(frozen=True)
class ObservableMeasurer:
    """The `measure` step of the evaluation loop."""

    setup: Setup
    observables: list[Observable]

    def __call__(
        self, realization: int, sample: Sample, fits: Iterator[Fit]
    ) -> Iterator[Measurement]:
        profiles = dict.fromkeys(o.profile for o in self.observables if o.profile)
        for trial in self._create_trials(sample, fits):
            for observable in self.observables:
                value = float(observable.measure(trial))
                yield Measurement(realization, trial.p, observable.name, value)
            for profile in profiles:
                for coordinate, value in trial.compute_once(profile.compute).items():
                    yield Measurement(realization, trial.p, profile.name, value, coordinate)

    def _create_trials(self, sample: Sample, fits: Iterator[Fit]) -> Iterator[Trial]:
        metric = create_metric(self.setup.scoring, self.setup.is_classification)
        if not self.setup.is_linear_student:
            yield from (self.setup.trial_class(sample, fit, metric) for fit in fits)
            return
        assert isinstance(sample, TeacherSample)
        all_fits = list(fits)
        for fit, error in zip(all_fits, sample.compute_student_errors(all_fits), strict=True):
            trial = Trial(sample, fit, metric)
            trial.test_error, trial.baseline_error = error, 1.0  # the field has unit variance
            yield trial
