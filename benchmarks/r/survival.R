# Times one survival peer. Usage: survival.R cox|mclust|glmnet FOLDER PATIENTS
# Reads doubles from FOLDER, and prints the CPU seconds and then the results, one number a line.
arguments <- commandArgs(trailingOnly = TRUE)
doubles <- function(name) {
  path <- file.path(arguments[2], name)
  readBin(path, "double", file.size(path) / 8)
}
X <- matrix(doubles("X"), nrow = as.integer(arguments[3]), byrow = TRUE)
y <- survival::Surv(doubles("time"), doubles("event"))
suppressMessages(library(sub("cox", "survival", arguments[1]), character.only = TRUE))

control <- survival::coxph.control()
work <- switch(arguments[1],
  cox = function() vapply(seq_len(ncol(X)), function(j) {
    coxph.fit(X[, j, drop = FALSE], y, NULL, NULL, NULL, control, NULL, "efron", NULL, resid = FALSE)$coefficients
  }, 0),
  mclust = function() vapply(seq_len(ncol(X)), function(j) Mclust(X[, j], G = 2, verbose = FALSE)$bic, 0),
  glmnet = function() {
    fit <- cv.glmnet(X, y, family = "cox", cox.ties = "efron", lambda = doubles("penalties"), foldid = doubles("folds"))
    c(fit$lambda.min, as.vector(coef(fit, s = "lambda.min")))
  }
)
seconds <- system.time(result <- work())
writeLines(format(c(seconds[["user.self"]] + seconds[["sys.self"]], result), digits = 15))
