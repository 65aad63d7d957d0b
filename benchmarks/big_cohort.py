"""A simulated cohort of any size with co-expressed genes and a signal for every task, written as files."""

from pathlib import Path

import numpy as np
import pandas as pd

FACTORS, SETS = 40, 10_000


def write_cohort(
    folder: Path, patients: int, genes: int, seed: int = 0, suffix: str = "tsv"
) -> dict[str, str]:
    rng, names = np.random.default_rng(seed), np.array([f"gene{number}" for number in range(genes)], object)
    ids = pd.Index([f"simulated{number}" for number in range(patients)], name="sample")
    factors = rng.standard_normal((FACTORS, patients), np.float32)
    values = rng.standard_normal((genes, patients), np.float32)
    for block in np.array_split(np.arange(genes), 100):
        values[block] += factors[block % FACTORS] * rng.uniform(0, 1, (len(block), 1)).astype(np.float32) ** 3
        values[block] += rng.uniform(4, 12, (len(block), 1)).astype(np.float32)
    expression = pd.DataFrame(values, pd.Index(names, name="gene"), ids, copy=False)
    path = folder / f"expression.{suffix}"
    expression.to_parquet(path, compression=None) if suffix == "parquet" else expression.to_csv(
        path, sep="\t", float_format="%.3f"
    )

    treated, age, stage = (
        rng.random(patients) < 0.5,
        rng.normal(60, 10, patients),
        rng.integers(3, size=patients),
    )
    risk = 0.7 * factors[0] + 0.02 * (age - 60) + 0.3 * (stage - 1)
    gain = 0.9 * factors[1] * (treated - 0.5)
    time, end = rng.exponential(36 * np.exp(gain - risk)), rng.uniform(12, 96, patients)
    samples = {
        "time": np.minimum(time, end).round(2),
        "event": (time < end).astype(int),
        "response": (rng.logistic(size=patients) < 1.5 * risk + 2 * gain - 0.5).astype(int),
        "arm": np.where(treated, "treated", "control"),
        "age": age.round(),
        "stage": np.array(["I", "II", "III"])[stage],
    }
    pd.DataFrame(samples, ids).to_csv(folder / "samples.tsv", sep="\t")
    sizes = np.exp(rng.uniform(np.log(5), np.log(200), SETS)).astype(int)
    sets = (
        f"set{number}\tsimulated\t" + "\t".join(names[rng.integers(genes, size=size)]) + "\n"
        for number, size in enumerate(sizes)
    )
    (folder / "sets.gmt").write_text("".join(sets))
    return {"expression": str(path), "samples": str(folder / "samples.tsv")}
