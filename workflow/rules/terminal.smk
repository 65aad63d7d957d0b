# What the terminal shows. Failures that the user can cure are held back, and said once, after Snakemake's last word.
import atexit
import logging
import threading
import time
from collections import Counter

from snakemake_interface_logger_plugins.common import LogEvent

from sigproof.runtime.failures import NO_ROOM_STATUS, mistake_in, no_room, says_no_room
from sigproof.runtime.run_folder import claim_folder, forgo_recovery
from sigproof.study.folder import ResultsFolder

STARTED = time.time()
NO_ROOM = no_room(Path())
LOCKED = (
    f"{Path.cwd()} is locked by a run that may still be working, on another machine or through a cluster's queue. "
    "If it and all its jobs have ended, run this command once with --unlock, and then again without."
)
LAST_WORDS = []
STAGE = ["planning"]  # then "running", and "failed" once that has been explained


@atexit.register
def say_last_words():
    for message in dict.fromkeys(LAST_WORDS):
        print(f"\n{MISTAKE_MARK}{message}", file=sys.stderr)


def worth_showing(record):
    if record.levelno < logging.ERROR:  # while jobs run, Snakemake's plain remarks are about its scheduler
        return record.levelno > logging.INFO or STAGE[-1] != "running" or getattr(record, "event", None) is not None
    text, exception = record.getMessage(), getattr(record, "exception", None)
    if says_no_room(text) or f"exit status {NO_ROOM_STATUS}." in text:
        LAST_WORDS.append(NO_ROOM)
        return False
    if exception == "LockException":
        LAST_WORDS.append(LOCKED)
        return False
    if getattr(record, "event", None) == LogEvent.JOB_ERROR:
        # The profile's `quiet` would hide this, and with it the only word of a job that the cluster refused or ended.
        record.event = None
        record.msg = f"{record.rule_name} stopped. {record.rule_msg or ''} See {', '.join(record.log)}"
        return NO_ROOM not in LAST_WORDS
    # A script's failure is in its log, and Snakemake's last error only repeats that there was one.
    return not (STAGE[-1] == "failed" or (exception == "RuleException" and "CalledProcessError" in text))


def take_charge():
    logging.raiseExceptions = False  # on a full disk, each line of Snakemake's own log would print a traceback
    if not workflow.output_settings.verbose:
        logger.addFilter(worth_showing)
    try:
        if not workflow.output_settings.dryrun:
            claim_folder()
    except (InputError, OSError) as error:
        stop(NO_ROOM if says_no_room(error) else error)


def note_start():
    STAGE.append("running")
    if not workflow.local_exec:
        forgo_recovery()
    jobs, reruns = list(workflow.dag.needrun_jobs()), Counter()
    for job in jobs:
        if job.name == "study_report":  # a download may fail before any job of the study has started
            ResultsFolder(Path("results", job.wildcards.study)).withdraw_from("report")
        if job.name == "permute" and config["reruns"][job.wildcards.study]:
            part = parts_of(job.wildcards.study)[job.wildcards.part]
            reruns[job.wildcards.study] += len(part.schemes) * (part.stop - part.start)
    for study, count in reruns.items():
        if any(job.name == "predictions" and job.wildcards.study == study for job in jobs):
            print(f"{study}: the permutations' expected time follows as soon as the folds are timed.", file=sys.stderr)
        elif (timing := Path(f"results/{study}/work/seconds.txt")).exists():
            print(study_jobs.forecast(study, count, timing, CORES), file=sys.stderr)


def say_where_results_are():
    LAST_WORDS.clear()  # a retry has cured it
    for job in workflow.dag.finished_jobs:
        for path in job.output:
            if path.endswith(".html"):
                print(f"Open {path}", file=sys.stderr)


def end_promptly():
    """Python would wait a second for the timer by which Snakemake limits how fast jobs start."""
    for thread in threading.enumerate():
        if isinstance(thread, threading.Timer) and str(getattr(thread.function, "__module__", "")).startswith("snakemake"):
            thread.cancel()


def explain_failure():
    """End on the users' mistakes, which jobs leave in their logs, and on the claims that they block."""
    mistakes, unfinished = {}, list(workflow.dag.needrun_jobs())
    for job in unfinished:
        for log in map(Path, job.log):
            if message := mistake_in(log, STARTED):
                mistakes[job.wildcards.get("dataset") or log.relative_to("logs").with_suffix("").as_posix()] = message
    LAST_WORDS.extend(mistakes.values())
    STAGE.append("failed")
    write_ledger_after_failure(mistakes, unfinished)


if IS_MAIN and workflow.is_main_process:
    take_charge()
