"""Public cohorts, built from their sources as config/datasets.yaml describes them."""
