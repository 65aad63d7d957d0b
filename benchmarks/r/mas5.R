# Usage: mas5.R CDF CEL OUTPUT
# Writes the signals, and prints the CPU seconds to read the layout, then to read and summarise the scan.
arguments <- commandArgs(TRUE)
suppressMessages({library(affy); library(makecdfenv)})
cpu <- function(work) sum(system.time(work)[1:2])

layout_seconds <- cpu(chip <- make.cdf.env(basename(arguments[1]), dirname(arguments[1]), verbose = FALSE))
# affy would otherwise look for the layout online.
settings <- getOption("BioC")
settings$affy$probesloc <- list(list(what = "environment", where = globalenv()))
options(BioC = settings)

scan_seconds <- cpu(capture.output(signals <- mas5(ReadAffy(filenames = arguments[2], cdfname = "chip"))))
write.table(exprs(signals), arguments[3], sep = "\t", quote = FALSE, col.names = FALSE)
cat(layout_seconds, scan_seconds)
