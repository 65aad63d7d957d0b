# `snakemake example`: four studies on data that come with the install.
example:
  example_lymphoma_benefit:
    task: benefit
    dataset: survset_chop
    treatment: R-CHOP
    time_unit: years
    caveat: CHOP and R-CHOP patients come from different eras and batches (GSE10846).

  example_simulated_benefit:
    task: benefit
    dataset: simulated_trial
    treatment: treated
    models: {interaction: {}, panel: {}, gesture: {repeats: 3}}  # the paper has 12 repeats
    gene_sets: resources/datasets/simulated_trial/sets.gmt
    randomised: true
    time_unit: months
    simulated: true

  example_lymphoma_survival:
    task: survival
    dataset: survset_chop
    subset: {arm: R-CHOP}
    time_unit: years

  example_breast_response:
    task: response
    dataset: survset_vdv
    columns: {response: metastasis}
    caveat: A responder here is a patient with a metastasis within five years.
