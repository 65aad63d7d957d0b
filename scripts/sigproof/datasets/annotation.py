"""Human gene symbols for probes and gene ids, and the Gene Ontology's gene sets."""

import hashlib
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

import pandas as pd

from sigproof.data.files import written_whole
from sigproof.data.soft import read_platform
from sigproof.datasets.download import Downloads, geo_record_url, geo_url
from sigproof.errors import InputError, some

GO_TERMS = "https://release.geneontology.org/2022-07-01/ontology/go.obo"
GO_ANNOTATIONS = "https://release.geneontology.org/2022-07-01/annotations/goa_human.gaf.gz"
GENE_INFO = "https://ftp.ncbi.nlm.nih.gov/gene/DATA/GENE_INFO/Mammalia/Homo_sapiens.gene_info.gz"
DEFAULT_PLATFORM = "GPL570"
LEAST_KNOWN_SHARE = 0.25  # below this, the ids are taken to be of another kind than the one tried

_ONTOLOGIES = {"biological_process": "BP", "molecular_function": "MF", "cellular_component": "CC"}
_GO_TERM = re.compile(r"^\[Term\]\nid: (GO:\d+)\nname: (.*)\nnamespace: (\w+)", re.MULTILINE)
_GENE_COLUMNS = ("(entrez)?gene(id)?", "(gene)?symbol", "geneassignment")  # the most trusted first


def _kept(make: Callable[..., pd.DataFrame], *sources: Path) -> pd.DataFrame:
    """`make(*sources)`, stored beside the first source, because many jobs need the same table."""
    states = [(source.stat().st_size, source.stat().st_mtime_ns) for source in sources]
    key = hashlib.sha256(repr(states).encode() + Path(__file__).read_bytes()).hexdigest()[:16]
    stored = sources[0].with_name(f".{sources[0].name}.{key}.parquet")
    if stored.exists():
        return pd.read_parquet(stored)
    table = make(*sources)
    with suppress(OSError), written_whole(stored) as partial:  # a shared cache may be read-only
        table.to_parquet(partial)
    return table


def _names_of_genes(gene_info: Path) -> pd.DataFrame:
    """`symbol` by upper-case name. An alias counts only if it is no gene's symbol and belongs to one gene."""
    wanted = ["#tax_id", "GeneID", "Symbol", "Synonyms", "dbXrefs", "Symbol_from_nomenclature_authority"]
    genes = pd.read_csv(gene_info, sep="\t", usecols=wanted, dtype=str, na_filter=False, quoting=3)
    genes = genes[genes["#tax_id"] == "9606"]  # the file also has Neanderthal and Denisovan genes
    approved = genes["Symbol_from_nomenclature_authority"]
    genes = genes.set_axis(pd.Index(approved.where(approved != "-", genes["Symbol"]), name="symbol"))

    def pairs(names: pd.Series) -> pd.DataFrame:
        return names.explode().dropna().str.upper().rename("name").reset_index().drop_duplicates()

    by_trust = [
        pairs(genes["Symbol_from_nomenclature_authority"]),
        pairs(genes["Symbol"]),
        pairs(genes["GeneID"]),
        pairs(genes["dbXrefs"].str.findall(r"ENSG\d+")),
        pairs(genes["Synonyms"].str.split("|")).drop_duplicates("name", keep=False),
    ]
    names = pd.concat(table.assign(trust=rank) for rank, table in enumerate(by_trust))
    best = names["trust"] == names.groupby("name", sort=False)["trust"].transform("min")
    return names[best & (names["name"] != "-")].set_index("name")[["symbol"]]


def _current_symbols(names: pd.Series, gene_info: Path) -> pd.Series:
    keys = (
        names.str.strip()
        .str.upper()
        .str.replace(r"^[^|]+\|(\d+)$", r"\1", regex=True)
        .str.replace(r"^(?:(ENSG\d+)\.\d+|LOC(\d+)|(\d+)\.0)$", r"\1\2\3", regex=True)
    )
    known = _kept(_names_of_genes, gene_info)
    found = keys.to_frame("name").join(known[known.index.isin(keys)], on="name")
    return found["symbol"].dropna()


def _symbols_of_probes(platform_file: Path, gene_info: Path) -> pd.DataFrame:
    """`symbol` by probe, with a missing value for a probe that has no gene."""

    def is_like(pattern: str, column: str) -> bool:
        return bool(re.fullmatch(pattern, re.sub("[^a-z]", "", column.lower())))

    table = read_platform(platform_file, lambda column: is_like("|".join(_GENE_COLUMNS), column))
    found = pd.Series(index=table.index[:0], dtype=object)
    for pattern in _GENE_COLUMNS:
        for column in table.columns:
            if is_like(pattern, column):
                cells = table[column][~table.index.isin(found.index)].dropna().astype(object)
                # A gene_assignment reads `transcript // symbol // title …`.
                names = (
                    cells.str.split("///")
                    .explode()
                    .str.replace(r"^.*? // (.*?)( // .*)?$", r"\1", regex=True)
                )
                found = pd.concat([found, _current_symbols(names, gene_info)])
    return pd.DataFrame(index=table.index).join(found.rename("symbol"))


