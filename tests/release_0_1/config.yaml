# The paper's claims, as experiments. Each one gives figures/NAME.pdf and tables in results/NAME/.
# The numerical settings are this project's own. docs/configuration.md lists every key.

seed: 2021
preset: laptop

presets:
  laptop: {}  # the sizes and realizations written below
  quick: {max_size: 2048, max_realizations: 4, batch: 4}
  cluster: {size_factor: 8, realization_factor: 4, batch: 16, batch_seconds: 900, memory_gb: 128}

experiments:
  # ---- Section 2: regression ------------------------------------------------------------------
  regression_invariance:
    section: &regression "Section 2: regression"
    caption: >-
      Error of a Laplace Student on a rough and a smooth Teacher that vary along d_parallel of
      d = 4 directions. The curves are parallel: invariance does not change beta.
    figure: regression_invariance
    task: regression
    data: {model: field, dimension: 4, density: hypersphere}
    kernel: &student {name: laplace, bandwidth: 2}
    teacher: &teacher {name: matern, bandwidth: 2}
    sweep: {teacher.nu: [0.5, 1.5], d_parallel: [1, 2, 3, 4]}
    compare: true
    sizes: &regression_sizes {min: 128, max: 8192}
    realizations: 4

  regression_exponents:
    section: *regression
    caption: >-
      Measured beta against the Teacher's smoothness, with the law, its plateau where the
      Student is the limit, and the worst-case exponent.
    figure: regression_exponents
    task: regression
    data: {model: field, density: hypersphere}
    kernel: *student
    teacher: *teacher
    d_parallel: 1
    sweep: {data.dimension: [1, 2, 3, 4], teacher.nu: [0.5, 1, 1.5, 2, 3, 4, 6]}
    sizes: *regression_sizes
    realizations: 4

  # ---- Section 3: the stripe model ------------------------------------------------------------
  models:
    section: &stripe "Section 3: the stripe model"
    caption: >-
      One interface, two, and the sphere at d = 2. Support vectors, sized by alpha, lie in a band
      of width Delta and are r_c apart.
    figure: models
    task: classification
    kernel: &wide {name: laplace, bandwidth: 100}  # sigma >> gamma = 1
    sweep:
      data:
        - {model: stripe, dimension: 2}
        - {model: stripe, dimension: 2, interfaces: &balanced [-0.3, 1.18549]}
        - {model: sphere, dimension: 2}
    sizes: [2048]
    realizations: 2
    observables: []
    scales: false

  single_interface:
    section: *stripe
    caption: The four observables of one interface against p, with the slopes of Eq. 33 and 34.
    task: classification
    data: &gaussian {model: stripe, density: gaussian}
    kernel: *wide
    sweep: &four_dimensions
      - &d2 {data.dimension: 2, sizes.max: 1048576}
      - &d3 {data.dimension: 3, sizes.max: 262144}
      - &d5 {data.dimension: 5, sizes.max: 131072}
      - &d10 {data.dimension: 10, sizes.max: 65536}
    sizes: {min: 256}
    realizations: 16

  scaling_relations:
    section: *stripe
    caption: The products of Eq. 21, 24, 32 and 36, which the paper predicts to be constant in p.
    task: classification
    data: *gaussian
    kernel: *wide
    sweep: *four_dimensions
    sizes: {min: 256}
    realizations: 16
    observables: [product_eq21, product_eq24, product_eq32, product_eq36]

  dimension:
    section: *stripe
    caption: >-
      Beta against the dimension, with Eq. 34, its limit 1/3, the bound 1/4 and the curse 1/d;
      and the error over the fraction of support vectors (footnote 7).
    figure: dimension
    task: classification
    data: *gaussian
    kernel: *wide
    sweep:
      - *d2
      - *d3
      - *d5
      - *d10
      - {data.dimension: [7, 14, 20], sizes.max: 32768}
    compare: true
    sizes: {min: 256}
    realizations: 16
    observables: [test_error, error_per_sv_fraction]

  kernel_smoothness:
    section: *stripe
    caption: >-
      The four exponents against the cusp exponent xi for three families of kernels, and
      differences of beta paired by realization. Only xi matters.
    figure: kernel_smoothness
    task: classification
    data: {model: stripe, dimension: 3}
    sweep:
      - {kernel.name: power, kernel.exponent: &xi [0.5, 1, 1.5]}
      - {kernel.name: matern, kernel.nu: [0.25, 0.5, 0.75]}
      - {kernel.name: gamma_exponential, kernel.exponent: *xi}
    compare: true
    kernel: {bandwidth: 100}
    sizes: {min: 256, max: 32768}
    realizations: 16
    observables: [test_error, band_width, mean_alpha, sv_spacing]

  densities:
    section: *stripe
    caption: The uniform box of the derivation beside Gaussian data.
    task: classification
    data: {model: stripe}
    kernel: *wide
    sweep:
      - {<<: *d3, data.density: gaussian}
      - {data.dimension: 3, data.density: uniform, sizes.max: 131072}
      - {<<: *d5, data.density: gaussian}
      - {data.dimension: 5, data.density: uniform, sizes.max: 65536}
    compare: true
    sizes: {min: 256}
    realizations: 16

  structure_factor:
    section: *stripe
    caption: The charge structure factor of Eq. 30, over the sum of alpha squared, against k r_c.
    figure: structure_factor
    task: classification
    data: *gaussian
    kernel: *wide
    sweep: {data.dimension: [2, 3]}
    sizes: &three_sizes [2048, 8192, 32768]
    realizations: 8
    observables: [structure_factor_plateau, structure_factor_dip]

  minimal_disturbance:
    section: *stripe
    caption: >-
      The change of alpha when one point is added inside the margin, against the distance from
      that point in units of r_c (Eq. 35).
    figure: minimal_disturbance
    task: classification
    data: *gaussian
    kernel: *wide
    sweep: {data.dimension: [2, 3]}
    sizes: *three_sizes
    realizations: 8
    observables: [disturbance_radius, disturbance_within_3rc]

  bandwidth:
    section: *stripe
    caption: >-
      The error from vanishing to diverging bandwidth, the prefactor of Eq. 38, the convergence
      to the power kernel (Eq. 19), and mean alpha against sigma (Eq. 33).
    figure: bandwidth
    task: classification
    data: {model: stripe, dimension: 3, density: uniform}
    kernel: {name: laplace}
    sweep:
      - {kernel.bandwidth: [0.002, 0.008, 0.03], sizes.max: 2048}  # every point is a support vector
      - {kernel.bandwidth: [0.125, 0.177, 0.25, 0.354], sizes.max: 131072}
      - kernel.bandwidth: [1, 10, 100, 1000, 10000]
        sizes.max: 8192
        observables: [[test_error, weighted_band_width, mean_alpha, power_kernel_gap]]
    against: bandwidth
    sizes: {min: 256}
    realizations: 8
    observables: [test_error, weighted_band_width]

  small_bandwidth:
    section: *stripe
    caption: >-
      A vanishing bandwidth, with and without the bias at prediction, beside the
      nearest-neighbour rule and the slope -1/d (Fig. 14).
    figure: small_bandwidth
    task: classification
    data: {model: stripe, density: uniform}
    kernel: {name: laplace, bandwidth: 1.0e-4}
    sweep: {data.dimension: [2, 3, 5]}
    sizes: {min: 256, max: 4096}
    realizations: 8
    observables: [test_error, test_error_no_bias, nearest_neighbor_error]

  double_interface:
    section: *stripe
    caption: The four observables of two interfaces against p, with the slopes of Eq. 39.
    task: classification
    data: {model: stripe, density: gaussian, interfaces: *balanced}
    kernel: *wide
    sweep:
      - {data.dimension: 2, sizes.max: 262144, realizations: 16}
      - {data.dimension: 3, sizes.max: 65536, realizations: 16}
      - {data.dimension: 5, sizes.max: 32768}
      - {data.dimension: 10, sizes.max: 16384}
    sizes: {min: 256}
    realizations: 8

  interface_width:
    section: *stripe
    caption: >-
      The prefactor of Eq. 39 against the distance w between n interfaces, with d = 2 as a null
      control, and the regimes of Eq. 40 and 41.
    figure: interface_width
    task: classification
    data: {model: stripe, density: uniform}
    kernel: *wide
    sweep:
      - {data.dimension: 2, data.interfaces: &two [[-0.025, 0.025], [-0.05, 0.05], [-0.1, 0.1]], realizations: 8}
      - {data.dimension: 3, data.interfaces: *two}
      - {data.dimension: 3, data.interfaces: [[-0.05, 0, 0.05], [-0.1, 0, 0.1], [-0.2, 0, 0.2]]}
    against: width
    sizes: {min: 256, max: 131072}
    realizations: 4
    observables: [test_error, band_width, mean_alpha, sv_spacing]

  # ---- Section 4: the sphere ------------------------------------------------------------------
  sphere:
    section: "Section 4: the spherical model"
    caption: The four observables of a spherical interface against p, with the slopes of Eq. 33.
    task: classification
    data: {model: sphere, density: gaussian}
    kernel: *wide
    sweep:
      - {data.dimension: 2, sizes.max: 131072, realizations: 16}
      - {data.dimension: 3, sizes.max: 65536, realizations: 16}
      - {data.dimension: [5, 10], sizes.max: 32768}
    sizes: {min: 256}
    realizations: 8

  # ---- Section 5: compression -----------------------------------------------------------------
  compression:
    section: "Section 5: compression"
    caption: >-
      The error when the invariant directions are divided by lambda: against p, rescaled by the
      predicted factor, and against lambda. Open symbols are past mild compression.
    figure: compression
    task: classification
    data: *gaussian
    kernel: *wide
    sweep: {data.dimension: [2, 5], data.compression: [1, 4, 16, 64, 512, 4096, 32768]}
    against: compression
    sizes: {min: 256, max: 32768}
    realizations: 16
    observables: [test_error, weighted_band_width]

  # ---- Larger runs, made only when their figure is asked for ----------------------------------
  asymptotics:
    section: *stripe
    caption: Local slopes of one interface up to eight million points, with the slopes of Eq. 33.
    optional: true
    figure: local_slopes
    task: classification
    data: *gaussian
    kernel: *wide
    sweep:
      - {data.dimension: 2, sizes.max: 8388608}
      - {data.dimension: 3, sizes.max: 4194304}
      - {data.dimension: 5, sizes.max: 1048576}
    sizes: {min: 1024}
    realizations: 8
    test_points: 16384
    observables: [test_error, band_width, mean_alpha, sv_spacing]

  narrow_stripes:
    section: *stripe
    caption: The prefactor of Eq. 39 for narrower stripes and more points than interface_width has.
    optional: true
    figure: interface_width
    task: classification
    data: {model: stripe, dimension: 3, density: uniform}
    kernel: *wide
    sweep: {data.interfaces: [[-0.0125, 0.0125], [-0.025, 0.025], [-0.05, 0.05]]}
    against: width
    sizes: {min: 2048, max: 524288}
    realizations: 3
    test_points: 16384
    observables: [test_error, band_width, mean_alpha, sv_spacing]

  narrow_kernel:
    section: *stripe
    caption: The prefactor of Eq. 38 for narrower kernels and more points than bandwidth has.
    optional: true
    figure: bandwidth
    task: classification
    data: {model: stripe, dimension: 3, density: uniform}
    kernel: {name: laplace}
    sweep: {kernel.bandwidth: [0.07, 0.1, 0.14]}
    against: bandwidth
    sizes: {min: 2048, max: 262144}
    realizations: 3
    test_points: 16384
    observables: [test_error, weighted_band_width]
