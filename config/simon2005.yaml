# docs/papers/simon2005.md explains the outputs and the settings.
papers:
  simon2005:
    title: "Simon 2005: a roadmap for validating genomic classifiers"
    headlines:
      Per cent of pure-noise data sets that look perfect when genes are chosen before cross-validation: "partial cross-validation: % of data sets with no error"
      Median errors out of 20 when they are chosen inside it: "complete cross-validation: median errors"
      Per cent of van 't Veer's disease-free patients misclassified under complete cross-validation: "van 't Veer, complete cross-validation: error rate, %"
      Expression predicts survival within every level of the clinical index: high scores have worse survival within every IPI level
    captions:
      fig1: "Fig 1. Errors on pure noise, at three levels of cross-validation."
      fig2: "Fig 2. Survival by risk class, within levels of the International Prognostic Index."

    studies:
      chop: # stands in for the patients of Rosenwald 2002, who also had CHOP
        task: survival
        dataset: gse10846
        subset: {arm: CHOP}
        time_unit: years
        models: [guanrank_gp]

    items:
      null_errors:
        tables: [null_errors, null_design]
        threads: 4
        settings: {data_sets: 2000, profiles: 20, genes: 6000, rule: compound_covariate, n_genes: 10, seed: 1}
      fig1: {items: [null_errors], figures: [fig1]}
      null_spread:
        items: [null_errors]
        tables: [null_spread]
        threads: 4
        settings: {other_seeds: 4}
      vant_veer:
        datasets: [survset_vdv]
        tables: [vant_veer]
        settings: {n_genes: 70, missed: 3}
      within_ipi:
        studies: [chop]
        tables: [ipi_classes, ipi_test]
        threads: 4
        settings: {permutations: 99}
      fig2: {items: [within_ipi], figures: [fig2]}
