# Mosquera Orgueira et al. 2020. docs/papers/mosquera2020.md explains the outputs and the departures.
papers:
  mosquera2020:
    title: "Mosquera Orgueira 2020: survival in lymphoma, with random forests"
    headlines:
      C-index of the final forest in the training cohort: "Age, Gender, Stage, COO, GEP_0.1, cluster (reduced and optimized): training C-index"
      Its C-index in the test cohort: "Age, Gender, Stage, COO, GEP_0.1, cluster (reduced and optimized): test C-index"
      The genes that define a high-risk cluster: genes in the cluster
      Hazard ratio of the high-risk cluster in the training cohort: "GSE10846: plain HR"
      Its adjusted hazard ratio in the test cohort: "GSE23501: adjusted HR"
    captions:
      fig1: "Fig 1. Survival of the two clusters."
      fig2a: "Fig 2a. The clusters on their probes, in the training cohort."
      fig2b: "Fig 2b. The same in the test cohort."
      fig3: "Fig 3. Each patient's survival curve from the final forest."
      figS1: "Fig S1. That forest's out-of-bag error over time."
    studies:
      gse10846:
        dataset: gse10846
        task: survival
        subset: {arm: R-CHOP}
        time_unit: years
        normalize: [rank]
        covariates: [age, sex, stage, coo]
        models: {mixture: {}, forest: {}} # settings for the cluster, and for every forest of Table 3
        folds: 5 # of the nested estimates
        repeats: 5
    items:
      patients: {cohorts: [gse10846], tables: [table1_gse10846]}
      external_cohort:
        datasets: [gse10846, gse23501]
        items: [patients]
        tables: [duplicates, test_patients, table1]
        settings: {other_regimen: ABVD} # a regular expression for the first treatment
      screens:
        cohorts: [gse10846]
        annotation: [GPL570]
        tables: [cluster_probes, tableS1, tableS2, training_variables]
        threads: 4
      training_forests:
        cohorts: [gse10846]
        items: [screens]
        tables: [forests, tableS3, training_curves, crps]
        threads: 4
        settings: {seeds: 10}
      nested: {cohorts: [gse10846], tables: [nested_folds, nested_repeats], threads: 4}
      training_claims: {cohorts: [gse10846], items: [screens, training_forests, nested]}
      external_cluster:
        cohorts: [gse10846]
        datasets: [gse23501]
        items: [screens, external_cohort]
        tables: [test_variables, table2]
      external_forests:
        cohorts: [gse10846]
        datasets: [gse23501]
        items: [screens, training_forests, external_cluster]
        tables: [test_forests, test_curves]
      table3: {items: [training_forests, external_forests, nested], tables: [table3]}
      cluster_figures: {items: [screens, external_cluster], figures: [fig1, fig2a, fig2b]}
      fig3:
        items: [screens, training_forests, external_cluster, external_forests]
        figures: [fig3]
      crps_figure: {items: [training_forests], figures: [figS1]}
