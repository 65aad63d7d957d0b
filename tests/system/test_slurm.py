"""The SLURM profile on a real one-node cluster."""

import os
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import pytest

from support.system import call, need, need_programs, run, tables, write_study
from support.workflow import read_tsv

pytestmark = pytest.mark.slow

BENEFIT = {
    "task": "benefit",
    "treatment": "treated",
    "randomised": True,
    "gene_sets": "sets.gmt",
    "models": {"gesture": {"repeats": 3, "alpha": 0.5}},  # lax, or so few patients yield no signature
}
STUDY = ["results/tiny/metrics.tsv", "--configfile", "study.yaml"]


def free_ports():
    with socket.create_server(("127.0.0.1", 0)) as one, socket.create_server(("127.0.0.1", 0)) as other:
        return [str(server.getsockname()[1]) for server in (one, other)]


@pytest.fixture
def cluster(monkeypatch):
    need_programs("munged", "slurmctld", "slurmd", "sbatch")
    need(os.geteuid() == 0, "needs root to start SLURM")
    script = Path(__file__).with_name("one_node_slurm.sh")
    with (
        TemporaryDirectory() as folder,  # short enough for a socket's name
        subprocess.Popen(
            [script, folder, *free_ports()], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        ) as slurm,
    ):
        assert slurm.stdout.readline() == b"ready\n"
        daemons = psutil.Process(slurm.pid).children()
        assert {port.laddr.ip for daemon in daemons for port in daemon.net_connections()} == {"127.0.0.1"}
        monkeypatch.setenv("SLURM_CONF", f"{folder}/slurm.conf")
        yield
    assert not any(daemon.is_running() for daemon in daemons)


def submitted():
    """Each job's rule, state, memory and time limit, in the order of submission."""
    listing = call(["squeue", "--noheader", "--states=all", "--sort=i", "--format=%k %T %m %l"], None)
    rows = map(str.split, listing.splitlines())
    return [(comment.removeprefix("rule_").partition("_wildcards")[0], *rest) for comment, *rest in rows]


def test_cluster_run_retries_and_equals_the_local_run(cluster, tmp_path):
    local, remote = (write_study(tmp_path / name, **BENEFIT) for name in ("local", "remote"))
    run(local, *STUDY, "--cores", "1")

    profile = ["--workflow-profile", "slurm", "--config", "gene_set_chunks=2"]
    profile += ["--slurm-status-command", "squeue"]  # this cluster keeps no accounts
    profile += ["--slurm-init-seconds-before-status-checks", "2", "--seconds-between-status-checks", "2"]
    with ThreadPoolExecutor() as background:
        running = background.submit(run, remote, *STUDY, *profile)
        while not (submitted() or running.done()):
            time.sleep(0.2)
        call(["scancel", "--me"], None)
        assert "CANCELLED" in running.result()

    cancelled, retried, *others = submitted()
    assert (cancelled[:2], cancelled[3]) == (("cohort", "CANCELLED"), "10:00")
    assert (retried[:2], retried[3]) == (("cohort", "COMPLETED"), "20:00")
    assert int(retried[2].rstrip("M")) >= 2 * int(cancelled[2].rstrip("M"))
    assert sorted(job[0] for job in others) == ["chunk"] * 6 + ["fold"] * 2 + [
        "metrics",
        "predictions",
        "signatures_tiny",
    ]
    assert read_tsv(local / "results/tiny/predictions.tsv")["score"].nunique() > 2
    assert tables(remote) == tables(local)


def test_requests_grow_with_the_data(cluster, tmp_path):
    write_study(tmp_path)
    os.truncate(tmp_path / "expression.tsv", 200 * 2**20)
    call(["scontrol", "update", "PartitionName=main", "State=DOWN"], None)  # jobs queue, but do not start
    arguments = ["results/tiny/splits.tsv", "--configfile", "study.yaml", "--workflow-profile", "slurm"]
    arguments += ["--max-threads", "2", "--immediate-submit", "--notemp"]
    run(tmp_path, *arguments)
    assert call(["squeue", "--noheader", "--format=%C %m %l"], None).split() == ["2", "4500M", "12:00"]
