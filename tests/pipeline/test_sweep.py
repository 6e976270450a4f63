import pytest
from workflow_helpers import STRIPES, create_experiment, list_jobs

NETWORK = "sklearn.neural_network.MLPClassifier"


def test_grid_is_product_and_list_of_grids_is_union():
    sweep = [{"data.dimension": [2, 3], "kernel.bandwidth": [1, 10]}, {"data.dimension": 5}]
    assert list(create_experiment(STRIPES | {"sweep": sweep}).cases) == [
        *(f"dimension={d}, kernel.bandwidth={sigma}" for d in (2, 3) for sigma in (1, 10)),
        "dimension=5, kernel.bandwidth=100",
    ]


@pytest.mark.parametrize(
    "sweep", [{"estimator": [None, NETWORK]}, [{}, {"estimator.class": NETWORK}]]
)
def test_swept_estimator_replaces_kernel_and_shares_its_points(sweep):
    entry = STRIPES | {"sweep": sweep, "tol": 1e-4}
    assert list(create_experiment(entry).cases) == ["kernel=laplace", f"estimator={NETWORK}"]
    assert [job.stage for job in list_jobs({"x": entry})].count("generate") == 1


def test_estimator_parameters_can_be_swept():
    sweep = {"estimator.params.hidden_layer_sizes": [[8], [8, 8]], "estimator.params.alpha": "1e-3"}
    entry = STRIPES | {"kernel": None, "estimator": {"class": NETWORK}, "sweep": sweep}
    assert list(create_experiment(entry).cases) == [
        f"estimator.params.hidden_layer_sizes={sizes}, estimator.params.alpha=0.001"
        for sizes in ("8", "8 8")
    ]
