"""A study, stage by stage: set up, fit, permute, score other cohorts, evaluate."""
