experiments:
  stripes:
    task: classification
    data: {model: stripe, dimension: 2}
    kernel: {name: laplace, bandwidth: 100}
    sweep: {data.compression: [1, 2, 4]}
    against: compression
    sizes: [256, 512, 1024]
    realizations: 3
    observables: [test_error]
  teachers:
    task: regression
    data: {model: field, dimension: 2}
    kernel: {name: laplace, bandwidth: 2}
    teacher: {name: matern, nu: 0.5, bandwidth: 2}
    sweep: {d_parallel: [1, 2]}
    compare: true
    sizes: [64, 128, 256]
    realizations: 3
