# For plot, and for every rule of a config with plugins. The pins are those of uv.lock.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - joblib=1.6.0
  - llvmlite=0.50.0
  - matplotlib-base=3.11.2
  - numba=0.68.0
  - numpy=2.4.6
  - pandas=3.0.6
  - psutil=7.2.2
  - pydantic=2.14.1
  - scikit-learn=1.9.1
  - scipy=1.17.1
  - seaborn-base=0.13.2
  - threadpoolctl=3.7.0
  - tqdm=4.70.1
