"""A wheel and a git URL, each installed into a clean environment outside the checkout."""

import os
import shutil
import sys
import sysconfig
import tomllib
import venv
from importlib.metadata import distribution
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement

from support.system import NO_NETWORK, RUN, call, tables, write_study
from support.workflow import PROJECT, read_tsv

pytestmark = pytest.mark.slow

PIP = [sys.executable, "-m", "pip", "--quiet"]


def link_dependencies(folder):
    """Link what pyproject.toml declares, and nothing else, from the environment that runs the tests."""
    folder.mkdir()
    declared = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]["dependencies"]
    pending, seen = list(map(Requirement, declared)), set()
    while pending:
        wanted = pending.pop()
        if (key := (wanted.name, *wanted.extras)) in seen:
            continue
        seen.add(key)
        package = distribution(wanted.name)
        for top in {file.parts[0] for file in package.files} - {"..", "__pycache__"}:
            if not (folder / top).exists():
                (folder / top).symlink_to(package.locate_file(top))
        for needed in map(Requirement, package.requires or []):
            if not needed.marker or any(needed.marker.evaluate({"extra": e}) for e in ("", *wanted.extras)):
                pending.append(needed)


def commit_working_tree(repository):
    listed = call(["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"], PROJECT)
    for name in listed.split("\0"):
        if (PROJECT / name).is_file():
            (repository / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(PROJECT / name, repository / name)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init"], ["add", "."], ["commit", "--message", "Snapshot"]):
        call([*git, *command], repository)


class Installed:
    def __init__(self, prefix, source, dependencies):
        venv.create(prefix, symlinks=True)
        site = Path(sysconfig.get_path("purelib", "venv", {"base": prefix}))
        (site / "dependencies.pth").write_text(str(dependencies))
        self.prefix, self.package = prefix, site / "sigproof"
        self.environment = {
            "PATH": os.defpath,
            "HOME": str(prefix.with_suffix(".home")),
            "NUMBA_DEBUG_CACHE": "1",
        }
        call(
            [*PIP, "--python", prefix / "bin/python", "install", source],
            prefix,
            env=os.environ | {"PYTHONPATH": ""},
        )
        found = self.call(
            "python", "-c", "import sigproof, sys; print(sigproof.__path__, sys.path)", folder=prefix
        )
        assert str(self.package) in found
        assert str(PROJECT) not in found

    def call(self, program, *arguments, folder, wrapper=()):
        return call([*wrapper, self.prefix / "bin" / program, *arguments], folder, env=self.environment)

    def files(self):
        found = (
            path for path in self.package.rglob("*") if path.is_file() and "__pycache__" not in path.parts
        )
        return {str(path.relative_to(self.package)): path.read_bytes() for path in found}


def write_small_example(folder):
    example = yaml.safe_load((PROJECT / "config/example.yaml").read_text())["example"]
    small = {"folds": 2, "repeats": 1, "permutations": 0}
    keys = {
        "benefit": {"models": {"gesture": {"repeats": 2, "max_sets": 5}}, "gene_sets": "random"},
        "survival": {"models": ["lasso_cox"]},
        "response": {"models": ["dlda"]},
    }
    example = {name: small | keys[study["task"]] for name, study in example.items()}
    (folder / "small.yaml").write_text(yaml.safe_dump({"example": example} | NO_NETWORK))
    return list(example)


def test_wheel_and_git_url(unbroken, tmp_path):
    link_dependencies(tmp_path / "dependencies")
    commit_working_tree(tmp_path / "repository")
    call([*PIP, "wheel", "--no-deps", "./repository"], tmp_path)
    wheel = Installed(tmp_path / "wheel", next(tmp_path.glob("*.whl")), tmp_path / "dependencies")
    git = Installed(tmp_path / "git", f"git+{(tmp_path / 'repository').as_uri()}", tmp_path / "dependencies")
    shutil.rmtree(tmp_path / "repository")

    # The installs are the same to the byte, so each does one job whole and the start of the other.
    assert wheel.files() == git.files()
    assert wheel.files().keys() >= {
        "figures/templates/report.html",
        "project/config/example.yaml",
        "project/envs/jobs.yaml",
        "project/resources/published.tsv",
        "project/scripts/steps/job.py",
        "project/workflow/profiles/slurm/config.yaml",
    }
    one, other = write_study(tmp_path / "one"), write_study(tmp_path / "other")
    small = ["--cores", "1", "--configfile", "small.yaml"]
    names, _ = write_small_example(one), write_small_example(other)

    output = wheel.call("sigproof", "run", "example", *small, folder=one)
    assert f"data loaded from '{wheel.package}" in output  # numba's cache, filled by an earlier job
    for name in names:
        assert read_tsv(one / f"results/{name}/metrics.tsv")["estimate"].notna().any()
        assert f"Open results/{name}/report.html" in output
    wheel.call("sigproof", "run", "results/tiny/splits.tsv", *RUN, folder=one)
    assert tables(one)["splits.tsv"] == tables(unbroken)["splits.tsv"]

    call(["chmod", "-R", "a-w", git.prefix], tmp_path)
    obeying_permissions = ["setpriv", "--bounding-set", "-dac_override"] * (os.geteuid() == 0)
    output = git.call("sigproof", "run", *RUN, folder=other, wrapper=obeying_permissions)
    assert f"data loaded from '{git.environment['HOME']}" in output
    assert not list(git.package.rglob("*.nbc"))
    assert tables(other) == tables(unbroken)
    splits = f"results/{names[0]}/splits.tsv"
    git.call("sigproof", "run", splits, *small, folder=other)
    assert (other / splits).read_text() == (one / splits).read_text()

    planned = git.call(
        "sigproof",
        "run",
        "--dry-run",
        "--workflow-profile",
        "slurm",
        *small[2:],
        "--",
        "example",
        folder=other,
    )
    assert "\nchunk " in planned
