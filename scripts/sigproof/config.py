"""The workflow's whole configuration: the packaged files under config/, with the user's keys on top."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, get_args

import yaml
from pydantic import BaseModel, Field, ValidationError

from sigproof.data.source import Source, Strict
from sigproof.data.study import NCBI, TASKS, UNUSED_BY_ENDPOINT, Study
from sigproof.datasets.spec import BUNDLED, DATASETS, Dataset, Name
from sigproof.errors import InputError, suggest
from sigproof.models.registry import MODELS
from sigproof.paper_spec import Paper
from sigproof.prepare.names import check_steps


class Config(Strict):
    studies: dict[Name, Study] = {}
    mirror: str | None = None
    gene_set_chunks: Annotated[int, Field(ge=1, le=1000)] = 1
    example: dict[Name, Study] = {}
    datasets: dict[Name, Dataset] = {}
    papers: dict[Name, Paper] = {}

    def all_studies(self) -> dict[str, Study]:
        """By their folder under results/."""
        of_papers = {
            f"{paper}/{name}": study
            for paper in self.papers
            for name, study in self.papers[paper].studies.items()
        }
        return self.example | of_papers | self.studies


def project_folder() -> Path:
    """Where workflow/ and config/ are: inside an installed package, or at the top of a checkout."""
    package = Path(__file__).parent
    return package / "project" if (package / "project").is_dir() else package.parents[1]


def _merged(defaults: Any, given: Any) -> Any:
    if not (isinstance(defaults, Mapping) and isinstance(given, Mapping)):
        return given
    return {**defaults, **{key: _merged(defaults.get(key), value) for key, value in given.items()}}


def _keys_at(place: tuple) -> list[str]:
    """The keys that are allowed at a place in the config."""

    def model_in(annotation: Any) -> Any:
        if isinstance(annotation, type) and issubclass(annotation, BaseModel):
            return annotation
        return next(filter(None, map(model_in, get_args(annotation))), None)

    model: Any = Config
    for key in place:
        if key in model.model_fields:
            model = model_in(model.model_fields[key].annotation) or model
    return list(model.model_fields)


def _explain(error: Any) -> str:
    *parents, key = place = tuple(part for part in error["loc"] if "[" not in str(part)) or ("config",)
    where = ".".join(map(str, parents)) or "the top level"
    if error["type"] == "extra_forbidden":
        if not parents and key in Study.model_fields:
            return f"{key!r} belongs inside a study: put it under `studies:` and the study's name."
        return f"{where} has no key {key!r}. {suggest(key, _keys_at(tuple(parents)))}"
    if error["type"] == "missing":
        return f"{where} needs the key {key!r}."
    if error["type"] == "literal_error":
        choices = error["ctx"]["expected"].replace(" or ", ", ").replace("'", "").split(", ")
        return f"{'.'.join(map(str, place))}: {error['input']!r} is not allowed. {suggest(error['input'], choices)}"
    if error["type"] == "string_pattern_mismatch" and "[key]" in error["loc"]:
        return f"{where}: {key!r} becomes a folder name, so use only letters, digits, '_', '-' and '.'."
    given = "" if error["type"] == "value_error" else f", not {error['input']!r}"
    return f"{'.'.join(map(str, place))}: {error['msg'].removeprefix('Value error, ')}{given}."


def _check_study(study: Study) -> None:
    check_steps(study.normalize)
    allowed = [name for name, model in MODELS.items() if study.task in model.tasks]
    for name in study.models if study.trains else ():
        if name not in allowed:
            raise InputError(f"a {study.task} study has no model {name!r}. {suggest(name, allowed)}")
        if MODELS[name].needs_covariates and not study.covariates:
            raise InputError(f"the model {name} needs `covariates`.")
        if MODELS[name].needs_gene_sets and study.gene_sets == "none":
            raise InputError(f"the model {name} needs `gene_sets`: a GMT file, `go` or `random`.")
    if taken := [name for name in study.known if name.casefold() in MODELS]:
        raise InputError(f"a model is called {taken[0]!r}, so a known signature cannot be. Rename it.")
    unused = {*TASKS[study.task].unused_keys, *UNUSED_BY_ENDPOINT.get(study.endpoint or "", ())}
    for source in study.all_sources():
        if given := sorted(unused & source.model_fields_set):
            raise InputError(f"this kind of {study.task} study does not use `{given[0]}`. Remove it.")


def _point_at_dataset(source: Source, config: Config) -> None:
    """A series or dataset is built into two ordinary tables, unless the study brings one of its own."""
    if source.geo:
        source.dataset = "-".join(filter(None, (source.geo, source.platform)))
        rules = config.datasets.get(source.dataset, Dataset())  # the user's own, under the series' name
        config.datasets[source.dataset] = rules.model_copy(
            update={"geo": [source.geo], "platform": source.platform or rules.platform}
        )
    if source.dataset is None:
        return
    if source.dataset not in (*config.datasets, *BUNDLED):
        raise InputError(
            f"there is no dataset {source.dataset!r}. {suggest(source.dataset, config.datasets)}"
        )
    source.expression = source.expression or DATASETS / source.dataset / "expression.parquet"
    source.samples = source.samples or DATASETS / source.dataset / "samples.tsv"
    if source.dataset in config.datasets:
        source.platform = source.platform or config.datasets[source.dataset].platform


class _UniqueKeys(yaml.CSafeLoader):
    """PyYAML would keep the last of a repeated key, without a word."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict:
        lines: dict[str, int] = {}
        for key, _ in node.value:
            if lines.setdefault(str(key.value), id(key)) != id(key) and key.value != "<<":
                raise yaml.YAMLError(
                    f"line {key.start_mark.line + 1} repeats the key {key.value!r}. Keep one."
                )
        return super().construct_mapping(node, deep)


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = yaml.load(file, _UniqueKeys)
    except (OSError, yaml.YAMLError) as error:
        raise InputError(f"{path} cannot be read as YAML: {error}") from error
    if not isinstance(content, dict):
        raise InputError(f"{path} holds no settings. `sigproof init` writes a study file to start from.")
    return content


