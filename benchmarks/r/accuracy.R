# Fits peers on folds. Usage: accuracy.R PEER,PEER,... FOLDER...
# Each folder holds one fold as standardised doubles. For each fold and peer, prints a line: the CPU seconds,
# and then the new patients' scores.
arguments <- commandArgs(trailingOnly = TRUE)

net <- function(alpha, X, new, ...) {
  outcome <- if (is.null(stratum)) y else glmnet::stratifySurv(y, stratum)
  family <- if (survival) "cox" else "binomial"
  fit <- glmnet::cv.glmnet(X, outcome, family = family, alpha = alpha, foldid = inner, standardize = FALSE, ...)
  predict(fit, new, s = "lambda.min")
}
# The path stops at a twentieth of the first penalty: beyond it fits are slow, and far past the best.
sparse_net <- function(alpha) net(alpha, X, new, nlambda = 30, lambda.min.ratio = if (ncol(X) > n) 0.05 else 0.01)

peers <- list(
  glmnet_default_ridge = function() net(0, X, new),
  glmnet_ridge = function() { # ridge is the same on the principal components, and much quicker
    axes <- svd(X, nu = 0, nv = min(n - 1, ncol(X)))$v
    net(0, X %*% axes, new %*% axes, nlambda = 40, lambda.min.ratio = 1e-4)
  },
  glmnet_elastic_net = function() sparse_net(0.5),
  glmnet_lasso = function() sparse_net(1),
  CoxBoost = function() {
    library(CoxBoost) # it finds Matrix only when attached
    penalty <- 4 * sum(status) # steps of a fifth
    steps <- CoxBoost::cv.CoxBoost(time, status, X, maxstepno = 50, K = 5,
      folds = split(seq_len(n), inner), penalty = penalty, standardize = FALSE)$optimal.step
    fit <- CoxBoost::CoxBoost(time, status, X, stepno = steps, penalty = penalty, standardize = FALSE)
    new %*% coef(fit)
  },
  mboost = function() {
    family <- if (survival) mboost::CoxPH() else mboost::Binomial()
    fit <- mboost::glmboost(X, y, family = family, center = FALSE, control = mboost::boost_control(mstop = 100))
    risks <- mboost::cvrisk(fit, folds = 1 * outer(inner, 1:5, "!="), papply = lapply)
    weights <- coef(fit[max(1, mboost::mstop(risks))], which = "")
    new %*% weights
  },
  gbm = function() {
    fit <- gbm::gbm.fit(X, if (survival) y else status, distribution = if (survival) "coxph" else "bernoulli",
      n.trees = 80, shrinkage = 0.05, interaction.depth = 2, n.minobsinnode = 5, verbose = FALSE, keep.data = FALSE)
    predict(fit, new, n.trees = 80)
  },
  randomForestSRC = function() {
    if (survival) {
      fit <- randomForestSRC::rfsrc(Surv(time, status) ~ ., data.frame(time, status, X), perf.type = "none")
      predict(fit, data.frame(new))$predicted
    } else {
      fit <- randomForestSRC::rfsrc(y ~ ., data.frame(y, X), perf.type = "none")
      predict(fit, data.frame(new))$predicted[, 2]
    }
  },
  pamr = function() { # the threshold with the best cross-validated likelihood, since errors tie too often
    data <- list(x = t(X), y = y)
    fit <- pamr::pamr.train(data)
    checked <- pamr::pamr.cv(fit, data, folds = split(seq_len(n), inner))
    kept <- which(fit$nonzero > 0)
    threshold <- fit$threshold[kept[which.max(checked$loglik[kept])]]
    centroids <- pamr::pamr.predict(fit, t(new), threshold, type = "centroid")
    new %*% ((centroids[, 2] - centroids[, 1]) / fit$sd^2) # the log odds, which unlike the posterior never ties at 1
  }
)

for (folder in arguments[-1]) {
  doubles <- function(name, path = file.path(folder, name)) {
    if (file.exists(path)) readBin(path, "double", file.size(path) / 8)
  }
  survival <- !is.null(doubles("time"))
  status <- doubles(if (survival) "event" else "response")
  # glmnet refuses a time of 0, and the partial likelihood reads only the order of times.
  time <- if (survival) rank(doubles("time"))
  y <- if (survival) survival::Surv(time, status) else factor(status)
  stratum <- doubles("stratum")
  n <- length(status)
  X <- matrix(doubles("X"), nrow = n, byrow = TRUE)
  new <- matrix(doubles("new"), ncol = ncol(X), byrow = TRUE)
  colnames(X) <- colnames(new) <- paste0("g", seq_len(ncol(X)))
  set.seed(1)
  inner <- integer(n)
  inner[order(status, runif(n))] <- rep_len(1:5, n)
  for (peer in strsplit(arguments[1], ",")[[1]]) {
    set.seed(1)
    seconds <- system.time(capture.output(scores <- suppressMessages(suppressWarnings(peers[[peer]]()))), FALSE)
    cat(seconds[["user.self"]] + seconds[["sys.self"]], format(as.vector(scores), digits = 12), "\n")
  }
}
