import os
import re
import sys
from functools import cache
from pathlib import Path

from sigproof.config import check_files, load_config, project_folder, study_files
from sigproof.data.folders import files_read
from sigproof.datasets.spec import BUNDLED, DATASETS, DOWNLOADS, RECORDS
from sigproof.errors import MISTAKE_MARK, InputError
from sigproof.runtime.fingerprint import fingerprint, source_of, with_imports
from sigproof.models.plan import gene_sets_of, models_of
from sigproof.models.registry import MODELS
from sigproof.study import jobs as study_jobs

PROJECT = Path(str(workflow.current_basedir)).parents[1]
if not (PROJECT / "config").is_dir():  # a module given by its address
    PROJECT = project_folder()
ENVIRONMENT = str(PROJECT / "envs/jobs.yaml")
TEMPLATES = sorted(map(str, source_of("sigproof.figures").with_name("templates").glob("*")))
REGISTRY = frozenset({source_of("sigproof.models.registry")})
IS_MAIN = workflow.modifier.is_main_snakefile()  # and not a module of another workflow
MOST_THREADS, MOST_CLUSTER_THREADS, MB_PER_THREAD = 16, 8, 5
BRIEF_COHORT = 50 * 2**20  # bytes
# What scripts may read from `snakemake.config`. A change to it starts no rerun.
FOR_SCRIPTS = ("downloads", "cores", "reruns")
# A `studies:` with nothing under it is dealt with once the target is known.
GIVEN = {key: {} if key == "studies" and not config[key] else config[key] for key in config if key not in FOR_SCRIPTS}


def stop(mistake):
    print(f"{MISTAKE_MARK}{mistake}", file=sys.stderr)
    sys.exit(1)


try:
    SETTINGS = load_config(GIVEN, PROJECT / "config")
    check_files(SETTINGS)
except InputError as error:
    stop(error)

STUDIES = SETTINGS.all_studies()
CORES = workflow.resource_settings.cores or 1
config["downloads"] = {"folder": str(DOWNLOADS), "mirror": SETTINGS.mirror}
config["cores"] = CORES
config["reruns"] = {name: study_jobs.slow_reruns(study) for name, study in STUDIES.items()}


def one_of(names):
    return "|".join(map(re.escape, names))


wildcard_constraints:
    study=one_of(STUDIES),
    dataset=one_of(SETTINGS.datasets),
    platform=r"genes|GPL\d+",
    job=r"\d+|all",
    chunk=r"\d+",
    chunks=r"\d+",
    part=r"[\w-]+",
    calibrated=r"\w+-external(-[\w.-]+)?",


def step(name):
    return str(PROJECT / "scripts/steps" / f"{name}.py")


@cache
def code(name, *modules, without=frozenset()):
    """Snakemake does not see edits to imported code, so each rule has a hash of what it runs as a parameter."""
    return fingerprint(with_imports([Path(step(name)), Path(step("job")), Path(step("study_job")), *map(source_of, modules)]) - without)


def code_with_models(name, studies, *modules):
    """Models are imported by name. Only these studies' entries count, so that registering another retrains nothing."""
    entries = [MODELS[model] for study in studies for model in models_of(STUDIES[study])]
    digest = code(name, *modules, *(entry.module_name for entry in entries), without=REGISTRY)
    return [digest, *(f"{entry.estimator} {entry.fixed}" for entry in entries)]


def training_code(name):
    return lambda wildcards: code_with_models(name, [wildcards.study])


def settings_without(study, *keys):
    """Less the keys that only matter later, so that changing those retrains nothing."""
    return STUDIES[study].model_dump(mode="json", exclude={"permutations", *keys})


def training_settings(wildcards):
    return settings_without(wildcards.study, "caveat", "simulated")


def all_settings(wildcards):
    return STUDIES[wildcards.study].model_dump(mode="json")


def dataset_files(folder):
    files = {"expression": "expression.parquet", "samples": "samples.tsv", "splits": "splits.tsv", "about": "about.json"}
    return {key: str(DATASETS / folder / name) for key, name in files.items()}


def annotation_record(platform):
    return f"{RECORDS}/annotation/{platform}.tsv"


def files_of(study):
    return [str(path) for source in study.all_sources() for path in study_files(source).values()]


def stamps(paths):
    """Snakemake misses a file that was replaced by an older one, as `mv` or `unzip` may do, and any edit within a folder."""
    own = [Path(path) for path in paths if DATASETS not in Path(path).parents]
    files = [(file, path) for path in own for file in files_read(path)]
    return [f"{os.path.relpath(file, path)} {file.stat().st_size} {file.stat().st_mtime:.0f}" for file, path in files]


def cohort_inputs(wildcards):
    study = STUDIES[wildcards.study]
    # A folder may hold the run too, so its own date says nothing.
    inputs = {"files": [ancient(path) if Path(path).is_dir() else path for path in files_of(study)]}
    if study.dataset:
        inputs["about"] = dataset_files(study.dataset)["about"]
    if gene_sets_of(study) == "go":
        inputs["annotation"] = annotation_record(study.platform or "genes")
    return inputs


