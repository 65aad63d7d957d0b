"""Compilation, threads and vector lanes for the numba kernels."""
