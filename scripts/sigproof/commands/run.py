"""`sigproof run`: Snakemake on the packaged workflow, after the checks that come too early for a Snakefile."""

import argparse
import tempfile
from pathlib import Path

import snakemake.cli

from sigproof.config import project_folder, read_yaml
from sigproof.errors import InputError
from sigproof.runtime.failures import no_room


def run(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="sigproof run", add_help=False, allow_abbrev=False)
    parser.add_argument("--configfile", "--configfiles", type=Path, nargs="+", default=[])
    known, others = parser.parse_known_args(arguments)
    for path in known.configfile:
        if not path.exists():
            raise InputError(
                f"The study file {path} does not exist. A target, such as `example`, goes before --configfile."
            )
        read_yaml(path)
    if others and others[0].endswith((".yaml", ".yml")) and not others[0].startswith("-"):
        raise InputError(f"To run the studies in {others[0]}, write --configfile {others[0]}.")
    try:
        tempfile.gettempdir()  # fails if no usual place, this folder included, takes a few bytes
    except FileNotFoundError:
        raise InputError(no_room(Path())) from None
    snakemake.cli.main(["--snakefile", str(project_folder() / "workflow/Snakefile"), *arguments])
