import pytest
import yaml

from isokernels import Laplace
from isokernels.study.estimator_spec import (
    create_estimator,
    find_defining_modules,
    parse_estimator_spec,
)

PIPELINE = """
class: sklearn.pipeline.Pipeline
params:
  steps:
    - [scale, {class: sklearn.preprocessing.MinMaxScaler, params: {feature_range: [-1, 1]}}]
    - - svc
      - class: isokernels.HardMarginSVC
        params: {kernel: {name: laplace, bandwidth: 3}, tol: 1e-4}
"""


def test_nested_spec_builds_working_pipeline():
    spec = parse_estimator_spec(yaml.safe_load(PIPELINE))
    pipeline = create_estimator(spec).fit([[0.0], [4.0]], ["a", "b"])
    assert (pipeline[-1].kernel, pipeline[-1].tol) == (Laplace(3.0), 1e-4)
    assert pipeline.predict([[1.0], [3.0]]).tolist() == ["a", "b"]
    assert {"isokernels.HardMarginSVC", Laplace.__module__} < set(find_defining_modules(spec))


@pytest.mark.parametrize("name", ["pathlib.Path", "os.mkdir"])
def test_only_estimator_subclasses_are_constructed(name, tmp_path):
    with pytest.raises(ValueError, match="not a subclass of scikit-learn's BaseEstimator"):
        create_estimator({"class": name, "params": {"path": str(tmp_path / "created")}})
    assert not (tmp_path / "created").exists()


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"class": "sklearn.svm.SVX"}, "estimator.class 'sklearn.svm.SVX' cannot be imported"),
        ({"class": "sklearn.svm.SVC", "params": {"c": 1}}, "estimator.params: .*'c'"),
        ({"class": "sklearn.svm.SVC", "C": 1}, "unknown key 'C'"),
        ({"params": {}}, "expected a mapping"),
    ],
)
def test_invalid_spec_is_named(spec, message):
    with pytest.raises(ValueError, match=message):
        create_estimator(parse_estimator_spec(spec))
