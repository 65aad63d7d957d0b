"""The paper's names for the studies, models and metrics."""

COHORTS = {"gse24080": "GSE24080UAMS", "hovon65": "HOVON65", "mmrf": "MMRF", "emtab4032": "EMTAB4032"}
LEARNERS = {"guanrank_gp": "GuanRank-GPR", "gp": "GPR", "lasso_cox": "Cox", "forest": "RF"}
STACKING = {"guanrank_gp": "expression-only", "clinical": "clinical-only", "stack": "stacking"}
METRICS = {"iauc": "integrated AUC", "c_index": "C-index"}

KERNEL = "the paper gives no kernel, so an RBF kernel chosen by marginal likelihood stands in"


def clinical_model(covariates: str) -> str:
    return f"clinical model on {covariates}" if covariates else "no clinical model, for lack of age and ISS"
