"""Ubels et al. 2018: who benefits from bortezomib or lenalidomide in multiple myeloma."""
