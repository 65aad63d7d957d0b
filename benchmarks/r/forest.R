# Usage: forest.R FOLDER FEATURES PEER TREES
# Prints the CPU seconds for one tree and for TREES trees, then a risk score for each test patient.
# The peers "importance" and "tuning" print the seconds of randomForestSRC's vimp() or tune(), and its result.
arguments <- commandArgs(TRUE)
features <- as.integer(arguments[2])
peer <- arguments[3]
trees <- as.integer(arguments[4])
options(rf.cores = 1, mc.cores = 1)
suppressMessages({library(survival); library(randomForestSRC)})

read_matrix <- function(name, columns) {
  path <- file.path(arguments[1], name)
  values <- matrix(readBin(path, "double", file.size(path) / 8), ncol = columns, byrow = TRUE)
  colnames(values) <- paste0("x", seq_len(columns))
  values
}
X <- read_matrix("train.bin", features)
test <- read_matrix("test.bin", features)
y <- read_matrix("outcome.bin", 2)
frame <- data.frame(time = y[, 1], event = y[, 2], X)
mtry <- ceiling(sqrt(features))
cpu <- function(work) sum(system.time(work)[1:2])

peers <- list(
  randomForestSRC = list(
    fit = function(n) rfsrc(Surv(time, event) ~ ., frame, ntree = n, ntime = 0, use.uno = FALSE, seed = -1),
    risk = function(model) predict(model, data.frame(test))$predicted
  ),
  ranger = list(
    fit = function(n) ranger::ranger(
      x = X, y = Surv(y[, 1], y[, 2]), num.trees = n, mtry = mtry, min.node.size = 29, replace = FALSE,
      splitrule = "extratrees", num.random.splits = 10, num.threads = 1, seed = 1, verbose = FALSE
    ),
    risk = function(model) rowSums(predict(model, test, num.threads = 1)$chf)
  ),
  grf = list(
    fit = function(n) grf::survival_forest(
      X, y[, 1], y[, 2], num.trees = n, mtry = mtry, min.node.size = 29, sample.fraction = 0.632,
      honesty = FALSE, fast.logrank = TRUE, num.threads = 1, seed = 1
    ),
    risk = function(model) -rowSums(predict(model, test, num.threads = 1)$predictions)
  )
)

if (peer == "importance") {
  model <- peers$randomForestSRC$fit(trees)
  seconds <- cpu(result <- vimp(model, importance = "permute", block.size = 10, use.uno = FALSE, seed = -1))
  cat(seconds, result$importance)
} else if (peer == "tuning") {
  set.seed(1)
  seconds <- cpu(result <- tune(Surv(time, event) ~ ., frame, ntree.try = trees, nsplit = 10, ntime = 50, use.uno = FALSE))
  cat(seconds, nrow(result$results), result$optimal)
} else {
  invisible(peers[[peer]]$fit(1))  # loads the package
  one <- cpu(peers[[peer]]$fit(1))
  all <- cpu(model <- peers[[peer]]$fit(trees))
  cat(one, all, peers[[peer]]$risk(model))
}
