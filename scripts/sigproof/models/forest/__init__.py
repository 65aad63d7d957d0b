"""Random forests for survival, classes and numbers, all grown by one tree builder."""
