"""Borisov 2021: predicting the response of myeloma to bortezomib, with core markers and FloWPS."""
