"""A tiny simulated study, and the `sigproof` command run on it as a user would."""

import os
import shutil
import subprocess
import sys

import pytest
import yaml

from sigproof.data.simulate import simulate_trial

SIGPROOF = [sys.executable, "-c", "from sigproof.commands.cli import main; raise SystemExit(main())"]
RUN = ["--cores", "1", "--configfile", "study.yaml"]
NO_NETWORK = {"mirror": "http://127.0.0.1:9"}
TINY = {
    "task": "response",
    "expression": "expression.tsv",
    "samples": "samples.tsv",
    "models": ["dlda"],
    "folds": 2,
    "repeats": 1,
    "permutations": 0,
    "simulated": True,
}


def write_study(folder, **settings):
    """The study `tiny`, in study.yaml and the files beside it."""
    folder.mkdir(exist_ok=True)
    trial = simulate_trial(seed=0, patients=160, genes=200, sets=10)
    trial.expression.T.to_csv(folder / "expression.tsv", sep="\t", float_format="%.3f")
    trial.samples.assign(response=trial.samples["subgroup"]).to_csv(folder / "samples.tsv", sep="\t")
    sets = ("\t".join([name, "simulated", *genes]) + "\n" for name, genes in trial.gene_sets.items())
    (folder / "sets.gmt").write_text("".join(sets))
    (folder / "study.yaml").write_text(yaml.safe_dump({"studies": {"tiny": TINY | settings}} | NO_NETWORK))
    return folder


def call(command, folder, succeeds=True, **options):
    """Run in `folder` and return all that was printed."""
    done = subprocess.run(
        command,
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=1800,
        **options,
    )
    assert (done.returncode == 0) == succeeds, done.stdout
    return done.stdout


def run(folder, *arguments, **options):
    return call([*SIGPROOF, "run", *arguments], folder, **options)


def tables(folder):
    """The text of each of the tiny study's tables."""
    results = folder / "results/tiny"
    return {
        str(path.relative_to(results)): path.read_text()
        for path in results.rglob("*.tsv")
        if "earlier" not in path.parts
    }


def the_one_error(output):
    """The message that ends the output, which must be the only sign of trouble."""
    before, mark, message = output.partition("Error: ")
    assert mark, output
    assert "Error: " not in message, output
    assert "\n\n" not in message.strip(), output
    assert not any(noise in output for noise in ("Traceback", "Exception", "WorkflowError", ".smk")), output
    assert before == "" or before.endswith("\n"), output
    return message.strip()


def need(available, reason):
    if not available:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def need_programs(*names):
    missing = [name for name in names if not shutil.which(name)]
    need(not missing, f"needs {', '.join(missing)} (see .ci/install-tools)")
