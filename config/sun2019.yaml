# Sun et al. 2019. docs/papers/sun2019.md explains the outputs and the departures.
papers:
  sun2019:
    title: "Sun 2019: progression in myeloma, with GuanRank and Gaussian processes"
    headlines:
      Rank of GuanRank-GPR among four models in the largest cohort, by C-index: "GSE24080UAMS, C-index: rank of GuanRank-GPR"
      Gain in C-index from adding age and stage there: "GSE24080UAMS, C-index: stacking less expression-only"
      C-index of that cohort's model in HOVON-65: "GSE24080UAMS to HOVON65: C-index"
      The two most important genes: two most important genes
    captions:
      fig2: "Fig 2. Four models in each cohort; a box holds the folds."
      fig3: "Fig 3. Expression, clinical data and their stack."
      fig4: "Fig 4. The stack, trained on one cohort and tested on another."
      fig5: "Fig 5. The biological processes most enriched in the signature."
      figS1: "Fig S1. All enriched processes."
      fig6: "Fig 6. The signature's genes as a co-expression network."
    studies:
      gse24080: &study
        dataset: gse24080
        task: survival
        time_unit: days
        normalize: [log2, quantile] # log2 is skipped for values that are logs already
        prepare_on: everyone
        covariates: [age, iss]
        models: {guanrank_gp: {}, gp: {}, lasso_cox: {}, forest: {}, clinical: {}, stack: {}}
        folds: 5
        repeats: 5
      hovon65: {<<: *study, dataset: hovon65, covariates: [iss]} # its ages are not public
      mmrf: {<<: *study, dataset: mmrf}
      emtab4032: {<<: *study, dataset: emtab4032}
    items:
      patients_gse24080: {module: patients, datasets: [gse24080], tables: [table1_gse24080]}
      patients_hovon65: {module: patients, datasets: [hovon65], tables: [table1_hovon65]}
      patients_mmrf: {module: patients, datasets: [mmrf], tables: [table1_mmrf]}
      patients_emtab4032: {module: patients, datasets: [emtab4032], tables: [table1_emtab4032]}
      table1:
        items: [patients_gse24080, patients_hovon65, patients_mmrf, patients_emtab4032]
        partial: true
        tables: [table1]

      within_gse24080: &within
        module: within_cohort
        studies: [gse24080]
        tables: [folds_gse24080, shares_gse24080]
        threads: 4
        settings: &grid {months: [14, 16, 18, 20, 22]} # of the integrated AUC
      within_hovon65: {<<: *within, studies: [hovon65], tables: [folds_hovon65, shares_hovon65]}
      within_mmrf: {<<: *within, studies: [mmrf], tables: [folds_mmrf, shares_mmrf]}
      within_emtab4032: {<<: *within, studies: [emtab4032], tables: [folds_emtab4032, shares_emtab4032]}
      comparison:
        items: &within_all [within_gse24080, within_hovon65, within_mmrf, within_emtab4032]
        partial: true
        figures: [fig2, fig3]
      stack_share: {items: *within_all, partial: true, tables: [stack_share]}

      gse24080_hovon65: &pair
        module: across_cohorts
        cohorts: [gse24080, hovon65]
        tables: [pair_gse24080_hovon65]
        settings: *grid
      gse24080_mmrf: {<<: *pair, cohorts: [gse24080, mmrf], tables: [pair_gse24080_mmrf]}
      gse24080_emtab4032: {<<: *pair, cohorts: [gse24080, emtab4032], tables: [pair_gse24080_emtab4032]}
      hovon65_mmrf: {<<: *pair, cohorts: [hovon65, mmrf], tables: [pair_hovon65_mmrf]}
      hovon65_emtab4032: {<<: *pair, cohorts: [hovon65, emtab4032], tables: [pair_hovon65_emtab4032]}
      mmrf_emtab4032: {<<: *pair, cohorts: [mmrf, emtab4032], tables: [pair_mmrf_emtab4032]}
      fig4:
        items: [gse24080_hovon65, gse24080_mmrf, gse24080_emtab4032, hovon65_mmrf, hovon65_emtab4032, mmrf_emtab4032]
        partial: true
        figures: [fig4]

      importance:
        cohorts: &all [gse24080, hovon65, mmrf, emtab4032]
        partial: true
        tables: [importance, tableS1]
        threads: 4
        settings: {genes: 342, forest: {n_estimators: 5000}}
      gene_function:
        items: [importance]
        cohorts: *all
        annotation: [genes]
        partial: true
        figures: [fig5, figS1, fig6]
        tables: [enrichment, network_clusters]
