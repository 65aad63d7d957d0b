usage:
  mandatory-flags:
    desc: Install sigproof beside Snakemake first (docs/install.md). Without a study file, all five papers run.
    flags: --configfile study.yaml
  software-stack-deployment:
    conda: true
    apptainer: false
    apptainer+conda: false
  report: true
