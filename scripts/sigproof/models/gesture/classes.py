"""A class of patients: who is in it, as one bit each, and its HR."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sigproof.arrays import Singles
from sigproof.kernels.compiled import inner_kernel
from sigproof.kernels.lanes import WIDTH, lane_bits, load, padded
from sigproof.stats.arm_cox import ARM, CLOSES_EVENTS, OPENS_STRATUM, PATIENT, RiskOrder, risk_order

Members = NDArray[np.uint16]  # WIDTH patients in each word
# A risk order from which rows may be dropped. Its last columns number the strata, and the events' times from 1.
FollowUp = NDArray[np.uint16]
_STRATUM, _EVENT_TIME = 2, 3


def follow_up(outcome: pd.DataFrame) -> FollowUp:
    order = risk_order(outcome)
    closes, event = order[:, CLOSES_EVENTS] > 0, outcome["event"].to_numpy()[order[:, PATIENT]]
    order[:, _STRATUM] = order[:, OPENS_STRATUM].cumsum()
    order[:, _EVENT_TIME] = (closes.cumsum() - closes + 1) * event
    return order.astype(np.uint16)


def packed(inside: NDArray[np.bool_]) -> Members:
    """For rows × patients."""
    whole_words = np.zeros((len(inside), padded(inside.shape[1])), bool)
    whole_words[:, : inside.shape[1]] = inside
    return np.packbits(whole_words, axis=1, bitorder="little").view("<u2")


def unpacked(members: Members) -> NDArray[np.uint8]:
    """0 or 1 for each patient along the last axis, which stays padded."""
    return np.unpackbits(np.ascontiguousarray(members, "<u2").view(np.uint8), axis=-1, bitorder="little")


@inner_kernel
def gather_class(
    distances: Singles,
    centres: NDArray[np.uint32],
    radii: Singles,
    rank: int,
    patients: FollowUp,
    members: Members,
    order: RiskOrder,
) -> np.int64:
    """Mark everyone within `radii[:, rank]` of some centre. `order` gets those among `patients`; returns how many."""
    for word in range(len(members)):
        members[word] = 0
    for k in range(len(centres)):
        reach, radius = distances[centres[k]], radii[k, rank]
        for word in range(len(members)):
            members[word] |= lane_bits(load(reach, word * WIDTH) <= radius)
    count = np.uint64(0)  # unsigned, which spares every index a test of its sign
    for position in range(len(patients)):  # without branches, which would go either way at random
        patient = np.uint64(patients[position, PATIENT])
        order[count, PATIENT] = position
        count += np.uint64(members[patient >> np.uint64(4)]) >> (patient & np.uint64(WIDTH - 1)) & np.uint64(
            1
        )
    size, stratum, last_time, tied = np.int64(count), 0, -1, 0
    for position in range(size):
        row = patients[np.uint32(order[position, PATIENT])]
        time = np.int64(row[_EVENT_TIME])
        if time == last_time:
            order[position - 1, CLOSES_EVENTS] = 0
            tied += 1
        else:
            tied = int(time > 0)
        order[position, PATIENT], order[position, ARM] = row[PATIENT], row[ARM]
        order[position, OPENS_STRATUM], order[position, CLOSES_EVENTS] = row[_STRATUM] != stratum, tied
        stratum, last_time = row[_STRATUM], time - (time == 0)  # censored patients tie with no one
    return size
