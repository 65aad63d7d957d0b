# Snakemake applies this profile unasked, so nothing here may belong to one machine.
keep-going: true # a missing source blocks only what needs it
rerun-incomplete: true
scheduler: greedy # the default solver costs a process per scheduling round
resources:
  connections: 2 # downloads at once
quiet: [rules, host, reason]
