"""Learning curves of isotropic kernels on simple invariants.

Equation numbers throughout the package refer to Paccolat, Spigler and Wyart,
Mach. Learn.: Sci. Technol. 2, 025020 (2021).
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.2.0"

# Names are imported on first use, so that a job which needs no scikit-learn does not import it.
_EXPORTS = {
    "learning_curve": "model_selection.curve",
    "LearningCurve": "model_selection.curve_result",
    "load_learning_curve": "model_selection.curve_result",
    "fit_learning_curve": "analysis.fitting",
    "ErrorCurve": "analysis.error_curve",
    "Estimate": "analysis.estimate",
    "HardMarginSVC": "classification.svc",
    "RidgelessRegressor": "regression.regressor",
    "teacher_averaged_error": "regression.teacher",
    "PrecisionError": "limits",
    "Kernel": "kernels",
    "Laplace": "kernels",
    "Matern": "kernels",
    "GammaExponential": "kernels",
    "Gaussian": "kernels",
    "Power": "kernels",
    "LabelledCloud": "data.clouds",
    "Stripe": "data.models",
    "Sphere": "data.models",
    "Rough": "data.rough",
    "Law": "theory",
    "measure": "study.fitted_model",
    "observable": "study.observables",
    "Trial": "study.trials",
    "ClassifierTrial": "study.trials",
    "InterfaceTrial": "study.trials",
    "BandTrial": "study.trials",
    "figure_kind": "figures.kinds",
    "Results": "figures.results",
}

__all__ = list(_EXPORTS)

if TYPE_CHECKING:
    from isokernels.analysis.error_curve import ErrorCurve as ErrorCurve
    from isokernels.analysis.estimate import Estimate as Estimate
    from isokernels.analysis.fitting import fit_learning_curve as fit_learning_curve
    from isokernels.classification.svc import HardMarginSVC as HardMarginSVC
    from isokernels.data.clouds import LabelledCloud as LabelledCloud
    from isokernels.data.models import Sphere as Sphere
    from isokernels.data.models import Stripe as Stripe
    from isokernels.data.rough import Rough as Rough
    from isokernels.figures.kinds import figure_kind as figure_kind
    from isokernels.figures.results import Results as Results
    from isokernels.kernels import GammaExponential as GammaExponential
    from isokernels.kernels import Gaussian as Gaussian
    from isokernels.kernels import Kernel as Kernel
    from isokernels.kernels import Laplace as Laplace
    from isokernels.kernels import Matern as Matern
    from isokernels.kernels import Power as Power
    from isokernels.limits import PrecisionError as PrecisionError
    from isokernels.model_selection.curve import learning_curve as learning_curve
    from isokernels.model_selection.curve_result import LearningCurve as LearningCurve
    from isokernels.model_selection.curve_result import load_learning_curve as load_learning_curve
    from isokernels.regression.regressor import RidgelessRegressor as RidgelessRegressor
    from isokernels.regression.teacher import teacher_averaged_error as teacher_averaged_error
    from isokernels.study.fitted_model import measure as measure
    from isokernels.study.observables import observable as observable
    from isokernels.study.trials import BandTrial as BandTrial
    from isokernels.study.trials import ClassifierTrial as ClassifierTrial
    from isokernels.study.trials import InterfaceTrial as InterfaceTrial
    from isokernels.study.trials import Trial as Trial
    from isokernels.theory import Law as Law
else:

    def __getattr__(name: str) -> Any:
        if name not in _EXPORTS:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_EXPORTS[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
