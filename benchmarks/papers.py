"""Each paper from download to ledger, with its default config, on simulated expression of the real size.

The data come from the tests' mirror on 127.0.0.1, and from nowhere else. Nothing computed here is evidence about
a paper. Run `make test` first, so that the kernels are compiled. The slowest step is found by the clock.

`--real-subsets FOLDER` instead runs every item that can run on the real subsets in the shared data, to look at.
"""

import argparse
import os
import resource
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from datetime import datetime
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import yaml

from benchmarks.harness import ONE_CORE, RESULTS, SHARED, record
from sigproof.config import load_config, project_folder

PROBES = 54_675  # all of GPL570
TESTS = Path(__file__).parents[1] / "tests"
ENVIRONMENT = os.environ | ONE_CORE | {"no_proxy": "*"}


def _usage(arguments: list[str]) -> resource.struct_rusage:
    """What `sigproof run` and its jobs use. It needs a fresh process, as children inherit their parent's peak."""
    subprocess.run([sys.executable, "-m", "sigproof", "run", *arguments], env=ENVIRONMENT, check=True)
    return resource.getrusage(resource.RUSAGE_CHILDREN)


def _clock_seconds(log: Path) -> float:
    lines = log.read_text(encoding="utf-8").splitlines()
    started, finished = (datetime.fromisoformat(" ".join(lines[end].split()[:2])) for end in (0, -1))
    return (finished - started).total_seconds()


def run_paper(paper: str, mirror_url: str, folder: Path) -> dict[str, object]:
    arguments = [paper, "--cores", "1", "--directory", str(folder), "--config", f"mirror={mirror_url}"]
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        used = fresh.submit(_usage, arguments).result()
    logs = folder / "logs"
    jobs = pd.Series({log.relative_to(logs).as_posix(): _clock_seconds(log) for log in logs.rglob("*.log")})
    steps = jobs.groupby(jobs.index.str.replace(rf"^{paper}/|(-\d+)?\.log$", "", regex=True)).sum()
    return {
        "paper": paper,
        "jobs": len(jobs),
        "cpu_minutes": (used.ru_utime + used.ru_stime) / 60,
        "peak_gigabytes": used.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9,
        "slowest_step": f"`{steps.idxmax()}`",
    }


def run_on_real_subsets(papers: Sequence[str], folder: Path) -> None:
    """It ends in errors for what the subsets lack, such as HOVON-65's stages, after the ledger is written."""
    from support import geo_subsets
    from support.loopback import Loopback

    with Loopback(geo_subsets.build_subsets(folder / "mirror", SHARED)) as server:
        settings = folder / "subsets.yaml"
        settings.write_text(yaml.safe_dump(geo_subsets.config() | {"mirror": server.url}))
        arguments = [*(papers or ["claims"]), "--cores", "1", "--directory", folder, "--configfile", settings]
        subprocess.run([sys.executable, "-m", "sigproof", "run", *arguments], env=ENVIRONMENT)


def main(papers: Sequence[str] = (), keep: Path | None = None, real_subsets: Path | None = None) -> None:
    """Rows of the papers that are not named stay as they are."""
    sys.path.append(str(TESTS))
    if real_subsets:
        return run_on_real_subsets(papers, real_subsets.absolute())
    from support.geo_tree import build_tree
    from support.loopback import Loopback

    known = list(load_config({}, project_folder() / "config").papers)
    if unknown := set(papers) - set(known):
        sys.exit(f"No paper is called {', '.join(sorted(unknown))}. Choose from {', '.join(known)}.")
    earlier = RESULTS / "papers.tsv"
    rows = (
        {row["paper"]: row for row in pd.read_csv(earlier, sep="\t").to_dict("records")}
        if earlier.exists()
        else {}
    )
    with TemporaryDirectory() as temporary:
        folder = (keep or Path(temporary)).absolute()
        if used := [paper for paper in papers or known if (folder / paper).exists()]:
            sys.exit(f"{folder / used[0]} holds an earlier run, which would shorten this one. Move it away.")
        if not (mirror := folder / "mirror").exists():
            build_tree(folder / "unfinished_mirror", SHARED, PROBES).rename(mirror)
        with Loopback(mirror) as server:
            for paper in papers or known:
                rows[paper] = run_paper(paper, server.url, folder / paper)
                record("papers", pd.DataFrame(rows[name] for name in known if name in rows))


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.papers", description=__doc__)
    parser.add_argument("papers", nargs="*", help="by default all")
    parser.add_argument("--keep", type=Path, help="a folder for the runs and the mirror, which is built once")
    parser.add_argument("--real-subsets", type=Path, metavar="FOLDER", help="a folder for that run")
    main(**vars(parser.parse_args()))
