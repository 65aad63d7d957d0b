# Use with `--workflow-profile slurm`. docs/cluster.md says how to add an account and a partition.
# Each rule works out its own threads, memory and time from the size of its input.
executor: slurm
jobs: 100 # in the queue at once
local-cores: 2 # for downloads and small jobs, which stay on the submitting machine
retries: 2 # with twice, then three times, the memory and time
latency-wait: 60 # seconds for a node's files to appear on a shared file system
config:
  gene_set_chunks: 8

# This takes the place of the default profile, so it repeats it.
keep-going: true
rerun-incomplete: true
scheduler: greedy
resources:
  connections: 2
quiet: [rules, host, reason]
