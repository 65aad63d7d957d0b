"""Reading, downloading and checking cohorts."""
