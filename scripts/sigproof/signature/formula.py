"""A panel as a table that a spreadsheet can work from."""

import pandas as pd

from sigproof.data.feature_map import one_line_each
from sigproof.data.study import TASKS
from sigproof.signature.scoring import Signature
from sigproof.stats.percentiles import score_at


def formula_of(signature: Signature) -> pd.DataFrame | None:
    """`raw_score` is the `constant` plus the sum of `weight` × `transform`, and the high class lies above `cutoff`.

    A signature that knows batches has a constant for each.
    """
    if not hasattr(signature.estimator, "formula"):
        return None
    preparation, table = signature.preparation, signature.estimator.formula().iloc[:-1]
    if signature.symbols is not None:
        table.insert(1, "gene", table["feature"].map(one_line_each(signature.symbols)))
    ones = pd.DataFrame(
        1.0, ["probe"], preparation.features_in_
    )  # whose logs are 0, and whose weights cancel

    def constant(batch: str | None) -> float:
        return signature.score_prepared(
            signature.prepared(ones, pd.DataFrame({signature.batch_column: [batch]}, ones.index))
        )["raw_score"].item()

    batches = signature.provenance["batches"] if preparation.corrects_batches else []
    return table.assign(
        transform="log2(max(value, 1))" if preparation.takes_logs else "value",
        **{f"constant_{batch}": constant(batch) for batch in batches} or {"constant": constant(None)},
        cutoff=signature.estimator.threshold_
        if signature.threshold is None
        else score_at(signature.threshold, signature.training_scores),
        above_cutoff=TASKS[signature.task].classes[1],
    )
