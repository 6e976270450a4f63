# Classify handwritten digits as even or odd. Run it with: uv run isokernels examples/digits.yaml
#
# digits.csv is scikit-learn's `load_digits`, saved as a table: the test set of "Optical
# Recognition of Handwritten Digits" by E. Alpaydin and C. Kaynak, from the UCI Machine Learning
# Repository (https://archive.ics.uci.edu/ml/datasets/Optical+Recognition+of+Handwritten+Digits).
experiments:
  digits:
    task: classification
    data: {model: file, path: digits.csv, label: digit, positive: [0, 2, 4, 6, 8]}
    sizes: {min: 80, max: 1280}  # leaves 517 of the 1,797 rows for testing
    realizations: 32
