# Measure the exponents of MNIST and Fashion-MNIST. Save the images in examples/data/, as
# docs/own-data.md describes, and run: uv run isokernels examples/mnist.yaml
#
# MNIST is by Y. LeCun, C. Cortes and C. J. C. Burges. Fashion-MNIST is by H. Xiao, K. Rasul and
# R. Vollgraf, of Zalando Research.
presets:
  # One job has all 3 realizations of a case, so they share a single fit on all 60,000 images.
  laptop: {batch: 3, batch_seconds: 100000}

experiments:
  mnist: &both_tasks
    task: classification
    data: {model: file, path: data/mnist.npz}
    sizes: [234, 469, 938, 1875, 3750, 7500, 15000, 30000, 60000]
    realizations: 3
    sweep:
      - {task: [classification, regression], data.positive: [[0, 2, 4, 6, 8]]}
      - {task: classification}
      - {task: regression, data.categorical: true}
    look:
      stamp: false
      names:
        "task=classification, positive=0 2 4 6 8, categorical=False": parity, classifier
        "task=regression, positive=0 2 4 6 8, categorical=False": parity, regression
        "task=classification, positive=, categorical=False": ten classes, classifier
        "task=regression, positive=, categorical=True": ten classes, regression
  fashion_mnist:
    <<: *both_tasks
    data:
      model: file
      path: data/train-images-idx3-ubyte.gz
      test: data/t10k-images-idx3-ubyte.gz
