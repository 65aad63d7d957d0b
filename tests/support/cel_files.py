"""A small chip layout and its scans, from which MAS5 recovers given expression values."""

import numpy as np

from sigproof.datasets.spec import Dataset
from support.geo_files import place, write_lines

PAIRS = 4
BACKGROUND = 40
CHIP = "Simulated"
_CELL_FIELDS = "X Y PROBE FEAT QUAL EXPOS POS CBASE PBASE TBASE ATOM INDEX CODONIND CODON REGIONTYPE REGION"


def _layout(probes, side):
    yield from ("[CDF]", "Version=GC3.0", "", "[Chip]", f"Name={CHIP}", f"Rows={side}", f"Cols={side}")
    yield from (
        f"NumberOfUnits={len(probes)}",
        f"MaxUnit={len(probes)}",
        "NumQCUnits=0",
        "ChipReference=",
        "",
    )
    sizes = (f"NumAtoms={PAIRS}", f"NumCells={2 * PAIRS}")
    for unit, probe in enumerate(probes, 1):
        yield from (f"[Unit{unit}]", "Name=NONE", "Direction=1", *sizes, f"UnitNumber={unit}", "UnitType=3")
        yield from ("NumberBlocks=1", "", f"[Unit{unit}_Block1]", f"Name={probe}", "BlockNumber=1", *sizes)
        yield from (
            "StartPosition=0",
            f"StopPosition={PAIRS - 1}",
            "CellHeader=" + _CELL_FIELDS.replace(" ", "\t"),
        )
        for cell in range(2 * PAIRS):
            index, atom, base = (
                (unit - 1) * 2 * PAIRS + cell,
                cell // 2,
                "TA"[cell % 2],
            )  # perfect match first
            fields = (
                index % side,
                index // side,
                "N",
                "control",
                probe,
                atom,
                13,
                "A",
                base,
                "A",
                atom,
                index,
            )
            yield f"Cell{cell + 1}=" + "\t".join(map(str, (*fields, -1, -1, 99, "")))
        yield ""


def _scan(log2_values, side, rng):
    means = BACKGROUND + rng.uniform(0, 4, side * side)
    means[: 2 * PAIRS * len(log2_values) : 2] += np.repeat(np.exp2(log2_values), PAIRS)
    yield from (
        "[CEL]",
        "Version=3",
        "",
        "[HEADER]",
        f"Cols={side}",
        f"Rows={side}",
        f"DatHeader= {CHIP}.1sq ",
    )
    yield from ("", "[INTENSITY]", f"NumberCells={side * side}", "CellHeader=X\tY\tMEAN\tSTDV\tNPIXELS")
    yield from (
        f"{index % side}\t{index // side}\t{mean:.1f}\t1.0\t9" for index, mean in enumerate(means.tolist())
    )
    for section in ("MASKS", "OUTLIERS"):
        yield from ("", f"[{section}]", "NumberCells=0", "CellHeader=X\tY")


def write_arrays(folder, links, values, rng):
    """The CDF at its default address, and one CEL file for each link and row of `values`."""
    side = int(np.ceil(np.sqrt(2 * PAIRS * values.shape[1])))
    write_lines(place(folder, Dataset().cdf), _layout(values.columns, side))
    for link, row in zip(links, values.to_numpy(), strict=True):
        write_lines(place(folder, link), _scan(row, side, rng))
