"""MAS5 signals (Affymetrix, Statistical Algorithms Description Document, 2002), as R's affy computes them."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sigproof.arrays import Floats
from sigproof.data.affymetrix.cdf import Layout, read_cdf
from sigproof.data.affymetrix.cel import read_cel
from sigproof.data.affymetrix.collection import cel_files
from sigproof.errors import InputError
from sigproof.kernels.compiled import kernel
from sigproof.kernels.parallel import thread_map

Integers = NDArray[np.int64]

TARGET = 500.0
_ZONES_PER_SIDE, _DIMMEST, _SMOOTHING, _NOISE_FLOOR = 4, 0.02, 100.0, 0.5
_CONTRAST_TAU, _SCALE_TAU, _LEAST_DIFFERENCE = 0.03, 10.0, 2.0**-20
_TRIM = 0.02


@kernel
def _subtract_background(raw: Floats, x: Floats, y: Floats, zones: Floats) -> Floats:
    """Each row of `zones` is a centre's x and y, a background and a noise."""
    corrected = np.empty(len(raw))
    for cell in range(len(raw)):
        weights, background, noise = 0.0, 0.0, 0.0
        for zone in range(_ZONES_PER_SIDE**2):
            weight = 1 / ((x[cell] - zones[zone, 0]) ** 2 + (y[cell] - zones[zone, 1]) ** 2 + _SMOOTHING)
            weights += weight
            background += weight * zones[zone, 2]
            noise += weight * zones[zone, 3]
        corrected[cell] = max(raw[cell] - background / weights, _NOISE_FLOOR * noise / weights)
    return corrected


@kernel
def _median(values: Floats) -> float:
    """Sorts `values` on the way, by an insertion sort without branches: probe sets are short."""
    count = len(values)
    for placed in range(1, count):
        value = values[placed]
        for position in range(placed):
            values[position], value = min(values[position], value), max(values[position], value)
        values[placed] = value
    return (values[(count - 1) // 2] + values[count // 2]) / 2


@kernel
def _biweight(values: Floats, spare: Floats) -> float:
    """Tukey's one-step biweight. Reorders `values`."""
    median = _median(values)
    for position in range(len(values)):
        spare[position] = abs(values[position] - median)
    reach = 5 * _median(spare[: len(values)]) + 0.0001
    total, weights = 0.0, 0.0
    for value in values:
        weight = max(1 - ((value - median) / reach) ** 2, 0.0) ** 2
        total += weight * value
        weights += weight
    return total / weights


@kernel
def _signals(pm: Floats, mm: Floats, starts: Integers) -> Floats:
    signals, logs, spare = np.empty(len(starts) - 1), np.empty(len(pm)), np.empty(len(pm))
    for probe_set in range(len(signals)):
        start, size = starts[probe_set], starts[probe_set + 1] - starts[probe_set]
        for pair in range(size):
            logs[pair] = np.log2(pm[start + pair] / mm[start + pair])
        contrast = _biweight(logs[:size], spare)
        if contrast <= _CONTRAST_TAU:
            contrast = _CONTRAST_TAU / (1 + (_CONTRAST_TAU - contrast) / _SCALE_TAU)
        typical_share = 2.0**-contrast
        for pair in range(size):
            match, mismatch = pm[start + pair], mm[start + pair]
            ideal = mismatch if mismatch < match else match * typical_share
            logs[pair] = np.log2(max(match - ideal, _LEAST_DIFFERENCE))
        signals[probe_set] = 2.0 ** _biweight(logs[:size], spare)
    return signals


class Mas5:
    """MAS5 for the scans of one chip. Each scan is summarised on its own, so nothing can leak between them."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        used = np.zeros(layout.side**2, bool)
        used[layout.pm] = used[layout.mm] = True
        self.cells, position = np.flatnonzero(used), used.cumsum() - 1  # a cell that sets share counts once
        self.pm, self.mm = position[layout.pm], position[layout.mm]
        self.y, self.x = (coordinate + 1.0 for coordinate in np.divmod(self.cells, layout.side))
        steps = np.arange(_ZONES_PER_SIDE)
        cuts, centres = (
            steps[1:] * layout.side // _ZONES_PER_SIDE,
            (steps + 0.5) * layout.side / _ZONES_PER_SIDE + 0.5,
        )
        zone = cuts.searchsorted(self.x) * _ZONES_PER_SIDE + cuts.searchsorted(self.y)
        self.centres = [(x, y) for x in centres for y in centres]
        self.zones = [np.flatnonzero(zone == number) for number in range(len(self.centres))]
        if min(map(len, self.zones)) * _DIMMEST < 2:
            raise InputError(f"{layout.path} leaves a part of the chip with too few probes for a background.")

    def corrected(self, intensities: Floats) -> tuple[Floats, Floats]:
        """Each pair's perfect match and mismatch, less the local background."""
        raw, zones = intensities[self.cells], []
        for centre, members in zip(self.centres, self.zones, strict=True):
            count = int(_DIMMEST * len(members))
            dimmest = np.partition(raw[members], count)[:count]
            zones.append((*centre, dimmest.mean(), dimmest.std(ddof=1)))
        cells = _subtract_background(raw, self.x, self.y, np.array(zones))
        return cells[self.pm], cells[self.mm]

    def signals(self, name: str, intensities: Floats) -> Floats:
        """One linear signal per probe set, scaled so that the trimmed mean is TARGET."""
        pm, mm = self.corrected(intensities)
        if not min(pm.min(), mm.min()) > 0:
            raise InputError(f"{name} has no background noise, so it is no raw scan. Leave the file out.")
        signals = _signals(pm, mm, self.layout.starts)
        trimmed = int(_TRIM * len(signals))
        return signals * (TARGET / np.sort(signals)[trimmed : len(signals) - trimmed].mean())


def mas5_table(
    cels: Sequence[Path | str] | Path | str, cdf_path: Path | str, n_jobs: int | None = 1
) -> pd.DataFrame:
    """Samples × probe sets, on the linear scale, from a list of CEL files, a folder or a GEO `_RAW.tar`.

    A sample is named by the GSM accession that starts its file's name, or else by the file's stem.
    """
    with cel_files(cels) as files:
        layout = read_cdf(cdf_path)
        method, table = Mas5(layout), np.empty((len(files), len(layout.probe_sets)))

        def summarise(row: int) -> None:
            name = files[row].name
            scan = read_cel(name, files[row].read())
            layout.check(name, scan)
            table[row] = method.signals(name, scan.intensities)

        thread_map(summarise, range(len(files)), n_jobs, "MAS5")
    return pd.DataFrame(
        table, pd.Index([file.sample for file in files], name="sample"), layout.probe_sets, copy=False
    )