def load_config(given: Mapping[str, Any], packaged: Path | None = None) -> Config:
    """Check the user's settings, merged over the files in the folder `packaged`."""
    settings: Any = {}
    for path in sorted(packaged.glob("*.yaml")) if packaged else ():
        settings = _merged(settings, read_yaml(path))
    try:
        config = Config.model_validate(_merged(settings, given))
    except ValidationError as error:
        problems = dict.fromkeys(map(_explain, error.errors()))
        raise InputError("The study file has a mistake. " + " ".join(problems)) from None
    if taken := config.studies.keys() & config.papers.keys():
        raise InputError(
            f"A study cannot be called {taken.pop()!r}, since that paper's results go there. Rename it."
        )
    for name, study in config.all_studies().items():
        try:
            _check_study(study)
            for source in study.all_sources():
                _point_at_dataset(source, config)
            if study.procedure.published_splits:
                study.splits = study.splits or DATASETS / str(study.dataset) / "splits.tsv"
        except InputError as error:
            raise InputError(f"Study {name}: {error}") from None
    return config


def study_files(source: Source) -> dict[str, Path]:
    """The files that a study, or an external cohort, is read from."""
    files = {"expression": source.expression, "samples": source.samples, "cdf": source.cdf}
    files["feature_map"] = None if str(source.feature_map) == NCBI else source.feature_map
    if isinstance(source, Study):
        files |= {f"known ({name})": path for name, path in source.known.items() if isinstance(path, Path)}
        from_file = source.gene_sets not in (None, "go", "random", "none")
        files |= {"splits": source.splits, "gene_sets": Path(str(source.gene_sets)) if from_file else None}
        files["genes"] = source.genes if isinstance(source.genes, Path) else None
    return {key: path for key, path in files.items() if path}


def check_files(config: Config) -> None:
    """Stop if one of the user's own files is absent."""
    for name, study in config.studies.items():
        for source in study.all_sources():
            for key, path in study_files(source).items():
                if not path.exists() and DATASETS not in path.parents:
                    raise InputError(
                        f"Study {name}: the {key} file {path} does not exist. Relative paths start in {Path.cwd()}."
                    )
