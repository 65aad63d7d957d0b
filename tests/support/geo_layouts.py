"""Sources as they might really be, for those whose layout nobody has confirmed. All values are simulated.

Nothing here comes from sigproof: addresses, keys and spellings are written out, so they can contradict it.
Each function gives contents by address, for `Loopback`.
"""

import gzip

import numpy as np
import pandas as pd

GEO = "https://ftp.ncbi.nlm.nih.gov/geo"
RELAPSE_SERIES = f"{GEO}/series/GSE159nnn/GSE159426"
GENES = pd.DataFrame(
    {
        "symbol": ["PSMB1", "PSMB5", *(f"GENE{number}" for number in range(3, 41))],
        "entrez": [str(number) for number in range(1, 41)],  # as small as row numbers, like real ones
        "ensembl": [f"ENSG{number:011}" for number in range(501, 541)],
        "probe": [f"{number}_s_at" for number in range(200001, 200041)],
        "cluster": [str(number) for number in range(2315501, 2315541)],
    }
)


def packed(text):
    return gzip.compress(text.encode(), 1, mtime=0)


def as_tsv(table, **options):
    return table.to_csv(sep="\t", **options)


def series_matrix(samples, platform, series_files=(), values=None):
    """`samples` has GEO's own fields under names that start with `!`, and characteristics under any other."""
    lines = [
        '!Series_title\t"simulated"',
        *(f'!Series_supplementary_file\t"{link}"' for link in series_files),
    ]
    for name, cells in samples.assign(**{"!geo_accession": samples.index, "!platform_id": platform}).items():
        field, prefix = (name[1:], "") if name[0] == "!" else ("characteristics_ch1", f"{name}: ")
        quoted = ('""' if pd.isna(cell) else f'"{prefix}{cell}"' for cell in cells)
        lines.append("\t".join([f"!Sample_{field}", *quoted]))
    table = as_tsv(pd.DataFrame(columns=samples.index) if values is None else values, index_label="ID_REF")
    return packed("\n".join([*lines, "!series_matrix_table_begin", f"{table}!series_matrix_table_end\n"]))


def _platform(ids, symbols_under):
    table = as_tsv(pd.DataFrame({"ID": ids, symbols_under: GENES["symbol"]}), index=False)
    return f"^PLATFORM = GPL\n!platform_table_begin\n{table}!platform_table_end\n"


def annotation():
    genes = {
        "#tax_id": 9606,
        "GeneID": GENES["entrez"],
        "Symbol": GENES["symbol"],
        "Synonyms": "OLD" + GENES["entrez"],
        "dbXrefs": "Ensembl:" + GENES["ensembl"],
        "Symbol_from_nomenclature_authority": GENES["symbol"],
    }
    record = "https://www.ncbi.nlm.nih.gov/geo/query/acc.cgi?targ=self&acc=GPL5175&form=text&view=data"
    return {
        "https://ftp.ncbi.nlm.nih.gov/gene/DATA/GENE_INFO/Mammalia/Homo_sapiens.gene_info.gz": packed(
            as_tsv(pd.DataFrame(genes), index=False)
        ),
        f"{GEO}/platforms/GPLnnn/GPL570/annot/GPL570.annot.gz": packed(
            _platform(GENES["probe"], "Gene symbol")
        ),
        f"{GEO}/platforms/GPL6nnn/GPL6244/annot/GPL6244.annot.gz": packed(
            _platform(GENES["cluster"], "Gene symbol")
        ),
        record: _platform(GENES["cluster"], "gene_assignment").encode(),
    }


def _ids(first, count):
    return pd.Index([f"GSM{number}" for number in range(first, first + count)])


def _levels(ids, rows):
    return pd.DataFrame(
        np.random.default_rng(1).normal(7, 1, (len(rows), len(ids))).round(3), list(rows), ids
    )


def _counts(ids, shallow):
    """Genes × samples. A sample has about 8 million reads, or 0.8 million if it is `shallow`."""
    counts = np.random.default_rng(1).poisson(np.where(shallow, 2e4, 2e5), (len(GENES), len(ids)))
    return pd.DataFrame(counts, GENES["ensembl"], ids)


# GSE159426 as its paper describes it: 53 patients who pass the read check, 5 who fail, and two relapses.
PROFILES = pd.DataFrame(
    {
        "patient": [111, 115, *range(1, 57), 111, 115],
        "response": [
            "PR",
            "MR",
            *np.repeat(["CR", "VGPR", "PR", "MR", "CR", "MR"], [11, 17, 11, 12, 2, 3]),
            "PR",
            "MR",
        ],
        "shallow": np.repeat([False, True, False], [53, 5, 2]),
        "relapse": np.repeat([False, True], [58, 2]),
    },
    _ids(4829001, 60),
)
PROFILE_COUNTS = _counts(PROFILES.index, PROFILES["shallow"])


