"""One invented cohort, written as each portal and tool writes it. A writer returns the arguments of `init`."""

from pathlib import Path

import pandas as pd

R_OBJECTS = Path(__file__).parents[1] / "cases/r-objects"
COUNTS = pd.read_table(R_OBJECTS / "counts.tsv")  # genes × samples
SAMPLES = pd.read_table(R_OBJECTS / "samples.tsv").rename_axis("sample")
DEAD = SAMPLES["event"] == "Dead"
PATIENTS = pd.Series([f"TCGA-ZZ-00{name[1:]}" for name in SAMPLES.index], SAMPLES.index)


def write(path, table, before="", after="", **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(before + table.to_csv(sep="\t", **options) + after)
    return path


def samples_file(folder):
    return write(folder / "samples.tsv", SAMPLES[["time", "event"]])


def plain(folder):
    return [write(folder / "counts.tsv", COUNTS), samples_file(folder)]


def _with_comments(path, table):
    lines = ["Name", "What it means", "STRING", "1"]
    comments = "".join("#" + "\t".join([line] * table.shape[1]) + "\n" for line in lines)
    write(path, table, comments, index=False)


def cbioportal(folder):
    patients = "case " + SAMPLES.index.to_series()
    status = DEAD.map({True: "1:DECEASED", False: "0:LIVING"})
    clinical = {"PATIENT_ID": patients, "OS_STATUS": status, "OS_MONTHS": SAMPLES["time"], "AGE": "[Unknown]"}
    _with_comments(folder / "data_clinical_patient.txt", pd.DataFrame(clinical).iloc[::-1])
    _with_comments(
        folder / "data_clinical_sample.txt",
        pd.DataFrame({"PATIENT_ID": patients, "SAMPLE_ID": patients.index}),
    )
    genes = pd.MultiIndex.from_arrays(
        [COUNTS.index, range(101, 113)], names=["Hugo_Symbol", "Entrez_Gene_Id"]
    )
    write(folder / "data_mrna_seq_v2_rsem.txt", COUNTS.set_axis(genes))
    write(folder / "data_mrna_agilent_microarray.txt", COUNTS.set_axis(genes).iloc[:, :9])
    write(folder / "data_mrna_seq_v2_rsem_zscores_ref_all_samples.txt", -COUNTS.set_axis(genes))
    write(folder / "data_mrna_seq_v2_rsem_normal_samples.txt", pd.concat([COUNTS, COUNTS], axis=1))
    return [folder]


def _aliquots():
    """Each patient's tumour, and for some a normal tissue, a metastasis or a second vial, with other values."""
    parts = {
        "06A": COUNTS.iloc[:, :2] + 1,
        "11A": COUNTS.iloc[:, :5] + 2,
        "01B": COUNTS.iloc[:, 1:4] + 3,
        "01A": COUNTS,
    }
    return pd.concat([part.rename(columns=PATIENTS + f"-{kind}") for kind, part in parts.items()], axis=1)


def xena(folder):
    values = _aliquots()
    sample_of = values.columns.str[:12].map(dict(zip(PATIENTS, PATIENTS.index, strict=True)))
    survival = pd.DataFrame({"OS": DEAD.astype(int), "_PATIENT": PATIENTS, "OS.time": SAMPLES["time"]})
    survival = survival.loc[sample_of].set_axis(values.columns.rename("sample")).sort_index()
    values = values.rename(columns=lambda name: f"{name}-11R-A41B-07".replace("-", ".").lower())
    return [
        write(folder / "star_counts.tsv", values, index_label="Ensembl_ID"),
        write(folder / "survival.tsv", survival),
    ]


def gdc(folder):
    sheet = []
    for number, (sample, counts) in enumerate(_aliquots().items()):
        name = f"f{number}.rna_seq.augmented_star_gene_counts.tsv"
        table = pd.DataFrame(
            {
                "gene_name": "X",
                "gene_type": "lncRNA",
                "unstranded": counts,
                "stranded_first": 1,
                "tpm_unstranded": 0.5,
            }
        )
        header, body = table.to_csv(sep="\t", index_label="gene_id").split("\n", 1)
        (file := folder / "gdc_download" / f"id{number}" / name).parent.mkdir(parents=True)
        file.write_text(f"# gene-model: GENCODE v36\n{header}\nN_unmapped\t\t\t9\t9\t\n{body}")
        sheet.append(
            {"File ID": f"id{number}", "File Name": name, "Case ID": sample[:12], "Sample ID": sample}
        )
    write(folder / "gdc_sample_sheet.2025-01-01.tsv", pd.DataFrame(sheet), index=False)
    cases = pd.DataFrame(
        {
            "cases.case_id": "uuid" + PATIENTS,
            "cases.submitter_id": PATIENTS,
            "demographic.vital_status": SAMPLES["event"],
            "demographic.days_to_death": SAMPLES["time"].where(DEAD),
            "diagnoses.days_to_last_follow_up": SAMPLES["time"].mask(DEAD, 7),
            "diagnoses.diagnosis_is_primary_disease": "true",
            "treatments.treatment_or_therapy": "yes",
        }
    )
    relapses = cases.assign(
        **{"diagnoses.days_to_last_follow_up": 3, "diagnoses.diagnosis_is_primary_disease": "false"}
    )
    rows = pd.concat([cases, cases.iloc[:9].replace("yes", "no"), relapses.iloc[:4]])
    write(folder / "clinical.cart.2025-01-01" / "clinical.tsv", rows, index=False, na_rep="'--")
    return [folder]


def _each_sample(name, label, columns, **options):
    """None among the columns stands for the counts."""

    def writer(folder):
        for sample, counts in COUNTS.items():
            table = pd.DataFrame({key: counts if value is None else value for key, value in columns.items()})
            write(folder / "tool" / name.format(sample), table, index_label=label, **options)
        return [folder / "tool", samples_file(folder)]

    return writer


TOOLS = {
    "salmon": _each_sample(
        "{}_quant/quant.sf",
        "Name",
        {"Length": 900, "EffectiveLength": 712.125, "TPM": 0.25, "NumReads": None},
    ),
    "kallisto": _each_sample(
        "{}/abundance.tsv", "target_id", {"length": 900, "eff_length": 712.5, "est_counts": None, "tpm": 0.25}
    ),
    "rsem": _each_sample(
        "{}.genes.results",
        "gene_id",
        {
            "transcript_id(s)": "T1,T2",
            "length": 900.5,
            "expected_count": None,
            "TPM": 0.25,
            "posterior_mean_count": 2,
        },
    ),
    "star": _each_sample(
        "{}_ReadsPerGene.out.tab",
        None,
        {"a": None, "b": 1, "c": 2},
        header=False,
        before="N_unmapped\t9\t9\t9\n",
    ),
    "htseq": _each_sample("{}.hg38.txt", None, {"a": None}, header=False, after="__no_feature\t900\n"),
}


def nf_core(folder):
    table = COUNTS.assign(gene_name="X")[["gene_name", *COUNTS]]
    return [
        write(folder / "salmon.merged.gene_counts.tsv", table, index_label="gene_id"),
        samples_file(folder),
    ]


def featurecounts(folder):
    paths = COUNTS.rename(columns="/data/star/{}/Aligned.sortedByCoord.out.bam".format)
    table = pd.DataFrame({"Chr": "1;1", "Start": 5, "End": 9, "Strand": "+", "Length": 5}, COUNTS.index).join(
        paths
    )
    return [
        write(folder / "counts.txt", table, "# Program:featureCounts\n", index_label="Geneid"),
        samples_file(folder),
    ]


def h5ad(folder, layer=None):
    import anndata
    from scipy.sparse import csr_matrix

    counts = COUNTS.T.to_numpy("float32")
    obs = SAMPLES.drop(columns="smoker").rename_axis(None).assign(sample="tumour")
    data = anndata.AnnData(
        -counts if layer else counts, obs, COUNTS[[]], layers={"counts": csr_matrix(counts)}
    )
    data.write_h5ad(folder / "cohort.h5ad")
    return [folder / "cohort.h5ad", *(["--layer", layer] if layer else [])]


def series_matrix(folder):
    """RNA-seq: the matrix has the outcomes, and a table of counts has parts of the titles for names."""
    ids = [f"GSM1{name[1:]}" for name in SAMPLES.index]
    lines = [
        ["!Sample_title", *(f"Tumour ({name})" for name in SAMPLES.index)],
        ["!Sample_geo_accession", *ids],
        *(
            ["!Sample_characteristics_ch1", *(f"{key}: {cell}" for cell in SAMPLES[key])]
            for key in ("time", "event")
        ),
        ["!series_matrix_table_begin"],
        ["ID_REF", *ids],
        ["!series_matrix_table_end"],
    ]
    (folder / "matrix.txt").write_text("".join("\t".join(line) + "\n" for line in lines))
    return [write(folder / "counts.tsv", COUNTS.iloc[:, ::-1]), folder / "matrix.txt"]


def _encoded(encoding):
    def writer(folder):
        for name, table in (("counts", COUNTS.assign(Größe="µ")), ("samples", SAMPLES)):
            table.to_csv(folder / name, sep="\t", encoding=encoding, lineterminator="\r\n")
        return [folder / "counts", folder / "samples"]

    return writer


def _r(*names):
    return lambda folder: [R_OBJECTS / name for name in names]


BOTH_TABLES = ("one_table", "eset", "getgeo", "experiment", "frame_assay", "deseq", "edger")
WRITERS = {
    **{
        writer.__name__: writer
        for writer in (cbioportal, xena, gdc, nf_core, featurecounts, h5ad, series_matrix)
    },
    **TOOLS,
    "sparse h5ad": lambda folder: h5ad(folder, "counts"),
    **{encoding: _encoded(encoding) for encoding in ("cp1252", "utf-16")},
    **{f"R {name}": _r(f"{name}.rds", "samples.rds") for name in ("matrix", "transposed", "sparse", "frame")},
    **{f"R {name}": _r(f"{name}.rds") for name in BOTH_TABLES},
    "R workspace": _r("workspace.RData"),
    "R layer": lambda folder: [R_OBJECTS / "two_matrices.RData", "--layer", "raw"],
}
