# For generate, aggregate, fit and the small targets. The pins are those of uv.lock.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - joblib=1.6.0
  - llvmlite=0.50.0
  - numba=0.68.0
  - numpy=2.4.6
  - pandas=3.0.6
  - psutil=7.2.2
  - pydantic=2.14.1
  - scikit-learn=1.9.1
  - scipy=1.17.1
  - threadpoolctl=3.7.0
