# docs/papers/borisov2021.md explains the outputs and the settings.
papers:
  borisov2021:
    title: "Borisov 2021: response of myeloma to bortezomib, with FloWPS"
    headlines:
      AUC of the best classifier in the authors' 53 patients: "full cohort: AUC of BNB with FloWPS"
      AUC of the best classifier in the 47 given VCD: "VCD cohort: AUC of MLP with FloWPS"
      FloWPS improves all five learners: "full cohort: FloWPS raises the AUC of SVM, RF, RR, BNB, MLP"
      Best AUC in the largest trial with a recorded response, GSE9782: "GSE9782: best AUC with FloWPS"
    captions:
      fig1: "Fig 1. All profiles and the healthy controls, with their read counts."
      fig2a: "Fig 2a. The profiles and controls that pass the read check."
      fig2b: "Fig 2b. Their first two principal components."
      fig2c: "Fig 2c. The patients, by response."
      fig2d: "Fig 2d. Their first two principal components."
      fig3: "Fig 3. The core markers of the full cohort."
      fig4: "Fig 4. The core markers of the VCD cohort."
      fig5: "Fig 5. Each learner in the full cohort: with FloWPS, without it, and nested."
      fig6: "Fig 6. The same in the VCD cohort."
      fig7a: "Fig 7a. The differential genes that cohorts share."
      fig7b: "Fig 7b. Each pair's shared genes against random lists."

    # These give the nested estimates: markers, grid and thresholds are chosen inside each outer fold.
    studies:
      full: &rna_seq
        task: response
        dataset: gse159426
        subset: {passes_qc: 1, later: 0} # not the two profiles at relapse
        normalize: [deseq2]
        folds_in_one_job: true # a fold takes less time than starting a job
        models: &models
          svm: &plain {min_markers: 0}
          rf: *plain
          ridge: *plain
          bayes: *plain
          mlp: *plain
          flowps_svm: &coarse {min_markers: 0, max_cells: 100}
          flowps_rf: &coarser {min_markers: 0, max_cells: 25}
          flowps_ridge: *coarse
          flowps_bayes: *coarse
          flowps_mlp: *coarser
      vcd: {<<: *rna_seq, subset: {passes_qc: 1, later: 0, regimen: &given_vcd [VCD, PAD+VCD]}}
      gse9782: &array {task: response, dataset: gse9782, normalize: [log2], folds_in_one_job: true, models: *models}
      gse68871: {<<: *array, dataset: gse68871}
      gse55145: {<<: *array, dataset: gse55145}
      gse19784_1: {<<: *array, dataset: gse19784_pad, subset: {iss: 1}}
      gse19784_2: {<<: *array, dataset: gse19784_pad, subset: {iss: 2}}
      gse19784_3: {<<: *array, dataset: gse19784_pad, subset: {iss: 3}}
      gse2658: {<<: *array, dataset: gse2658_tt3}

    items:
      patients:
        datasets: [gse159426]
        tables: [table7]
        settings:
          profiles: # a GSM id, or a regular expression for the whole title; a later profile's ends in " (relapse)"
            MM111: {pretreatment: '(?!.*\(relapse\)$)(.*\D)?111(\D.*)?', relapse: '(?=.*\(relapse\)$)(.*\D)?111(\D.*)?'}
            MM115: {pretreatment: '(?!.*\(relapse\)$)(.*\D)?115(\D.*)?', relapse: '(?=.*\(relapse\)$)(.*\D)?115(\D.*)?'}
      quality:
        datasets: [gse159426, gse120795]
        figures: [fig1, fig2a, fig2b]
        settings: &reads {fewest_reads: 2500000} # where the line is drawn; the datasets' `min_reads` decides who passes
      response_clusters: {datasets: [gse159426], figures: [fig2c, fig2d], settings: *reads}
      controls: {datasets: [gse120795]}
      responders:
        datasets: [gse2658_tt3, gse19784_pad]
        partial: true
        tables: [responder_readings]
        settings:
          groups: # with the paper's responders and non-responders
            GSE2658: {dataset: gse2658_tt3, published: [55, 153]}
            GSE19784: {dataset: gse19784_pad, published: [94, 59]}
            GSE19784_1: {dataset: gse19784_pad, iss: 1, published: [32, 29]}
            GSE19784_2: {dataset: gse19784_pad, iss: 2, published: [33, 18]}
            GSE19784_3: {dataset: gse19784_pad, iss: 3, published: [29, 12]}

      markers:
        cohorts: &nine [full, vcd, gse9782, gse68871, gse55145, gse19784_1, gse19784_2, gse19784_3, gse2658]
        partial: true
        tables: [table2, table3, table4, target_aucs]
      fig3: {module: marker_figure, cohorts: [full], figures: [fig3], settings: {figure: fig3}}
      fig4: {module: marker_figure, cohorts: [vcd], figures: [fig4], settings: {figure: fig4}}
      transfer:
        cohorts: *nine
        partial: true
        tables: [transfer]
        settings: {learners: [svm, rf, ridge, bayes, mlp]}

      # As published, on the full grid. `max_cells: {rf: 400, mlp: 400}` would thin it for those learners.
      # `seeds` is the number of runs of the forest and the perceptron.
      fit_full: &small
        module: classifiers
        studies: [full]
        tables: [performance_full]
        settings: {seeds: 5, max_cells: {}}
      fit_vcd: {<<: *small, studies: [vcd], tables: [performance_vcd]}
      fit_gse9782: &large
        module: classifiers
        studies: [gse9782]
        tables: [performance_gse9782]
        threads: 8
        settings: {seeds: 1, max_cells: {}}
      fit_gse68871: {<<: *large, studies: [gse68871], tables: [performance_gse68871]}
      fit_gse55145: {<<: *small, studies: [gse55145], tables: [performance_gse55145]}
      fit_gse19784_1: {<<: *small, studies: [gse19784_1], tables: [performance_gse19784_1]}
      fit_gse19784_2: {<<: *small, studies: [gse19784_2], tables: [performance_gse19784_2]}
      fit_gse19784_3: {<<: *small, studies: [gse19784_3], tables: [performance_gse19784_3]}
      fit_gse2658: {<<: *large, studies: [gse2658], tables: [performance_gse2658]}
      table5:
        module: performance
        items: [fit_full, fit_vcd, fit_gse9782, fit_gse68871, fit_gse55145,
                fit_gse19784_1, fit_gse19784_2, fit_gse19784_3, fit_gse2658]
        partial: true
        tables: [table5]
      fig5: {module: rates, items: [fit_full], figures: [fig5], settings: {figure: fig5}}
      fig6: {module: rates, items: [fit_vcd], figures: [fig6], settings: {figure: fig6}}

      degs_rna_seq:
        datasets: [gse159426]
        tables: [degs_rna_seq]
        threads: 4
        settings:
          regimens: {vcd: *given_vcd, pad: [PAD, PAD+VCD]}
      degs_arrays:
        cohorts: [gse9782, gse68871, gse55145, gse19784_1, gse19784_2, gse19784_3, gse2658]
        partial: true
        tables: [degs_arrays]
      shared_genes:
        items: [degs_rna_seq, degs_arrays]
        partial: true
        figures: [fig7a, fig7b]
        tables: [table6]
        settings: {draws: 1000, seed: 1}
      go_terms:
        items: [degs_rna_seq, degs_arrays]
        partial: true
        annotation: [genes]
        tables: [go_enrichment]
