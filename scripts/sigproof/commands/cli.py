"""The `sigproof` command. It imports nothing heavy until it knows what to do."""

import argparse
import sys
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any

from sigproof.errors import MISTAKE_MARK, InputError
from sigproof.runtime.startup import collect_garbage_rarely


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="sigproof", description="Train gene-expression signatures, and say how well they really predict."
    )
    parser.add_argument("--version", action="version", version=f"sigproof {version('sigproof')}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary)

    init = command(
        "init", "write a study file for a download, or for an expression table and a samples table"
    )
    init.add_argument("expression", type=Path, help="a file, or a folder from cBioPortal, GDC or a pipeline")
    init.add_argument("samples", type=Path, nargs="?", help="default: found in the first")
    init.add_argument("--event", metavar="COLUMN", help="the event column, where there are several endpoints")
    init.add_argument("-o", "--output", type=Path, default=Path("study.yaml"), help="default: study.yaml")
    init.add_argument(
        "--task", choices=("benefit", "survival", "response"), help="default: what the columns allow"
    )

    check = command("check", "validate the studies in a file, without training")
    check.add_argument("study_file", type=Path, metavar="STUDY.yaml")
    check.add_argument("-d", "--directory", type=Path, default=Path(), help="where relative paths start")

    sources = command("sources", "check the papers' addresses and sample tables, without the large downloads")
    sources.add_argument("papers", nargs="*", metavar="PAPER", help="default: all")
    sources.add_argument("--configfile", type=Path, help="your changes to the datasets")
    sources.add_argument("--mirror", metavar="URL", help="ask URL/host/path for every https://host/path")
    sources.add_argument("-d", "--directory", type=Path, default=Path(), help="the run's folder")

    command(
        "run", "run the workflow; all arguments go to Snakemake, as in: run --cores 4 --configfile study.yaml"
    )

    predict = command("predict", "score new patients with a frozen signature, as TSV on standard output")
    calibrate = command("calibrate", "adapt a signature to a new batch or platform, without outcomes")
    for scoring in (predict, calibrate):
        scoring.add_argument("signature", type=Path, help="such as results/study/signatures/panel.zip")
        scoring.add_argument("expression", type=Path, help="the new patients' values, in training's unit")
        scoring.add_argument(
            "--cdf", type=Path, help="the chip's layout, if expression is a folder of CEL files"
        )
        scoring.add_argument("--feature-map", type=Path, help="a table from the file's ids to gene symbols")
    for reading in (init, predict, calibrate):
        reading.add_argument("--layer", help="which of a file's several matrices or measures to read")
    predict.add_argument(
        "--samples", type=Path, help="a table with the batch and covariates, if they are needed"
    )
    predict.add_argument(
        "--times", type=float, nargs="+", default=[], help="add predicted survival at these times"
    )
    predict.add_argument(
        "--same-batch",
        action="store_true",
        help="these were measured as in training, so a shift in their means is biology",
    )
    calibrate.add_argument("-o", "--output", type=Path, help="default: <signature>-calibrated.zip")
    calibrate.add_argument("--batch", help="a name for the new batch, so that other batches are refused")
    return parser


def main(arguments: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    options: dict[str, Any] = (
        {"command": "run", "arguments": arguments[1:]}
        if arguments[:1] == ["run"]
        else vars(_parser().parse_args(arguments))
    )
    name = options.pop("command")
    collect_garbage_rarely()
    try:
        getattr(import_module(f"sigproof.commands.{name}"), name)(**options)
    except (InputError, OSError) as error:
        print(f"{MISTAKE_MARK}{error}", file=sys.stderr)
        return 1
    return 0
