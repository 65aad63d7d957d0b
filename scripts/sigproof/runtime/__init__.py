"""What the Snakefile and its jobs need: fingerprints, locks and messages."""
