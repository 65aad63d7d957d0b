"""GSE24080's clinical spreadsheet. It holds birth dates and hospital ids, which never leave this module."""

import io

import numpy as np
import pandas as pd

from sigproof.data.tables import open_unpacked
from sigproof.datasets.download import Downloads, geo_url
from sigproof.errors import InputError, some

SHEET = geo_url("GSE24080", "suppl", "GSE24080_MM_UAMS565_ClinInfo_27Jun2008_LS_clean.xls.gz")
_READ = [
    "CELfilename",
    "PROT",
    "B2M",
    "ALB",
    "EFS TIME JUN2008",
    "EFS CENSOR (1=event) JUN2008",
    "OS TIME JUN2008",
    "OS CENSOR (1=death) JUN2008",
]


def _iss(beta2: pd.Series, albumin: pd.Series) -> np.ndarray:
    """The International Staging System, from β2-microglobulin in mg/L and albumin in g/dL."""
    low = beta2 < 3.5
    return np.select(
        [beta2 >= 5.5, low & (albumin >= 3.5), (beta2 >= 3.5) | (low & albumin.notna())], [3, 1, 2], np.nan
    )


def clinical_table(downloads: Downloads) -> pd.DataFrame:
    """Protocol, outcomes and the derived `ISS`, by the sample's `title` in GEO."""
    path = downloads.fetch(SHEET)
    with open_unpacked(path) as file:
        workbook = io.BytesIO(file.read())
    sheet = pd.read_excel(workbook, "ClinInfo", usecols=lambda name: name in _READ, engine="calamine")
    if lacking := [name for name in _READ if name not in sheet]:
        raise InputError(f"{path} lacks the columns {some(lacking)}. Delete it, so that it is fetched again.")
    beta2 = pd.to_numeric(sheet.pop("B2M").astype(str).str.lstrip("<"), errors="coerce")
    sheet["ISS"] = _iss(beta2, pd.to_numeric(sheet.pop("ALB"), errors="coerce"))
    sheet = sheet.dropna(subset="CELfilename")
    return sheet.set_axis(pd.Index(sheet.pop("CELfilename").str.removesuffix(".CEL"), name="title"))
