# Prints the CPU seconds that GEOquery takes to read a local series matrix.
suppressPackageStartupMessages(library(GEOquery))
data.table::setDTthreads(1)
path <- commandArgs(trailingOnly = TRUE)[1]
used <- system.time(suppressMessages(series <- getGEO(filename = path, getGPL = FALSE)))
stopifnot(nrow(series) > 0)
cat(used[["user.self"]] + used[["sys.self"]], "\n")
