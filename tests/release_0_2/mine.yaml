experiments:
  stripes:
    task: classification
    data: {model: stripe, dimension: 2}
    kernel: {name: laplace, bandwidth: 100}
    sweep: {data.dimension: [2, 3]}
    sizes: {min: 128, max: 512}
    realizations: 3
    compare: true
  teachers:
    task: regression
    data: {model: field, dimension: 2}
    kernel: {name: laplace, bandwidth: 2}
    teacher: {name: matern, nu: 0.5, bandwidth: 2}
    sizes: {min: 64, max: 256}
    realizations: 3
  table:
    task: classification
    data: {model: file, path: table.csv, label: species}
    sizes: [20, 40, 80]
    realizations: 3