def platform_addresses(platform: str) -> tuple[str, str]:
    """GEO's own annotation, which not every platform has, and the submitter's table."""
    if not re.fullmatch(r"GPL\d+", platform):
        raise InputError(f"`platform` must be a GEO platform such as GPL570, not {platform!r}.")
    return geo_url(platform, "annot", f"{platform}.annot.gz"), geo_record_url(platform, "data")


def _probe_table(platform: str, downloads: Downloads, patient: bool = True) -> pd.DataFrame:
    path = downloads.fetch_first(*platform_addresses(platform), patient=patient)
    return _kept(_symbols_of_probes, path, downloads.fetch_first(GENE_INFO, patient=patient))


def current_symbols(names: pd.Series, downloads: Downloads) -> pd.Series:
    """The symbols of gene names or ids, under the index of `names`. Unknown names are left out."""
    return _current_symbols(names, downloads.fetch(GENE_INFO))


def probe_symbols(probes: pd.Series, platform: str, downloads: Downloads) -> pd.Series:
    """The same for probes. One of several genes is repeated."""
    known = _probe_table(platform, downloads).rename(index=str)
    return probes.to_frame("probe").join(known, on="probe")["symbol"].dropna()


def symbols_of(
    features: Iterable[object], downloads: Downloads, platform: str | None = None, patient: bool = True
) -> pd.Series:
    """Current symbols by feature: repeated for a probe of several genes, absent for a feature of none.

    Features may be probes of `platform`, symbols, aliases, Entrez ids or Ensembl ids. Unless `patient`, a failed
    download is not tried again.
    """
    ids = pd.Index([str(feature) for feature in features], dtype=object, name="feature").unique()
    assumed = DEFAULT_PLATFORM if platform is None and ids.str.endswith("_at").any() else None
    source = platform or assumed
    probes = _probe_table(source, downloads, patient)["symbol"] if source else pd.Series(dtype=object)
    probes = probes[probes.index.isin(ids)]
    others = ids[~ids.isin(probes.index)].to_series()
    parts = (
        [probes, _current_symbols(others, downloads.fetch_first(GENE_INFO, patient=patient))]
        if len(others)
        else [probes]
    )
    found = pd.concat([part.astype(object) for part in parts]).rename("symbol").rename_axis("feature")
    if found.index.nunique() < LEAST_KNOWN_SHARE * len(ids):
        tried = f"probes of {source}, " if source else ""
        raise InputError(
            f"Features such as {some(ids[~ids.isin(found.index)], 3)} are not {tried}human gene symbols, Entrez "
            "ids or Ensembl ids. Set the key `platform` to the array's GEO platform, such as GPL6244."
        )
    pairs = found.dropna().reset_index().drop_duplicates()
    return pairs.iloc[ids.get_indexer(pairs["feature"]).argsort(kind="stable")].set_index("feature")["symbol"]


def _go_sets(annotations: Path, terms: Path, gene_info: Path) -> pd.DataFrame:
    named = pd.DataFrame(_GO_TERM.findall(terms.read_text("utf-8")), columns=["id", "name", "ontology"])
    gaf = pd.read_csv(
        annotations,
        sep="\t",
        comment="!",
        header=None,
        usecols=[2, 3, 4],
        dtype=str,
        na_filter=False,
        quoting=3,
    ).set_axis(["gene", "qualifier", "id"], axis=1)
    gaf = gaf.drop_duplicates()
    affirmed = gaf[~gaf["qualifier"].str.contains("NOT")].set_index("id")["gene"]
    genes = _current_symbols(affirmed, gene_info).groupby("id").agg(lambda symbols: sorted(set(symbols)))
    sets = named.set_index("id").replace({"ontology": _ONTOLOGIES}).join(genes.rename("genes"), how="inner")
    if len(sets) < 0.99 * len(genes):
        raise InputError(
            f"{terms} lacks terms such as {some(genes.index.difference(sets.index))}. Download it again."
        )
    return sets.sort_index()


def gene_ontology(downloads: Downloads) -> pd.DataFrame:
    """`name`, `ontology` (BP, MF or CC) and `genes` (a list of symbols) by GO id. Direct annotations only."""
    sets = _kept(_go_sets, *map(downloads.fetch, (GO_ANNOTATIONS, GO_TERMS, GENE_INFO)))
    return sets.assign(genes=sets["genes"].map(list))


def prefetch_symbols(downloads: Downloads, platform: str | None = None) -> None:
    """Download and digest all that `symbols_of` needs for gene ids and that platform's probes."""
    _kept(_names_of_genes, downloads.fetch(GENE_INFO))
    if platform:
        _probe_table(platform, downloads)


def prefetch(downloads: Downloads, platform: str | None = None) -> None:
    """Download and digest all that `gene_ontology` and `symbols_of` need, so that they then work offline."""
    prefetch_symbols(downloads, platform or DEFAULT_PLATFORM)
    gene_ontology(downloads)
