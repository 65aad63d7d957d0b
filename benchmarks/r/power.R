# Usage: power.R FOLDER FEATURES TREES HORIZON HELD_OUT SIZE...
# Trains a causal survival forest on the first SIZE patients, and scores those after the first HELD_OUT.
# Prints a line for each size: the CPU seconds of the fit, then the predicted gains in restricted mean survival.
arguments <- commandArgs(TRUE)
numbers <- as.integer(arguments[-1])
read_matrix <- function(name, columns) {
  path <- file.path(arguments[1], name)
  matrix(readBin(path, "double", file.size(path) / 8), ncol = columns, byrow = TRUE)
}
X <- read_matrix("expression.bin", numbers[1])
y <- read_matrix("outcome.bin", 3)
invisible(loadNamespace("grf"))

for (size in numbers[-(1:4)]) {
  rows <- seq_len(size)
  # The known propensity, a monthly grid, the fast log-rank rule and no variance estimates all save grf time.
  seconds <- system.time(forest <- suppressWarnings(grf::causal_survival_forest(
    X[rows, ], y[rows, 1], y[rows, 3], y[rows, 2], W.hat = 0.5, horizon = numbers[3],
    failure.times = 0:numbers[3], num.trees = numbers[2], ci.group.size = 1, fast.logrank = TRUE,
    num.threads = 1, seed = 1
  )))
  cat(sum(seconds[1:2]), predict(forest, X[-seq_len(numbers[4]), ], num.threads = 1)$predictions, "\n")
}
