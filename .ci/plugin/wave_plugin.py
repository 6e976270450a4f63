"""A kernel, a data model with its own density and law, an observable and a figure."""

import numpy as np

from isokernels import ClassifierTrial, Kernel, LabelledCloud, Law, figure_kind, observable


class Cauchy(Kernel):
    theta = 1.0

    def decay(self, s):
        return np.log1p(np.sqrt(s))


class Wave(LabelledCloud):
    amplitude: float = 0.5

    def coordinate(self, X):
        return X[:, 0] - self.amplitude * np.sin(X[:, 1])

    def sample(self, count, rng):
        X = rng.laplace(size=(count, self.dimension))
        return X, self.labels(X)

    def get_law(self, kernel):
        return Law("a placeholder for the checks", test_error=-0.5)


@observable("median dual variable", r"\tilde\alpha")
def median_alpha(trial: ClassifierTrial) -> float:
    return np.median(trial.alpha)


@figure_kind(name="medians")
def plot_medians(results):
    from matplotlib import pyplot

    figure, ax = pyplot.subplots()
    ax.plot(results.get_curve("base", "median_alpha")["mean"])
    ax.set_title("Drawn by a plugin")
    return figure