def gse159426(samples, values="table"):
    """`values` is "table" (named by title), "unnamed table", "htseq" or "star" (a file each), or "ncbi"."""
    counts, files, links = PROFILE_COUNTS[samples.index], {}, []
    if values.endswith("table"):
        links = [
            f"{RELAPSE_SERIES}/suppl/GSE159426_{name}.csv.gz" for name in ("normalized_counts", "STAR_counts")
        ]
        names = (
            samples["!title"] if values == "table" else [f"lib{n}x" for n in range(900, 900 + len(samples))]
        )
        files[links[1]] = packed(counts.set_axis(names, axis=1).iloc[:, ::-1].to_csv())
    elif values in ("htseq", "star"):
        ending = {"htseq": "htseq.txt", "star": "ReadsPerGene.out.tab"}[values]
        own = [f"{GEO}/samples/GSM4829nnn/{sample}/suppl/{sample}_{ending}.gz" for sample in samples.index]
        for link, (_, column) in zip(own, counts.items(), strict=True):
            star = "N_unmapped\t9000000\t9000000\t9000000\n" + as_tsv(
                column.to_frame().assign(a=1, b=2), header=False
            )
            files[link] = packed(
                star if values == "star" else as_tsv(column, header=False) + "__no_feature\t9000000\n"
            )
        samples = samples.assign(**{"!supplementary_file_1": [link.replace("https", "ftp") for link in own]})
        links = [f"{RELAPSE_SERIES}/suppl/GSE159426_RAW.tar"]
    query = "type=rnaseq_counts&acc=GSE159426&format=file&file=GSE159426_raw_counts_GRCh38.p13_NCBI.tsv.gz"
    by_entrez = as_tsv(counts.set_axis(GENES["entrez"]), index_label="GeneID")
    return files | {
        f"https://www.ncbi.nlm.nih.gov/geo/download/?{query}": packed(by_entrez),
        f"{RELAPSE_SERIES}/matrix/GSE159426_series_matrix.txt.gz": series_matrix(samples, "GPL21290", links),
    }


def gse120795(tissues, **keys):
    """`tissues` has each sample's source. The first is shallow."""
    folder, ids = f"{GEO}/series/GSE120nnn/GSE120795", _ids(3415001, len(tissues))
    names = [f"X-{number}_S1" for number in range(len(ids))]
    samples = pd.DataFrame({"!title": ids, "!source_name_ch1": tissues, "!description": names} | keys, ids)
    counts = _counts([f"{name}.fastq.gz" for name in names], np.arange(len(ids)) == 0)
    link = f"{folder}/suppl/GSE120795_total_norms_raw_counts.tsv.gz"
    return {
        link: packed(as_tsv(counts, index_label=False)),
        f"{folder}/matrix/GSE120795_series_matrix.txt.gz": series_matrix(samples, "GPL21290", [link]),
    }


EXON_LEVELS = _levels(_ids(1336382, 67), GENES["symbol"])


def gse55145(row_ids, **row_columns):
    folder, numbers = f"{GEO}/series/GSE55nnn/GSE55145", [f"ifm67_{number:02}" for number in range(1, 68)]
    codes = np.repeat(["RCIF", "CR un", "RCEP", "TBRP", "RMin", "stable", "Prog"], [10, 6, 8, 15, 6, 10, 12])
    samples = pd.DataFrame(
        {
            "!title": [f"{number}_VELCADE MM_61{n}_3" for n, number in enumerate(numbers)],
            "post-induction (bortezomib) treatment response": [f"{code} (as explained)" for code in codes],
        },
        EXON_LEVELS.columns,
    )
    table = EXON_LEVELS.set_axis([f"{number}.CEL" for number in numbers], axis=1).set_axis(list(row_ids))
    table = table.assign(**{name: list(cells) for name, cells in row_columns.items()})
    link = f"{folder}/suppl/GSE55145_matrix_ifm67.txt.gz"
    return {
        link: packed("a remark\n" * 4 + as_tsv(table, index_label="probeset")),
        f"{folder}/matrix/GSE55145_series_matrix.txt.gz": series_matrix(samples, "GPL5175", [link]),
    }


def gse23501(**keys):
    ids = _ids(575635, 69)
    outcome = {
        "overall_survival (years)": np.linspace(0.1, 5, 69).round(2),
        "code_os": np.repeat(["Dead", "alive"], [13, 56]),
    }
    samples = pd.DataFrame({"!title": ids} | outcome | keys, ids).dropna(axis=1, how="all")
    matrix = series_matrix(samples, "GPL570", values=_levels(ids, GENES["probe"]))
    return {f"{GEO}/series/GSE23nnn/GSE23501/matrix/GSE23501_series_matrix.txt.gz": matrix}


MONTHS = np.r_[np.linspace(1, 24, 147).round(3), np.full(4, np.nan)]  # to progression, in E-MTAB-4032


def with_commas(numbers):
    return ["" if np.isnan(number) else f"{number:g}".replace(".", ",") for number in numbers]


def emtab4032(columns, folder="https://ftp.ebi.ac.uk/biostudies/fire/E-MTAB-/032/E-MTAB-4032/Files"):
    sdrf = pd.DataFrame({"Source Name": [f"case {number}" for number in range(151)]} | columns)
    sdrf["Array Data File"] = [f"MM-10-{number:03}.CEL" for number in range(151)]
    values = _levels([f"MM-10-{number:02}" for number in range(151)], GENES["cluster"])
    return {
        f"{folder}/E-MTAB-4032.sdrf.txt": as_tsv(sdrf, index=False).encode(),
        f"{folder}/training_set.txt": as_tsv(values.iloc[:, :90], index_label=False).encode(),
        f"{folder}/validation_set.txt": as_tsv(values.iloc[:, 90:], index_label=False).encode(),
    }


def etabm1138(rows):
    """`rows` has a source, a remark and a data file each. Each file holds its own name."""
    folder = "https://www.ebi.ac.uk/biostudies/files/E-TABM-1138"
    sdrf = pd.DataFrame(rows, columns=["Source Name", "Comment [sample]", "Array Data File"])
    files = {f"{folder}/{name}": name.encode() for name in sdrf["Array Data File"]}
    return files | {f"{folder}/E-TABM-1138.sdrf.txt": as_tsv(sdrf, index=False).encode()}
