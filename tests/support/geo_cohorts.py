"""Each cohort's files for the test mirror, with the oddities that the real ones are known to have."""

import gzip
import io
import shutil

import numpy as np
import pandas as pd
import xlwt

from sigproof.datasets import arrayexpress, gse24080, ubels
from sigproof.datasets.download import geo_record_url, geo_url
from support import r_files
from support.cel_files import write_arrays
from support.geo_files import (
    ensembl_id,
    place,
    write_lines,
    write_matrix,
    write_platform,
    write_series_matrix,
)
from support.planted import excess_events

DUPLICATES = {
    "GSM575679": "GSM275171",
    "GSM575689": "GSM275205",
    "GSM575696": "GSM275290",
    "GSM575698": "GSM275288",
}
HOVON_CLUSTERS = {"CD-1": 13, "CD-2": 34, "CTA": 22, "HY": 80, "MF": 32, "MS": 33, "Myeloid": 40, "NFκB": 39}
HOVON_CLUSTERS |= {"None": 9, "PR": 15, "PRL3": 2, "SOCS3/PRL3": 9}
LAST_U133A_PROBE = "222384_at"


def matrix_path(folder, stem):
    return place(folder, geo_url(stem.partition("-")[0], "matrix", f"{stem}_series_matrix.txt.gz"))


def supplement_url(name):
    return geo_url(name.partition("_")[0], "suppl", name)


def gsm(first, count):
    return [f"GSM{number}" for number in range(first, first + count)]


def cells(table, separator=": ", missing=None):
    """Each row as `key: value` cells. A missing value is written as `missing`, or its cell is left out."""
    rows = table.astype(object).where(table.notna(), missing).to_dict("records")
    return [
        [
            f"{key}{separator}{str(value).removesuffix('.0')}"
            for key, value in row.items()
            if value is not None
        ]
        for row in rows
    ]


def verbatim(table):
    return [list(row.dropna()) for _, row in table.filter(like="characteristics_").iterrows()]


