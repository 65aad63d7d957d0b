"""The frozen signature: scoring, its checks, and its file."""
