"""Writers of files in the formats of GEO, NCBI Gene and the Gene Ontology, for the test mirror."""

import gzip
from itertools import zip_longest

import numpy as np
import pyarrow as pa
from pyarrow import csv

from sigproof.datasets import annotation
from sigproof.datasets.download import geo_url, relative_path


def place(folder, url):
    path = folder / relative_path(url)
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def writer(path):
    return gzip.GzipFile(path, "wb", compresslevel=1, mtime=0) if path.suffix == ".gz" else path.open("wb")


def write_lines(path, lines):
    with writer(path) as file:
        file.write("".join(f"{line}\n" for line in lines).encode())


def write_values(file, values, decimals=4):
    """Samples × features as one line a feature, with quoted ids and no header."""
    numbers = values.to_numpy()
    numbers = np.ascontiguousarray(
        numbers.round(decimals).astype("f4") if numbers.dtype.kind == "f" else numbers
    )
    columns = [pa.array(values.columns.astype(str)), *(pa.array(row, from_pandas=True) for row in numbers)]
    table = pa.table(columns, [str(position) for position in range(len(columns))])
    csv.write_csv(table, file, csv.WriteOptions(include_header=False, delimiter="\t"))


def write_matrix(path, values, corner="feature"):
    """A table of features × samples. Without a `corner` the header is one field short, as R writes it."""
    with writer(path) as file:
        file.write(("\t".join([*filter(None, [corner]), *values.index]) + "\n").encode())
        write_values(file, values)


def write_series_matrix(path, values, characteristics=(), platform="GPL570", files=(), decimals=4, **fields):
    """`values` is samples × features, and `characteristics` has a list of cells for each sample.

    `fields` are further header rows, such as title=[…].
    """

    def row(name, cells):
        return "\t".join([name, *(f'"{cell}"' for cell in cells)]) + "\n"

    ids = list(values.index)
    fields = {"title": ids, "geo_accession": ids, "platform_id": [platform] * len(ids)} | fields
    header = [
        row("!Series_title", ["Simulated expression, for tests"]),
        *(row("!Series_supplementary_file", [link.replace("https:", "ftp:")]) for link in files),
        "\n",
        *(row(f"!Sample_{name}", cells) for name, cells in fields.items()),
        *(row("!Sample_characteristics_ch1", cells) for cells in zip_longest(*characteristics, fillvalue="")),
        "!series_matrix_table_begin\n",
        row('"ID_REF"', ids),
    ]
    with writer(path) as file:
        file.write("".join(header).encode())
        if len(values.columns):
            write_values(file, values, decimals)
        file.write(b"!series_matrix_table_end\n")


def write_platform(folder, platform, probes):
    """`probes` has `symbol` and `entrez`, with several genes joined by ///."""
    cells = probes[["symbol", "entrez"]].replace(" /// ", "///", regex=True)
    write_lines(
        place(folder, geo_url(platform, "annot", f"{platform}.annot.gz")),
        [
            "^Annotation",
            f"!Annotation_platform = {platform}",
            "!platform_table_begin",
            "ID\tGene title\tGene symbol\tGene ID",
            *(f"{probe}\t\t{symbol}\t{entrez}" for probe, symbol, entrez in cells.itertuples()),
            "!platform_table_end",
        ],
    )


def ensembl_id(entrez):
    """A made-up id of the right form."""
    return f"ENSG{int(entrez):011}"


def write_gene_info(folder, genes):
    """`genes` has `entrez` and `aliases` by symbol."""
    header = "#tax_id\tGeneID\tSymbol\tLocusTag\tSynonyms\tdbXrefs\tSymbol_from_nomenclature_authority"
    rows = (
        f"9606\t{entrez}\t{symbol}\t-\t{aliases or '-'}\tMIM:1|Ensembl:{ensembl_id(entrez)}\t{symbol}"
        for symbol, entrez, aliases in genes[["entrez", "aliases"]].itertuples()
    )
    write_lines(place(folder, annotation.GENE_INFO), [header, *rows])


def write_gene_ontology(folder, terms, sets, negated=()):
    """`terms` has `term` and `ontology` by GO id; `sets` maps ids to symbols; `negated` lists (id, symbol)."""
    spaces = {"BP": "biological_process", "MF": "molecular_function", "CC": "cellular_component"}
    stanzas = (
        f"\n[Term]\nid: {go_id}\nname: {name}\nnamespace: {spaces[ontology]}"
        for go_id, name, ontology in terms[["term", "ontology"]].itertuples()
    )
    write_lines(place(folder, annotation.GO_TERMS), ["format-version: 1.2", *stanzas])
    rows = [(go_id, gene, "involved_in") for go_id, genes in sets.items() for gene in genes]
    rows += [(go_id, gene, "NOT|involved_in") for go_id, gene in negated]
    lines = (f"UniProtKB\tP0\t{gene}\t{qualifier}\t{go_id}\tPMID:1\tIDA" for go_id, gene, qualifier in rows)
    write_lines(place(folder, annotation.GO_ANNOTATIONS), ["!gaf-version: 2.2", *lines])