class Cohorts:
    def __init__(self, folder, data, chip):
        self.folder, self.data, self.chip, self.rng = folder, data, chip, chip.rng

    def write_all(self, cel):
        patients = self.ubels()
        self.uams(patients)
        self.hovon(patients, cel)
        self.lymphoma()
        self.gse9782()
        self.gse68871()
        self.gse55145()
        self.rna_seq()
        self.emtab4032()
        self.registered()

    def real(self, name):
        return pd.read_csv(self.data / name / "samples.tsv", sep="\t", index_col=0)

    def shuffled(self, counts):
        return self.rng.permutation(np.repeat(np.array(list(counts), object), list(counts.values())))

    def series(self, stem, values, characteristics=(), **details):
        write_series_matrix(matrix_path(self.folder, stem), values, characteristics, **details)

    def ubels(self):
        for name in (ubels.SURVIVAL, ubels.folds_file("Bortezomib")):
            shutil.copyfile(self.data / "ubels" / name, place(self.folder, f"{ubels.REPOSITORY}/{name}"))
        patients = pd.read_csv(self.data / "ubels/patients.tsv", sep="\t", index_col="sampleID")
        risk, treated = excess_events(patients["efs"], patients["efsi"]), patients["bortezomib"] == "YES"
        return patients.assign(risk=risk, benefit=np.where(treated, -risk, risk), response=patients["efsi"])

    def myeloma_values(self, samples, patients):
        return self.chip.log2_values(samples, **patients[["risk", "benefit", "response"]].reindex(samples))

    def uams(self, patients):
        """GSE2658 is linear and has missing cells. GSE24080 has mostly the same patients, on the log2 scale."""
        first, second = self.real("myeloma/GSE2658"), self.real("myeloma/GSE24080")
        values = self.myeloma_values(first.index, patients)
        linear = np.exp2(values)
        gap = "1552256_a_at" if "1552256_a_at" in linear else linear.columns[0]
        linear.loc[first["data_row_count"] < 54675, gap] = np.nan
        self.series(
            "GSE2658",
            linear,
            verbatim(first),
            title=first["title"],
            decimals=1,
            supplementary_file=["NONE"] * 559,
        )

        unshared = second["gse2658_sample"].isna().to_numpy()
        values = values.reindex(second["gse2658_sample"]).set_axis(second.index)
        values.loc[unshared] = self.chip.log2_values(second.index[unshared])
        values += 0.1 * self.rng.standard_normal(values.shape, dtype=np.float32)
        self.gse24080(second, values)

    def gse24080(self, real, values):
        self.series("GSE24080", values, verbatim(real), title=real["title"], files=[gse24080.SHEET])
        sheet = real.loc[:, "CELfilename":"OS (months)"].assign(PATID="hospital-id", BIRTH="1900-01-01")
        workbook, packed = xlwt.Workbook(), io.BytesIO()
        page = workbook.add_sheet("ClinInfo")
        for line, row in enumerate([sheet.columns, *sheet.astype(object).to_numpy()]):
            for position, cell in enumerate(row):
                page.write(line, position, None if pd.isna(cell) else cell)
        workbook.save(packed)
        place(self.folder, gse24080.SHEET).write_bytes(gzip.compress(packed.getvalue(), mtime=0))

    def hovon(self, patients, cel):
        """ISS is not in the shared data. It is dealt out so that the PAD arm has Borisov's counts."""
        real = self.real("myeloma/GSE19784")
        early = real[real.index.str.startswith("GSM49")]
        keys = pd.DataFrame({"iss": None, "cluster": self.shuffled(HOVON_CLUSTERS)}, real.index)
        for event, counts in ((1, {"I": 32, "II": 33, "III": 29}), (0, {"I": 29, "II": 18, "III": 12})):
            group = early.index[(early["arm"] == "PAD") & (early["efsi"] == event)]
            stages = self.shuffled(counts | {"nd": max(0, len(group) - sum(counts.values()))})
            keys.loc[group, "iss"] = stages[: len(group)]
        rest = early.index[early["arm"] != "PAD"]
        totals = pd.Series({"I": 122, "II": 88, "III": 83, "nd": 27}).sub(
            keys["iss"].value_counts(), fill_value=0
        )
        keys.loc[rest, "iss"] = self.shuffled(totals.astype(int).to_dict())

        values = self.myeloma_values(real.index, patients)
        links = [geo_url(sample, "suppl", f"{sample}.CEL.gz") for sample in real.index]
        self.series("GSE19784", values, cells(keys), supplementary_file=links)
        trained_on = [
            *real.index[real["in_expression"] == 1],
            *(f"EMC00000{number}" for number in range(1, 9)),
        ]
        r_files.write_training_arrays(self.folder, trained_on)

        extra = patients.index[patients.index.str.startswith("BL")]
        sdrf = [
            f"patient {number}\t{patient}\t{patient}_baseline.CEL" for number, patient in enumerate(extra)
        ]
        write_lines(
            place(self.folder, arrayexpress.file_url("E-TABM-1138", "E-TABM-1138.sdrf.txt")),
            ["Source Name\tHybridization Name\tArray Data File", *sdrf],
        )
        if cel:
            links += [arrayexpress.file_url("E-TABM-1138", f"{patient}_baseline.CEL") for patient in extra]
            write_arrays(
                self.folder, links, pd.concat([values, self.myeloma_values(extra, patients)]), self.rng
            )

    def lymphoma_keys(self, real):
        clinical = {
            "Submitting diagnosis": "DLBCL",
            "Final microarray diagnosis": real["coo"] + " DLBCL",
            "Follow up status": real["event"].map({1: "DEAD", 0: "ALIVE"}),
            "Follow up years": real["time"],
            "Chemotherapy": real["arm"] + "-Like Regimen",
            "ECOG performance status": real["ecog"],
            "Stage": real["stage"],
            "LDH ratio": real["ldh_ratio"],
            "Number of extranodal sites": real["extranodal_sites"],
        }
        keys = pd.DataFrame({"Gender": real["sex"], "Age": real["age"], "Tissue": "lymph node"})
        return keys.join(pd.DataFrame(clinical).add_prefix("Clinical info: "))

    def lymphoma(self):
        real = self.real("cohorts/GSE10846")
        keys = self.lymphoma_keys(real).reindex([*real.index, *gsm(361239, 6)])
        risk = pd.Series(excess_events(real["time"], real["event"]), real.index).reindex(keys.index)
        values = self.chip.log2_values(keys.index, risk=risk)
        self.series("GSE10846", values, cells(keys, missing="NA"))

        ids, rng = gsm(575635, 69), self.rng
        status = self.shuffled({"dead": 13, "alive": 56})
        years = np.where(status == "dead", rng.uniform(0.1, 2, 69), rng.uniform(0.5, 5, 69)).round(2)
        keys = {
            "age": rng.integers(25, 88, 69),
            "gender": self.shuffled({"M": 49, "F": 20}),
            "ipi_stage": rng.integers(1, 5, 69),
            "molecular_subtype_by_gene_expression": self.shuffled({"GCB": 40, "ABC": 20, "Unclassified": 9}),
            "txprimary": ["R-ABVD" if sample == "GSM575663" else "R-CHOP" for sample in ids],
            "status": "CR",
            "overall_survival (years)": years,
            "code_os": status,
        }
        second = self.chip.log2_values(ids, risk=excess_events(years, status == "dead"))
        second.loc[list(DUPLICATES)] = values.loc[list(DUPLICATES.values())].to_numpy()
        self.series("GSE23501", second, cells(pd.DataFrame(keys)), decimals=2)

    def gse9782(self):
        real = self.real("myeloma/GSE9782")
        response = real["response"].fillna("IE")
        response[real["treatment"] == "Dex"] = self.shuffled({"PR": 28, "NC": 42, "IE": 6})
        keys = {
            "treatment": real["treatment"],
            "sex": real["sex"],
            "Age_at_Randomization": real["age"],
            "PGx_Response": response,
            "Did_Patient_Die(0=No,1=Yes)": real["os_event"].where(real["os_event"] == 1),
            "Days_Survived_From_Randomization": real["os_days"],
        }
        linear = np.exp2(self.chip.log2_values(real.index, response=response.isin(["CR", "PR", "MR"])))
        probes = linear.columns
        on_first = probes.str.startswith("AFFX") | (
            probes.str.match(r"2\d{5}_") & (probes <= LAST_U133A_PROBE)
        )
        chips = {
            "GPL96": linear.loc[:, on_first],
            "GPL97": linear.loc[:, ~on_first].set_axis(gsm(246787, 264)),
        }
        for platform, values in chips.items():
            details = {"platform": platform, "title": real["study_id"], "decimals": 2}
            self.series(f"GSE9782-{platform}", values, cells(pd.DataFrame(keys), " = "), **details)
            write_platform(self.folder, platform, self.chip.annotation.loc[values.columns])
        record = ["^SERIES = GSE9782", *(f"!Series_platform_id = {platform}" for platform in chips)]
        write_lines(place(self.folder, geo_record_url("GSE9782", "brief")), record)

    def gse68871(self):
        response = self.real("myeloma/GSE68871")["response"]
        values = self.chip.log2_values(response.index, response=response.isin(["CR", "nCR", "VGPR"]))
        self.series("GSE68871", values, cells(response.to_frame("response to vtd therapy")))

    def gse55145(self):
        real = self.real("myeloma/GSE55145").reindex(gsm(1336382, 67))
        response, absent = real["response_as_printed"].copy(), real["title"].isna()
        printed = response.groupby(real["response_code"]).first()
        response[absent] = printed[
            self.shuffled({"RCIF": 1, "RCEP": 1, "TBRP": 3, "RMin": 1, "stable": 1})
        ].array
        numbers = [f"ifm67_{number:02}" for number in range(1, 68)]
        keys = {
            "microarray_batch": real["microarray_batch"].ffill(),
            "post-induction (bortezomib) treatment response": response,
        }
        url = supplement_url("GSE55145_matrix_ifm67.txt.gz")
        details = {
            "platform": "GPL5175",
            "files": [url],
            "title": real["title"].fillna(pd.Series(numbers, real.index)),
        }
        self.series("GSE55145", real[[]], cells(pd.DataFrame(keys)), **details)
        values = self.chip.by_gene(
            self.chip.log2_values(numbers, response=response.str.match("RCIF|RCEP|TBRP"))
        )
        entrez = self.chip.annotation["entrez"].drop_duplicates()
        table = values.T.astype(float).round(3).assign(u133pl2_id=pd.Series(entrez.index, entrez))
        table.index = pd.RangeIndex(2_300_000, 2_300_000 + len(table), name="probeset_id")
        write_lines(place(self.folder, url), [*["# simulated"] * 4, table.to_csv(sep="\t").rstrip("\n")])

    def rna_seq(self):
        """Both count files have Ensembl ids, a short header, and file names for columns, out of order."""

        def write(name, ids, counts, keys, **fields):
            url = supplement_url(name)
            empty = pd.DataFrame(index=ids)
            self.series(
                name.partition("_")[0], empty, cells(keys), platform="GPL21290", files=[url], **fields
            )
            counts = counts.rename(index="{}.fastq.gz".format, columns=ensembl_id)
            write_matrix(place(self.folder, url), counts.sample(frac=1, random_state=self.rng), corner=None)

        passing, failing = {"CR": 11, "VGPR": 17, "PR": 11, "MR": 12}, {"CR": 2, "PR": 1, "MR": 2}
        responses = ["PR", "MR", *self.shuffled(passing), *self.shuffled(failing), "PR", "MR"]
        keys = pd.DataFrame({"treatment response": responses})
        good = keys["treatment response"].isin(["CR", "VGPR"])
        keys["treatment"] = self.rng.choice(["VCD", "PAD+VCD"], 60, p=[0.7, 0.3])
        keys.loc[[*keys.index[good][:4], *keys.index[~good][2:4]], "treatment"] = "PAD"
        keys["age"], keys["Sex"] = self.rng.integers(29, 79, 60), self.rng.choice(["male", "female"], 60)
        names = [f"MM-{number}" for number in (111, 115, *range(1, 57), "111-relapse", "115-relapse")]
        reads = np.r_[self.rng.uniform(3e6, 2e7, 53), self.rng.uniform(3e5, 2e6, 5), 9e6, 9e6]
        counts = self.chip.counts(names, reads, response=good)
        write("GSE159426_raw_counts.tsv.gz", gsm(4829000, 60), counts, keys, title=names)

        tissues = ["CD138+ cells"] * 11 + ["liver"] * 5
        names = [f"N-{number}_S{number}" for number in range(1, 17)]
        counts = self.chip.counts([name.replace("-", ".") for name in names], np.r_[1e6, np.full(15, 8e6)])
        keys = pd.DataFrame({"disease": [None] * 11 + ["healthy"] * 5, "age": range(25, 41)})
        keys["gender"] = ["M", "F"] * 8
        fields = {"description": names, "source_name_ch1": tissues}
        write("GSE120795_total_norms_raw_counts.tsv.gz", gsm(3415000, 16), counts, keys, **fields)

    def emtab4032(self):
        rng, count = self.rng, 151
        months = rng.exponential(16, count).round(1) + 0.5

        def with_commas(numbers, known):
            return [f"{number:.1f}".replace(".", ",") for number in numbers[:known]] + [""] * (count - known)

        characteristics = {
            "sex": self.shuffled({"male": 79, "female": 72}),
            "age": rng.integers(40, 88, count),
            "iss stage": self.shuffled({"1": 39, "2": 45, "3": 61, "not available": 6}),
            "ttp [months]": with_commas(months, 147),
            "overall survival (from diagnosis) [years]": with_commas(
                months + rng.exponential(25, count), 149
            ),
            "patient alive": [*self.shuffled({"No": 94, "Yes": 55}), "", ""],
        }
        numbers = range(1, count + 1)
        sdrf = pd.DataFrame(
            characteristics, pd.Index([f"P{number}" for number in numbers], name="Source Name")
        )
        sdrf = sdrf.rename(columns="Characteristics[{}]".format)
        sdrf["Array Data File"] = [f"MM-10-{number:03}.CEL" for number in numbers]
        paths = [
            place(self.folder, arrayexpress.file_url("E-MTAB-4032", name))
            for name in arrayexpress.EMTAB4032_FILES
        ]
        sdrf.to_csv(paths[0], sep="\t")

        names = [f"MM.10.{number:02}.CEL" for number in numbers]
        values = self.chip.log2_values(names, risk=excess_events(months, np.ones(count)))
        values.columns = [str(7_892_501 + position) for position in range(values.shape[1])]
        write_platform(self.folder, "GPL6244", self.chip.annotation.set_axis(values.columns))
        write_matrix(paths[1], pd.concat([values.iloc[:100, :50], values.iloc[:100]], axis=1), corner=None)
        write_matrix(paths[2], values.iloc[100:], corner=None)

    def registered(self):
        """The MMRF tables, which a user supplies."""
        rng, folder = self.rng, self.folder / "user"
        folder.mkdir(exist_ok=True)
        ids = [f"MMRF_{number}" for number in range(1001, 1663)]
        arm = self.shuffled({"lenalidomide": 447, "control": 215})
        until_event = rng.exponential(np.where(arm == "control", 1000, 1500))
        time = np.minimum(until_event, rng.uniform(100, 1200, 662))
        samples = pd.DataFrame(
            {"time": np.ceil(time), "event": (time == until_event).astype(int), "arm": arm}, ids
        )
        risk = excess_events(time, samples["event"])
        signals = {"risk": risk, "benefit": np.where(arm == "control", risk, -risk)}
        values = np.exp2(self.chip.by_gene(self.chip.log2_values(ids, **signals))).rename(columns=ensembl_id)
        r_files.write_folds(self.folder, "Lenalidomide", ids, rng)
        samples.to_csv(folder / "commpass_samples.tsv", sep="\t", index_label="sample")
        write_matrix(folder / "commpass_expression.tsv", values)

        challenge = {
            "Patient": ids,
            "RNASeq_geneLevelExpFileSamplId": [f"{patient}_1_BM" for patient in ids],
            "D_Age": rng.integers(30, 90, 662),
            "D_Gender": rng.choice(["Male", "Female"], 662),
            "D_ISS": rng.choice(["1", "2", "3", "NA"], 662, p=[0.33, 0.36, 0.28, 0.03]),
            "D_PFS": samples["time"],
            "D_PFS_FLAG": samples["event"],
            "D_OS": samples["time"] + 30,
            "D_OS_FLAG": samples["event"] * rng.integers(0, 2, 662),
        }
        pd.DataFrame(challenge).to_csv(folder / "mmrf_samples.tsv", sep="\t", index=False)
        write_matrix(folder / "mmrf_expression.tsv", values.iloc[:636].rename(index="{}_1_BM".format))
