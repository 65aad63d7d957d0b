# Settings for every run. README.md in this folder explains each key.
# The other files here describe the example, the public datasets and the papers. A file given with
# --configfile is merged over all of them.
mirror: null
gene_set_chunks: 1
