"""A simulated Affymetrix chip, written as a binary CDF and version 4 CEL files."""

import struct

import numpy as np

from sigproof.data.affymetrix import cdf, cel

CHIP = "Simulated"


def simulated_pairs(side, probe_sets, pairs=11, seed=0):
    """Cells as probe sets × pairs × (perfect match, mismatch), the mismatch one row below."""
    places = np.random.default_rng(seed).permutation(side * (side // 2))[: probe_sets * pairs]
    pm = (places // side * 2 * side + places % side).reshape(probe_sets, pairs)
    return np.stack([pm, pm + side], axis=-1)


def cdf_bytes(side, cells, mismatch_base=b"A"):
    count, pairs, _ = cells.shape
    table = np.zeros(cells.shape, cdf.CELL)
    table["Y"], table["X"] = np.divmod(cells, side)
    table["ATOM"] = table["POS"] = np.arange(pairs)[:, None]
    table["PBASE"], table["TBASE"] = [b"T", mismatch_base], b"A"
    names = [f"simulated{number:05}_at".encode().ljust(64, b"\0") for number in range(count)]
    units = [
        struct.pack("<HBiiiiB", 1, 1, pairs, 1, 2 * pairs, number, 2)
        + struct.pack("<iiBBii", pairs, 2 * pairs, 2, 1, 0, pairs - 1)
        + names[number]
        + table[number].tobytes()
        for number in range(count)
    ]
    header = struct.pack("<iiHHiii", 67, 1, side, side, count, 0, 0) + b"".join(names)
    starts = len(header) + 4 * count + len(units[0]) * np.arange(count)
    return header + starts.astype("<i4").tobytes() + b"".join(units)


def simulated_intensities(side, cells, seed=0):
    rng = np.random.default_rng(seed)
    intensities = rng.lognormal(4.3, 0.3, side * side) + np.linspace(0, 20, side * side)
    bound = rng.lognormal(4, 2, (len(cells), 1, 1)) * rng.lognormal(0, 0.7, cells.shape) * [1, 0.3]
    intensities[cells] += bound
    return intensities.round().clip(max=65_000)


def cel_bytes(side, intensities, chip=CHIP):
    corners = "".join(f"GridCorner{corner}=0 0\n" for corner in ("UL", "UR", "LR", "LL"))
    header = f"Cols={side}\nRows={side}\n{corners}DatHeader=[0..65000] simulated \x14 {chip}.1sq \x14 6\n"
    texts = b"".join(struct.pack("<i", len(text)) + text.encode() for text in (header, "Percentile", "None"))
    table = np.ones(side * side, cel.CELL)
    table["mean"] = intensities
    return struct.pack("<5i", 64, 4, side, side, side * side) + texts + bytes(16) + table.tobytes()