def is_split(name):
    return SETTINGS.gene_set_chunks > 1 and any(MODELS[model].chunked for model in models_of(STUDIES[name]))


@cache
def is_small(name):
    return study_jobs.is_small(STUDIES[name]) and not is_split(name)


def study_name(wildcards):
    return wildcards.study


def chunk_files(name, job):
    chunks = SETTINGS.gene_set_chunks if is_split(name) else 0
    return [f"results/{name}/work/chunks/{job}-{chunk + 1}-of-{chunks}.pickle" for chunk in range(chunks)]


def as_identifier(study):
    return re.sub(r"[^A-Za-z0-9_]", lambda sign: f"_{ord(sign[0])}_", "__".join(Path(study).parts))


def signature_files(name):
    return [f"results/{name}/signatures/{model}.zip" for model in models_of(STUDIES[name])]


def fold_files(wildcards):
    study = STUDIES[wildcards.study]
    folds = 0 if is_small(wildcards.study) or study.procedure.folds_in_one_job else study.fold_count
    return [f"results/{wildcards.study}/work/folds/{job + 1}.pickle" for job in range(folds)]


@cache
def parts_of(name):
    study = STUDIES[name]
    return {"all": study_jobs.all_reruns(study)} if is_small(name) and study_jobs.schemes_of(study) else study_jobs.parts_of(study)


def rerun_files(name, parts):
    return [f"results/{name}/work/reruns/{part}.pickle" for part in parts]


def evaluation_inputs(wildcards):
    name = wildcards.study
    return {"signatures": signature_files(name), "reruns": rerun_files(name, parts_of(name))}


def finished(studies):
    """The reports, and any calibrated signature that has gone missing since it was made."""
    made = [path for name in studies for path in Path("results", name).glob("work/calibrated/*.zip")]
    calibrated = [path.parents[2] / "signatures" / path.name for path in made]
    return [f"results/{name}/report.html" for name in studies] + [str(path) for path in calibrated if not path.exists()]


def default_targets(wildcards):
    meant_studies = GIVEN.keys() & {"studies", "example"} or (workflow.overwrite_configfiles and not GIVEN)
    if meant_studies and not SETTINGS.studies:
        stop(
            "The study file lists no `studies`. `sigproof init` writes one to start from. "
            "To run something else, name it first: `example`, a paper, or `claims` for every paper."
        )
    return finished(SETTINGS.studies) or "results/claims.tsv"


def dataset_settings(wildcards):
    return SETTINGS.datasets[wildcards.dataset].model_dump(mode="json")


def symbols_record(platform):
    return f"{RECORDS}/symbols/{platform}.tsv"


def shared_threads(jobs):
    """Threads for each of a few jobs that can run at once. Separate jobs use cores better than threads do."""

    # Where jobs will run is not yet known while the Snakefile is read.
    def threads(wildcards, input):
        if workflow.local_exec and not workflow.remote_exec:
            alone = wildcards.get("study") and study_jobs.is_huge(STUDIES[wildcards.study])
            return CORES if alone else min(max(CORES // jobs, 1), MOST_THREADS)
        size_mb = sum(Path(path).stat().st_size for path in input if Path(path).exists()) // 2**20
        return min(1 + size_mb // MB_PER_THREAD, MOST_CLUSTER_THREADS)

    return threads


def small_study_threads(wildcards, input):
    """Several small studies fill the cores with a job each."""
    return shared_threads(len(SETTINGS.studies or SETTINGS.example))(wildcards, input)


def threads_unless_small(jobs):
    """`shared_threads`, for a rule that runs in small studies too."""
    return lambda wildcards, input: (small_study_threads if is_small(wildcards.study) else shared_threads(jobs))(wildcards, input)


def predictions_threads(wildcards, input):
    """Where the folds take hardly longer than starting a job, a core is better spent on the signatures beside them."""
    threads, cohort = threads_unless_small(CORES)(wildcards, input), Path(input.cohort)
    brief = study_jobs.all_quick(STUDIES[wildcards.study]) and cohort.exists() and cohort.stat().st_size < BRIEF_COHORT
    return max(threads - 1, 1) if brief and workflow.local_exec and not workflow.remote_exec else threads


def fold_threads(wildcards, input):
    """Folds run in rounds, and those of a short last round share all the cores."""
    folds = STUDIES[wildcards.study].fold_count
    earlier = (int(wildcards.job) - 1) // CORES * CORES
    return shared_threads(min(CORES, folds - earlier))(wildcards, input)


def size_mb(input):
    """Snakemake takes a folder of per-sample files for empty."""
    inside = (file for path in input if Path(path).is_dir() for file in Path(path).rglob("*") if file.is_file())
    return input.size_mb + sum(file.stat().st_size for file in inside) / 2**20


def memory(copies, base=1500):
    """Room for that many copies of the job's input files, and more on each retry."""
    return lambda wildcards, input, attempt: int((base + copies * size_mb(input)) * attempt)


def minutes(base, per_gigabyte):
    return lambda wildcards, input, attempt: int((base + per_gigabyte * input.size_mb / 1000) * attempt)
