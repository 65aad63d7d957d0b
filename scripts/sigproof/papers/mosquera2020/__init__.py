"""Mosquera Orgueira et al. 2020: gene clusters and survival forests for diffuse large B-cell lymphoma."""
