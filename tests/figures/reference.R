# Writes reference.tsv: python tests/support/forecasts.py | Rscript tests/figures/reference.R > tests/figures/reference.tsv
# riskRegression 2026.3.11, rms 8.1.1, prodlim 2026.3.11, survival 3.8.12
suppressMessages({library(riskRegression); library(rms); library(prodlim); library(survival)})
d <- read.delim(file("stdin"), stringsAsFactors = TRUE)
d <- transform(d, z = (score - mean(score)) / sqrt(mean((score - mean(score))^2)), decades = age / 10, odds = qlogis(risk))
horizon <- 30.25
put <- function(endpoint, metric, group, value, se = NA) cat(paste(endpoint, metric, group, signif(value, 9), signif(se, 9), sep = "\t"), sep = "\n")
cat("endpoint\tmetric\tgroup\tvalue\tse\n")
terms <- c("age, per 10", "stage: II against I", "stage: III against I")

for (endpoint in c("survival", "competing", "response")) {
  d$status <- if (endpoint == "competing") d$cause else as.integer(d$cause == 1)
  ratio <- if (endpoint == "response") "or" else "hr"
  fit <- function(right) {
    model <- if (endpoint == "response") lrm(reformulate(right, "response"), d, eps = 1e-8) else
      cph(reformulate(right, "Surv(time, status == 1)"), d, eps = 1e-8)
    kept <- names(coef(model)) != "Intercept"
    cbind(coef(model), sqrt(diag(vcov(model))))[kept, , drop = FALSE]
  }
  ratios <- function(metric, group, rows) put(endpoint, sprintf(metric, ratio), group, rows[, 1], rows[, 2])
  ratios("%s_per_sd", "all", fit("z"))
  ratios("univariable_%s", terms, rbind(fit("decades"), fit("stage")))
  ratios(c("adjusted_%s_per_sd", rep("multivariable_%s", 3)), c("all", terms), fit(c("z", "decades", "stage")))
  d$product <- (d$arm - 0.5) * d$z
  own <- c("all", "score, per SD", "treatment, at the mean score")
  ratios("arms unadjusted_%s", "all", fit("arm"))
  ratios(c("arms unadjusted_score_interaction_%s", rep("arms univariable_%s", 2)), own, fit(c("product", "z", "arm")))
  ratios(c("arms score_interaction_%s", rep("arms multivariable_%s", 5)), c(own, terms), fit(c("product", "z", "arm", "decades", "stage")))

  curve <- function(rows) summary(prodlim(Hist(time, status) ~ 1, d[rows, ]), times = horizon, cause = 1, surv = FALSE)
  chance <- function(rows) if (endpoint == "response") mean(d$response[rows]) else as.data.frame(curve(rows))$cuminc
  everyone <- rep(TRUE, nrow(d)); high <- d$score > 0
  hits <- sum(high) * chance(high); misses <- sum(!high) * chance(!high)
  put(endpoint, c("sensitivity", "specificity", "ppv", "npv"), "all",
      c(hits / (hits + misses), (sum(!high) - misses) / (nrow(d) - hits - misses), chance(high), 1 - chance(!high)))
  put(endpoint, "observed_to_expected", "all", log(chance(everyone) / mean(d$risk)))
  put(endpoint, "observed_risk", "risk quartile 4", chance(rank(d$risk) > 180))
  acted <- d$risk >= 0.3
  put(endpoint, "net_benefit", "0.3", mean(acted) * (chance(acted) - (1 - chance(acted)) * 0.3 / 0.7))
  if (endpoint == "response") {
    put(endpoint, "calibration_slope", "all", val.prob(d$risk, d$response, pl = FALSE)[["Slope"]],
        sqrt(vcov(robcov(lrm(response ~ odds, d, x = TRUE, y = TRUE, eps = 1e-8)))[2, 2]))
    put(endpoint, "roc", "all", Score(list(d$risk), response ~ 1, d, metrics = "auc", null.model = FALSE)$AUC$score$AUC)
  } else {
    d$ended <- as.integer(d$status > 0)
    slope <- wglm(Hist(time, status) ~ odds, times = horizon, data = d, cause = 1, fitter = "prodlim", product.limit = TRUE)
    put(endpoint, "calibration_slope", "all", coef(slope)[[2]])
    put(endpoint, "curve", "all", chance(everyone), as.data.frame(curve(everyone))$se.cuminc)
    if (endpoint == "survival")
      put(endpoint, "roc", "all", Score(list(d$risk), Hist(time, status) ~ 1, d, times = horizon, metrics = "auc", null.model = FALSE)$AUC$score$AUC)
    put(endpoint, "follow_up", "all", as.data.frame(quantile(prodlim(Hist(time, ended) ~ 1, d, reverse = TRUE), 0.5))$quantile)
  }
}
