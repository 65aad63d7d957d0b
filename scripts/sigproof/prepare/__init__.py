"""Normalisation steps, fitted on training patients and applied to anyone."""
