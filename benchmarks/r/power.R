# Usage: power.R FOLDER FEATURES TREES HORIZON SHARE HELD_OUT METHOD:ENDPOINT:SIZE...
# Each job trains on the first SIZE patients, and scores those after the first HELD_OUT.
# Prints a line for each job: the CPU seconds of the fit, then the predicted benefits.
arguments <- commandArgs(TRUE)
setting <- setNames(as.list(as.numeric(arguments[2:6])), c("features", "trees", "horizon", "share", "held_out"))
read_matrix <- function(name, columns) {
  path <- file.path(arguments[1], name)
  matrix(readBin(path, "double", file.size(path) / 8), ncol = columns, byrow = TRUE)
}
X <- read_matrix("expression.bin", setting$features)
y <- setNames(as.data.frame(read_matrix("outcome.bin", 4)), c("time", "event", "response", "arm"))

# The known propensity, a monthly grid, the fast log-rank rule and no variance estimates all save grf time.
forest <- function(X, y, survival) {
  common <- list(
    X = X, W = y$arm, W.hat = setting$share, num.trees = setting$trees, ci.group.size = 1,
    compute.oob.predictions = FALSE, num.threads = 1, seed = 1
  )
  fit <- if (survival) {
    do.call(grf::causal_survival_forest, c(common, list(
      Y = y$time, D = y$event, horizon = setting$horizon, failure.times = 0:setting$horizon, fast.logrank = TRUE
    )))
  } else {
    do.call(grf::causal_forest, c(common, list(Y = y$response)))
  }
  function(new) predict(fit, new, num.threads = 1)$predictions
}

# The arm is free. Genes and gene x centred arm terms share a penalty, chosen by 5-fold cross-validation.
penalised <- function(X, y, survival, alpha) {
  centred <- y$arm - setting$share
  terms <- cbind(X, X * centred)
  # A ridge is the same on the principal components, which are fewer.
  rotation <- if (alpha == 0) svd(terms, nu = 0)$v
  if (alpha == 0) terms <- terms %*% rotation
  set.seed(1)
  fit <- glmnet::cv.glmnet(
    cbind(centred, terms), if (survival) survival::Surv(y$time, y$event) else y$response,
    family = if (survival) "cox" else "binomial", alpha = alpha, nfolds = 5, standardize = alpha == 1,
    penalty.factor = c(0, rep(1, ncol(terms))), nlambda = 30, lambda.min.ratio = if (ncol(terms) > nrow(X)) 0.1 else 0.01,
    lambda = if (alpha == 0) 10^seq(4.5, 0, -0.25) / nrow(X)
  )
  coefs <- tail(as.vector(coef(fit, s = "lambda.min")), ncol(terms))
  slopes <- tail(as.vector(if (alpha == 0) rotation %*% coefs else coefs), ncol(X))
  function(new) new %*% slopes * if (survival) -1 else 1
}

for (job in strsplit(arguments[-(1:6)], ":")) {
  rows <- seq_len(as.integer(job[3]))
  survival <- job[2] == "survival"
  invisible(loadNamespace(if (job[1] == "grf") "grf" else "glmnet"))
  seconds <- system.time(score <- suppressWarnings(switch(job[1],
    grf = forest(X[rows, ], y[rows, ], survival),
    ridge = penalised(X[rows, ], y[rows, ], survival, 0),
    lasso = penalised(X[rows, ], y[rows, ], survival, 1)
  )))
  cat(sum(seconds[1:2]), score(X[-seq_len(setting$held_out), ]), "\n")
}
