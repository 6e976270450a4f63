plugins: [wave_plugin.py]
experiments:
  wave:
    task: classification
    data: {model: wave, dimension: 2}
    kernel: {name: cauchy, bandwidth: 100}
    sizes: [128, 256, 512, 1024]
    realizations: 4
    observables: [test_error, median_alpha]
    figure: medians
