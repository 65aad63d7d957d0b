"""From files to tables: expression, samples and gene sets."""
