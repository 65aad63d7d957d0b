"""Simulated expression on real probe sets, with a signal planted to follow each cohort's outcome."""

import numpy as np
import pandas as pd

NAMED_PROBES = ["1555728_a_at", "203633_at", "205668_at", "220983_s_at", "229276_at", "230130_at"]
CLUSTER_GENES = ["TNFRSF9", "BIRC3", "BCL2L1", "G3BP2"]  # two-peaked, as in Mosquera 2020
RESPONSE_GENES = "FGFR3 MAF IGHA2 IGHV1-69 GRB14 SEZ6L2 PSMB1 PSMB5 TRAF3 RPL5".split()  # noqa: SIM905
RISK_GENES = "MYBL2 ANP32E TPX2 UBE2C CENPE SMC4 SHCBP1 MYC BCL2 BCL6 CCND1 NSD2 CD302".split()  # noqa: SIM905
BENEFIT_SETS = 4


def excess_events(time, event):
    """Martingale residuals: high for an early event, low for a long time without one."""
    time, event = np.asarray(time, float), np.asarray(event, float)
    at_risk = (time[None, :] >= time[:, None]).sum(axis=1)
    return np.nan_to_num(
        event - (time[None, :] <= time[:, None]) @ np.nan_to_num(event / np.maximum(at_risk, 1))
    )


class Chip:
    """`size` probe sets of GPL570: those that the papers name, then whole GO sets, then any others."""

    def __init__(self, annotation, go_sets, emc92, size, rng):
        self.rng = rng
        single = annotation["symbol_2022"]
        probe_of = pd.Series(single.index, single)[lambda probes: ~probes.index.duplicated()].to_dict()

        def probes(genes):
            return [probe_of[gene] for gene in genes if gene in probe_of]

        small = [members for genes in go_sets.values() if 5 <= len(members := probes(genes)) <= 10]
        small = [small[position] for position in rng.permutation(len(small))]
        self.groups = {
            "benefit": [probe for members in small[:BENEFIT_SETS] for probe in members],
            "risk": NAMED_PROBES + probes(RISK_GENES),
            "cluster": probes(CLUSTER_GENES),
            "response": probes(RESPONSE_GENES),
        }
        planted = [probe for members in self.groups.values() for probe in members]
        needed = dict.fromkeys([*planted, *emc92.index])
        ranked = dict.fromkeys(
            [*needed, *(probe for members in small for probe in members), *annotation.index]
        )
        self.annotation = annotation[annotation.index.isin(list(ranked)[: max(size, len(needed))])]
        self.probes = self.annotation.index

        count = len(self.probes)
        wide = self.probes.isin(planted)
        wide |= rng.random(count) < (count / 2 - wide.sum()) / (count - wide.sum())
        self.spread = np.where(wide, rng.uniform(1.15, 1.6, count), rng.uniform(0.3, 0.8, count))
        self.level = rng.uniform(6, 11, count)
        self.emc92 = np.sign(emc92).reindex(self.probes, fill_value=0).to_numpy()

    def log2_values(self, samples, risk=None, response=None, benefit=None):
        """Samples × probe sets. Each signal has one number a sample, and is blurred with noise."""
        rng, count = self.rng, len(samples)
        values = rng.standard_normal((count, len(self.probes)), dtype=np.float32)

        def blurred(signal, noise):
            signal = np.nan_to_num(np.asarray(signal, float))
            latent = (signal - signal.mean()) / signal.std() + noise * rng.standard_normal(count)
            return latent / latent.std()

        def plant(group, latent, share):
            columns = self.probes.get_indexer(self.groups[group])
            values[:, columns] = np.sqrt(1 - share) * values[:, columns] + np.sqrt(share) * latent[:, None]

        if risk is not None:
            latent = blurred(risk, 1.3)
            columns = np.flatnonzero(self.emc92)
            values[:, columns] += 0.25 * np.outer(latent, self.emc92[columns])
            plant("risk", latent, 0.4)
            high = blurred(risk, 1.0) > 0.7
            plant("cluster", -(high - high.mean()) / high.std(), 0.8)
        if response is not None:
            plant("response", blurred(response, 0.8), 0.5)
        if benefit is not None:
            plant("benefit", blurred(benefit, 1.3), 0.7)
        batch = rng.normal(0, 0.3, len(self.probes))
        values *= self.spread
        values += self.level + batch
        return pd.DataFrame(values, pd.Index(samples), self.probes, copy=False)

    def by_gene(self, values):
        """The first probe set of each gene, under its Entrez id."""
        entrez = self.annotation["entrez"]
        entrez = entrez[entrez.str.isdigit() & ~entrez.duplicated()]
        return values[entrez.index].set_axis(entrez.to_numpy(), axis=1)

    def counts(self, samples, reads, **signals):
        shares = np.exp2(self.by_gene(self.log2_values(samples, **signals))).astype(float)
        expected = shares.div(shares.sum(axis=1), axis=0).mul(reads, axis=0)
        return pd.DataFrame(self.rng.poisson(expected), expected.index, expected.columns)
