# CPU seconds per gene set and split of the GESTURE authors' program.
# Arguments: their checkout, and a folder with expression.tsv, outcomes.tsv, sets.tsv and splits.tsv.
suppressMessages({library(survival); library(fields)})
paths <- commandArgs(trailingOnly = TRUE)
read <- function(name, ...) read.delim(file.path(paths[2], name), check.names = FALSE, ...)

# R 4.2 and later refuse a condition of several values.
program <- readLines(file.path(paths[1], "gestureTrain.r"), warn = FALSE)
eval(parse(text = sub("is.na(folds)", "!is.list(folds)", program, fixed = TRUE)))

expression <- as.matrix(read("expression.tsv", row.names = 1))
outcomes <- read("outcomes.tsv", row.names = 1)
sets <- with(read("sets.tsv"), split(feature, set))
splits <- read("splits.tsv")
cuts <- lapply(split(splits, paste(splits$stage, splits[["repeat"]])), function(cut) split(cut$sample, cut$fold))

spent <- system.time(suppressWarnings(gestureTrain(
  expression, outcomes, sets, toi = "bortezomib", z = 10, g = 30, nbrs = 10, min.size = 0.2,
  folds = unname(cuts), stratify = "YES", repeats = length(cuts) / 2, seed = 1
)))
cat((spent[["user.self"]] + spent[["sys.self"]]) / length(sets) / length(cuts))
