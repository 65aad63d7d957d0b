"""`sigproof sources`: every address and sample table that the papers need, checked before the long run."""

from collections.abc import Callable, Iterator
from contextlib import chdir
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from textwrap import indent

from sigproof.config import Config, load_config, project_folder, read_yaml
from sigproof.datasets import annotation, emc92
from sigproof.datasets.build import choose_samples, download_dataset, mending, read_source
from sigproof.datasets.columns import NEVER_GUESSED
from sigproof.datasets.download import Downloads, retry_minutes
from sigproof.datasets.preview import START_BYTES, Preview
from sigproof.datasets.spec import DOWNLOADS, Dataset
from sigproof.errors import InputError, check_choice, some
from sigproof.paper_spec import Item
from sigproof.papers.plan import blocked, rests_on, studies_of

OK, DIFFERS, FAILS, YOURS = "ok", "differs", "FAILS", "yours"
_SMALL_COUNTS_BYTES = 10**7  # the read check needs every row
_RETRY_MINUTES = 0.5

Finding = tuple[str, str]  # a state, and one line with any details below it


def _dataset(name: str, spec: Dataset, preview: Preview) -> Finding:
    if reason := spec.unavailable():
        return YOURS, reason
    preview.most_bytes = _SMALL_COUNTS_BYTES if spec.min_reads else START_BYTES
    with mending(name):
        download_dataset(spec.model_copy(update={"genes": False}), preview)
        spec = spec.model_copy(update={"mas5_from_cel": False, "etabm1138": False})
        source, notes = read_source(spec, preview), []
        if spec.min_reads and preview.shortened & preview.asked.keys():
            spec.expect, notes = None, ["too large to count its reads, so its patient counts are not checked"]
        built = choose_samples(spec, source, preview)
    if source.row_names is not None:
        notes += [f"{column} has {some(cells[:2])}" for column, cells in source.row_names.iloc[:, :3].items()]
    lacks = [f"no column {column}" for column in built.lacks]
    line = "; ".join([f"{len(built.samples)} samples", *built.cautions, *lacks, *notes])
    last = len(built.lacks) - 1  # one list of the source's keys will do
    details = [
        lack.explained(name, with_keys=number == last) for number, lack in enumerate(built.lacks.values())
    ]
    outcome_lost = built.lacks.keys() & set(NEVER_GUESSED)
    return FAILS if outcome_lost else DIFFERS if built.cautions or lacks else OK, "\n".join([line, *details])


def _addresses(files: list[tuple[str, ...]], preview: Preview) -> Finding:
    preview.most_bytes = 0
    for addresses in files:
        preview.fetch_first(*addresses)
    return OK, "reachable"


def _checks(config: Config, papers: list[str]) -> Iterator[tuple[str, Callable[[Preview], Finding]]]:
    datasets: dict[str, Dataset] = {}
    platforms, ontology, weights = set[str | None](), False, False
    for paper in papers:
        about = config.papers[paper]
        names = [name for item in about.items.values() for name in item.datasets]
        names += filter(None, (study.dataset for study in about.studies.values()))
        datasets |= {name: config.datasets[name] for name in names if name in config.datasets}
        runnable = [name for name in about.items if not blocked(config, paper, name)]
        needs = rests_on(config, paper, Item(items=runnable))
        with_sets = [
            about.studies[name] for name in studies_of(needs) if about.studies[name].task == "benefit"
        ]
        ontology |= bool(with_sets) or "genes" in needs.annotation
        platforms |= {*needs.annotation, *(study.platform for study in with_sets)}
        weights |= any(about.items[name].downloads for name in runnable)
    for name, spec in datasets.items():
        yield name, partial(_dataset, name, spec)
    platforms |= {spec.platform for spec in datasets.values() if spec.genes and not spec.unavailable()}
    files: dict[str, list[tuple[str, ...]]] = {"NCBI Gene": [(annotation.GENE_INFO,)]} if platforms else {}
    for platform in sorted(filter(None, platforms - {"genes"})):
        files[platform] = [annotation.platform_addresses(platform)]
    if ontology:
        files["Gene Ontology"] = [(annotation.GO_TERMS,), (annotation.GO_ANNOTATIONS,)]
    if weights:
        files["EMC-92"] = [(emc92.SYSDATA,)]
    for name, addresses in files.items():
        yield name, partial(_addresses, addresses)


def _to_download(urls: list[str], preview: Preview) -> str:
    sizes = [preview.sizes[url] for url in urls if not preview.cache.path(url).exists()]
    if not sizes:
        return "nothing to download"
    return f"{'over ' * (None in sizes)}{sum(filter(None, sizes)) / 1e6:,.1f} MB to download"


def sources(papers: list[str], configfile: Path | None, mirror: str | None, directory: Path) -> None:
    config = load_config(read_yaml(configfile) if configfile else {}, project_folder() / "config")
    for paper in papers:
        check_choice("paper", paper, config.papers)
    failed = []
    with chdir(directory), TemporaryDirectory() as scratch:
        cache = Downloads(DOWNLOADS, mirror or config.mirror, minutes=retry_minutes(_RETRY_MINUTES))
        preview = Preview(Path(scratch), cache)
        for name, check in _checks(config, papers or list(config.papers)):
            preview.asked.clear()
            try:
                state, text = check(preview)
            except InputError as error:
                state, text = FAILS, str(error)
            line, *details = text.splitlines()
            if state in (OK, DIFFERS):
                line += f"; {_to_download(list(preview.asked), preview)}"
                if gone := list(filter(None, preview.asked.values())):
                    state, line = DIFFERS, f"{line}; read from the cache, as an address fails"
                    details += [str(error).partition(" To supply")[0] for error in gone]
            print(
                f"{state:8}{name:18}{line}",
                *(indent(detail, " " * 8) for detail in details),
                sep="\n",
                flush=True,
            )
            failed += [name] * (state == FAILS)
        print(f"In all: {_to_download(list(preview.sizes), preview)}.")
    if failed:
        raise InputError(
            f"{some(failed, 20)} cannot be used as they are. A run would compute every other claim."
        )
