# The experiments that test the paper. Each writes figures/NAME.pdf and tables in results/NAME/.
# docs/configuration.md lists every key, and docs/claims.md defines the symbols. Section and
# equation numbers are the paper's, and the numerical settings are this project's own.
# Cases with a high variance and a low cost have the most realizations.

seed: 2021
preset: laptop

presets:
  laptop: {}  # uses the sizes and realizations below unchanged
  quick: {max_size: 2048, max_realizations: 4, max_test_points: 4096, batch: 4}
  cluster: {size_factor: 8, realization_factor: 4, batch: 16, batch_seconds: 900, memory_gb: 128}

experiments:
  # ---- Section 2: regression ------------------------------------------------------------------
  regression_invariance:
    section: &regression "Section 2: regression"
    claim: Regression gains nothing from directions along which the target is constant.
    caption: >-
      Error of a Laplace Student on a rough and a smooth Teacher that vary along d_parallel of
      d = 4 directions, with the slope that an escape from the curse would give.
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
    claim: The exponent of regression is min(alpha_T - d, 2 alpha_S) / d.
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
    claim: Support vectors lie in a thin band about the interface.
    caption: >-
      One interface, two, and the sphere at d = 2. Support vectors, sized by alpha, lie in a band
      of width Delta and are r_c apart.
    figure: models
    task: classification
    kernel: &wide {name: laplace, bandwidth: 100}  # far above the scale of the data, which is 1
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
    claim: On one flat interface, beta = (d - 1 + xi) / (3d - 3 + xi), and the band follows Eq. 33.
    caption: >-
      The error and the band of one interface against p, with the slopes of Eq. 33 and 34. Below,
      the error's slope between neighbouring sizes, with its 95% interval.
    headline: true
    task: classification
    data: &gaussian {model: stripe, density: gaussian}
    kernel: *wide
    sweep: &four_dimensions
      - &d2 {data.dimension: 2, sizes.max: 1048576, realizations: 88}
      - &d3 {data.dimension: 3, sizes.max: 262144, realizations: 40}
      - &d5 {data.dimension: 5, sizes.max: 131072, realizations: 32}
      - &d10 {data.dimension: 10, sizes.max: 65536, realizations: 44}
    sizes: {min: 256}
    taper: 1
    test_points: 32768
    observables: [test_error, error_without_tilt, band_width, support_vectors, mean_alpha, sv_spacing]

  scaling_relations:
    section: *stripe
    claim: The four scaling relations behind the law hold one by one (Eq. 21, 24, 32, 36).
    caption: The products that the paper predicts to be constant in p, in units of gamma and sigma.
    figure: constants
    task: classification
    data: *gaussian
    kernel: *wide
    sweep: *four_dimensions
    sizes: {min: 256}
    taper: 1
    test_points: 1024  # none of these observables uses the test error
    observables: [product_eq21, product_eq24, product_eq32, product_eq36]

  dimension:
    section: *stripe
    claim: Beta falls to 1/3 as d grows, and escapes the curse 1/d.
    caption: >-
      Four measures of beta against the dimension, beside Eq. 34, a constant and 1/d; and the error
      over the share of support vectors (footnote 7).
    figure: dimension
    task: classification
    data: *gaussian
    kernel: *wide
    sweep:
      - *d2
      - *d3
      - *d5
      - *d10
      - {data.dimension: 7, sizes.max: 32768, realizations: 20}
      - {data.dimension: [14, 20], sizes.max: 32768, realizations: 12}
    compare: true
    sizes: {min: 256}
    taper: 1
    test_points: 32768
    observables: [test_error, error_without_tilt, band_width, support_vectors, error_per_sv_fraction]

  high_dimension:
    section: *stripe
    claim: The limits of large d and of large p do not commute.
    caption: >-
      The error against p / d in high dimensions, and its local exponent against p / d and against
      p over d squared, between the perceptron's 1 and the limit of Eq. 34.
    figure: high_dimension
    task: classification
    data: *gaussian
    kernel: {name: laplace, bandwidth: 1000}  # far above the distance of 25 between points at d = 320
    sweep:
      - {data.dimension: 20, sizes.min: 40, sizes.max: 20480, realizations: 16}
      - {data.dimension: 80, sizes.min: 160, sizes.max: 40960, realizations: 3}
      - {data.dimension: 320, sizes.min: 640, sizes.max: 10240, realizations: 4}
    taper: 1
    test_points: 8192
    observables: [test_error, error_per_sv_fraction]

  kernel_smoothness:
    section: *stripe
    claim: The kernel matters only through its cusp exponent xi.
    caption: >-
      The four slopes against xi for three families of kernels, far wider than the data and about as
      wide, and differences of the error's slope paired by realization.
    figure: kernel_smoothness
    task: classification
    data: {model: stripe, dimension: 3}
    sweep:
      - {kernel.name: power, kernel.exponent: 0.5, realizations: 20}
      - {kernel.name: power, kernel.exponent: 1, realizations: 40}
      - {kernel.name: power, kernel.exponent: 1.5, realizations: 64}
      - {kernel.name: matern, kernel.nu: 0.25, kernel.bandwidth: [100, 3], realizations: 20}
      - {kernel.name: matern, kernel.nu: 0.5, kernel.bandwidth: [100, 3], realizations: 40}
      - {kernel.name: matern, kernel.nu: 0.75, kernel.bandwidth: [100, 3], realizations: 64}
      - {kernel.name: gamma_exponential, kernel.exponent: 0.5, kernel.bandwidth: [100, 3], realizations: 20}
      - {kernel.name: gamma_exponential, kernel.exponent: 1, kernel.bandwidth: [100, 3], realizations: 40}
      - {kernel.name: gamma_exponential, kernel.exponent: 1.5, kernel.bandwidth: [100, 3], realizations: 64}
    compare: true
    kernel: {bandwidth: 100}
    sizes: {min: 256, max: 32768}
    taper: 1
    test_points: 8192
    observables: [test_error, band_width, mean_alpha, sv_spacing]

  rough_kernel:
    section: *stripe
    claim: "Ours: Eq. 34 needs d + xi >= 3, and a rougher kernel has beta = 1/d."
    caption: >-
      Slopes against xi at d = 2, through d + xi = 3. The product of Eq. 24 is constant above that,
      has a logarithm at it, and a power below.
    figure: rough_kernel
    task: classification
    data: {model: stripe, dimension: 2, density: uniform}
    kernel: {name: power}
    sweep: {kernel.exponent: [0.25, 0.5, 0.75, 1, 1.25, 1.5]}
    sizes: {min: 256, max: 65536}
    realizations: 64
    taper: 1
    test_points: 8192
    observables: [test_error, mean_alpha, sv_spacing, product_eq24]

  densities:
    section: *stripe
    claim: The density of the points does not change the exponents.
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
    realizations: 24
    taper: 1
    test_points: 32768
    observables: [test_error, error_without_tilt, band_width, support_vectors, mean_alpha, sv_spacing]

  structure_factor:
    section: *stripe
    claim: The charges are uncorrelated on scales below r_c (Eq. 30).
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
    claim: One more point moves only the support vectors within about r_c of it (Eq. 35).
    caption: >-
      The change of alpha when one point is added inside the margin, against the distance from
      that point in units of r_c.
    figure: minimal_disturbance
    task: classification
    data: *gaussian
    kernel: *wide
    sweep:
      - {data.dimension: 2, realizations: 96}
      - {data.dimension: 3, realizations: 40}
    sizes: *three_sizes
    taper: 1
    observables: [disturbance_radius, disturbance_within_3rc]

  bandwidth:
    section: *stripe
    claim: A kernel narrower than the data changes the prefactor (Eq. 38), and a wide one does not.
    caption: >-
      The error from vanishing to diverging bandwidth, its prefactor beside Eq. 38 and beside the
      same argument on the actual box, mean alpha (Eq. 33), and the way to the power kernel (Eq. 19).
    figure: bandwidth
    task: classification
    data: &box {model: stripe, dimension: 3, density: uniform}
    kernel: {name: laplace}
    sweep:
      - {kernel.bandwidth: [0.002, 0.008, 0.03], sizes.max: 2048}  # every point is a support vector
      - {kernel.bandwidth: [0.125, 0.15, 0.177, 0.25, 0.354], sizes.max: 131072}
      - {kernel.bandwidth: [1, 10, 1000, 10000], sizes.max: 32768, observables: &of_wide [[test_error, weighted_band_width, mean_alpha, power_kernel_gap]]}
      - {kernel.bandwidth: 100, sizes.max: 131072, observables: *of_wide}
    against: bandwidth
    sizes: {min: 256}
    realizations: 14
    taper: 1
    test_points: 16384
    observables: [test_error, weighted_band_width]

  small_bandwidth:
    section: *stripe
    claim: A vanishing bandwidth gives the nearest-neighbour rule, and beta = 1/d (Fig. 14).
    caption: >-
      A bandwidth below the spacing of the points, with and without the bias at prediction, beside
      the nearest-neighbour rule. Above, a fixed bandwidth; below, one that follows the spacing.
    figure: small_bandwidth
    task: classification
    data: {model: stripe, density: uniform}
    kernel: {name: laplace, bandwidth: 1.0e-4}
    sweep:
      - {data.dimension: [2, 3, 5]}
      - {data.dimension: 3, bandwidth_unit: spacing, kernel.bandwidth: [0.1, 0.2, 0.3]}
    sizes: {min: 256, max: 4096}
    realizations: 16
    taper: 1
    observables: [test_error, test_error_no_bias, nearest_neighbor_error]

  double_interface:
    section: *stripe
    claim: Two interfaces have the exponents of one (Eq. 39).
    caption: The error and the band of two interfaces against p, with the slopes of Eq. 39.
    task: classification
    data: {model: stripe, density: gaussian, interfaces: *balanced}
    kernel: *wide
    sweep:
      - {data.dimension: 2, sizes.max: 262144, realizations: 32}
      - {data.dimension: 3, sizes.max: 131072, realizations: 10}
      - {data.dimension: 5, sizes.max: 65536}
      - {data.dimension: 10, sizes.max: 16384}
    sizes: {min: 256}
    realizations: 8
    taper: 1
    test_points: 16384

  interface_width:
    section: *stripe
    claim: Closer interfaces raise the prefactor by a power of their distance w (Eq. 39 to 41).
    caption: >-
      Prefactors against the distance w between n interfaces, beside Eq. 39 and beside the same
      argument on the actual box. At d = 2 the law predicts no dependence, which makes a control.
    figure: interface_width
    task: classification
    data: {model: stripe, density: uniform}
    kernel: *wide
    sweep:
      - {data.dimension: 2, data.interfaces: &two [[-0.025, 0.025], [-0.05, 0.05], [-0.1, 0.1]], realizations: 56}
      - {data.dimension: 3, data.interfaces: *two}
      - {data.dimension: 3, data.interfaces: [[-0.05, 0, 0.05], [-0.1, 0, 0.1], [-0.2, 0, 0.2]]}
    against: width
    sizes: {min: 256, max: 131072}
    realizations: 9
    taper: 1
    test_points: 16384
    observables: &of_stripes [test_error, band_width, mean_alpha, sv_spacing, in_plane_spacing]

  # ---- Section 4: curved and rough interfaces -------------------------------------------------
  sphere:
    section: &curved "Section 4: curved and rough interfaces"
    claim: A sphere has the exponents of a plane.
    caption: The error and the band of a spherical interface against p, with the slopes of Eq. 33.
    task: classification
    data: {model: sphere, density: gaussian}
    kernel: *wide
    sweep:
      - {data.dimension: 2, sizes.max: 262144, realizations: 24}
      - {data.dimension: 3, sizes.max: 131072}
      - {data.dimension: 5, sizes.max: 32768, realizations: 24}
      - {data.dimension: 10, sizes.max: 32768}
    sizes: {min: 256}
    realizations: 16
    taper: 1
    test_points: 16384

  rough_interface:
    section: *curved
    claim: The law breaks down on an interface that varies below r_c. The form it takes is ours.
    caption: >-
      Beta against the Hoelder exponent H of a random interface: the curse at H = 1, the plateau of
      Eq. 34 from H = (d - 1 + xi) / 2, and this project's prediction between them.
    figure: rough_interface
    task: classification
    data: {model: rough}
    kernel: *wide
    sweep:
      - {data.dimension: 2, data.smoothness: [0.5, 0.75, 1, 1.5], realizations: 28}
      - {data.dimension: 3, data.smoothness: [0.5, 1, 1.25, 1.5, 2.5]}
      - {data.dimension: 5, data.smoothness: [1, 1.5, 2, 2.5, 4]}
    sizes: {min: 256, max: 32768}
    realizations: 20
    taper: 1
    test_points: 8192
    observables: [test_error, support_vectors]

  # ---- Section 5: compression -----------------------------------------------------------------
  compression:
    section: "Section 5: compression"
    claim: A mild compression lambda keeps beta, and divides the error by lambda^(2(d-1)/(3d-3+xi)).
    caption: >-
      The error when the invariant directions are divided by lambda: against p, rescaled by the
      predicted factor, and against lambda. Open symbols are past mild compression.
    figure: compression
    task: classification
    data: *gaussian
    kernel: *wide
    sweep:
      - {data.dimension: 2, data.compression: &factors [1, 4, 16, 64, 512, 4096, 32768], realizations: 64}
      - {data.dimension: 5, data.compression: *factors, realizations: 20}
    against: compression
    sizes: {min: 256, max: 65536}
    tol: 1.0e-8  # at the largest compressions, many points lie within 1e-6 of the margin
    taper: 1
    test_points: 8192
    observables: [test_error, weighted_band_width]

  # ---- Optional experiments: larger, and run only on request ----------------------------------
  asymptotics:
    section: *stripe
    claim: The slopes of one interface settle on Eq. 33 and 34 as p grows.
    caption: Local slopes of one interface up to 33 million points, with their 95% intervals.
    optional: true
    figure: local_slopes
    task: classification
    data: *gaussian
    kernel: *wide
    sweep:
      - {data.dimension: 2, sizes.max: 33554432, realizations: 4}
      - {data.dimension: 3, sizes.max: 16777216}
      - {data.dimension: 5, sizes.max: 8388608}
      - {data.dimension: 10, sizes.max: 1048576, realizations: 4}
    sizes: {min: 4096}
    realizations: 3
    taper: 1
    test_points: 131072
    observables: [test_error, band_width, mean_alpha, sv_spacing]

  narrow_stripes:
    section: *stripe
    claim: From d = 5, three interfaces cost more than two (Eq. 40, 41).
    caption: >-
      Two and three interfaces at d = 5, where Eq. 40 and 41 tell them apart, and two at d = 3 with
      more points than interface_width has.
    optional: true
    figure: interface_width
    task: classification
    data: {model: stripe, density: uniform}
    kernel: *wide
    sweep:
      - {data.dimension: 3, data.interfaces: *two, sizes.max: 1048576}
      - {data.dimension: 5, data.interfaces: [[-0.075, 0.075], [-0.106, 0.106], [-0.15, 0.15]]}
      - {data.dimension: 5, data.interfaces: [[-0.15, 0, 0.15], [-0.212, 0, 0.212], [-0.3, 0, 0.3]]}
    against: width
    sizes: {min: 4096, max: 524288}
    realizations: 4
    test_points: 65536
    observables: *of_stripes

  narrow_kernel:
    section: *stripe
    claim: The error tends to the power of Eq. 38 as the bandwidth shrinks.
    caption: The prefactors of Eq. 37 and 38, for narrower kernels and more points than bandwidth has.
    optional: true
    figure: bandwidth
    task: classification
    data: *box
    kernel: {name: laplace}
    sweep: {kernel.bandwidth: [0.07, 0.1, 0.14, 0.2, 10, 100, 1000]}
    against: bandwidth
    sizes: {min: 4096, max: 524288}
    realizations: 6
    test_points: 65536
    observables: [test_error, weighted_band_width, in_plane_spacing, mean_alpha]
