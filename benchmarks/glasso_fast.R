# Arguments: the kernel's file, its size, and "cold" or "warm".
# Prints each lambda with its seconds, and writes its solution beside the kernel.
library(glassoFast)
arguments <- commandArgs(trailingOnly = TRUE)
size <- as.integer(arguments[2])
kernel <- matrix(readBin(arguments[1], "double", size^2), size)
fit <- NULL
for (lambda in seq(1, 0.5, length.out = 21)) {
  seconds <- system.time(
    fit <- if (is.null(fit) || arguments[3] == "cold") glassoFast(kernel, lambda)
    else glassoFast(kernel, lambda, start = "warm", w.init = fit$w, wi.init = fit$wi)
  )[["elapsed"]]
  writeBin(as.vector(fit$wi), paste0(arguments[1], ".", lambda))
  cat(lambda, seconds, "\n")
  flush(stdout())
}
