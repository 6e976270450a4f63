# Print the seconds that kernlab's ksvm takes at each training size.
# Usage: Rscript kernlab.R POINTS_FILE DIMENSION BANDWIDTH CACHE_MB SIZE...
suppressPackageStartupMessages(library(kernlab))
arguments <- commandArgs(trailingOnly = TRUE)
dimension <- as.numeric(arguments[2])
bandwidth <- as.numeric(arguments[3])
cache_mb <- as.numeric(arguments[4])
sizes <- as.numeric(arguments[-(1:4)])
values <- readBin(arguments[1], "double", max(sizes) * dimension)
X <- matrix(values, ncol = dimension, byrow = TRUE)
y <- factor(X[, 1] > 0)

time_fit <- function(p) {
  system.time(ksvm(
    X[1:p, ], y[1:p],
    type = "C-svc", kernel = "laplacedot", kpar = list(sigma = 1 / bandwidth),
    C = 1e20, tol = 1e-3, scaled = FALSE, fit = FALSE, cache = cache_mb
  ))[["elapsed"]]
}
invisible(time_fit(sizes[1])) # the first call loads code
cat(sapply(sizes, time_fit), "\n")
