# docs/papers/ubels2018.md explains the outputs and each departure from the paper.
papers:
  ubels2018:
    title: >-
      Ubels et al. 2018: Predicting treatment benefit in multiple myeloma through simulation of alternative
      treatment effects
    headlines:
      Hazard ratio of bortezomib in the benefit class, from the authors' own classes: "authors' classes, benefit: HR"
      The same, with classes that we train: "bortezomib, benefit: HR"
      Hazard ratio of lenalidomide in its benefit class: "lenalidomide, benefit: HR"
    captions:
      fig2a: "Fig 2a. Bortezomib against the other treatments, in all patients."
      fig2b_published: "Fig 2b, from the authors' published classes."
      fig2b: "Fig 2b, from the classes that we train."
      fig2c: "Fig 2c. The hazard ratio against the size of the benefit class, beside known markers."
      fig2d: "Fig 2d. The genes that every fold's classifier uses."
      figS1: "Fig S1. How far the three folds' classifiers agree."
      figS2: "Fig S2. A control with random gene sets."
      figS3: "Fig S3. A control with the treatments shuffled."
      figS4: "Fig S4. Our classes within HOVON-65."
      figS5: "Fig S5. Our classes within Total Therapy."
      figS6: "Fig S6. Training and validation within Total Therapy alone."
      fig3a: "Fig 3a. Lenalidomide against the other treatments, in all patients."
      fig3b: "Fig 3b. The same within our classes."
    studies:
      bortezomib: &bortezomib
        task: benefit
        dataset: ubels_bortezomib
        treatment: bortezomib
        time_unit: months
        models: {gesture: {}}
        normalize: [combat, {filter: {min_variance: 1}}, scale]
        prepare_on: everyone
        published_splits: true
        scores_training: true
      random_sets: {<<: *bortezomib, shuffle_gene_sets: true}
      shuffled_arms: {<<: *bortezomib, shuffle_arms: true, randomised: true}
      total_therapy: {<<: *bortezomib, subset: {stratum: TT}, published_splits: false}
      lenalidomide:
        task: benefit
        dataset: commpass
        treatment: lenalidomide
        models: {gesture: {min_share: 0.3}}
        normalize: [log2, {filter: {min_variance: 1}}, scale]
        prepare_on: everyone
        published_splits: true

    items:
      authors_classes:
        datasets: [ubels_outcomes]
        figures: [fig2a, fig2b_published]
        tables: [authors_hazards]

      # Bortezomib
      fig2b:
        module: curves
        studies: [bortezomib]
        figures: [fig2b]
        settings: {fig2b: {title: Out-of-fold classes}}
      bortezomib_hazards:
        module: validation
        studies: [bortezomib]
        tables: [bortezomib_hazards]
        threads: 8
        settings:
          topic: bortezomib
          labels: {benefit: Fig 2b, no benefit: Fig 2b}
          within: [fold, stratum]
          seeds: [1, 2, 3]
      known_markers:
        module: markers
        cohorts: [bortezomib]
        downloads: true
        tables: [known_markers]
      fig2c:
        studies: [bortezomib]
        items: [known_markers]
        figures: [fig2c]
      bortezomib_genes:
        module: genes
        studies: [bortezomib]
        tables: [bortezomib_genes, bortezomib_links]
      fig2d:
        items: [bortezomib_genes]
        figures: [fig2d]
      agreement:
        studies: [bortezomib]
        figures: [figS1]
        tables: [agreement]
      robustness:
        studies: [bortezomib]
        tables: [robustness]
        settings: {shifts: [-2, -1, 1, 2]}
      baselines:
        cohorts: [bortezomib]
        tables: [table1, table2, table1_other_percentages]
        threads: 2
        settings: {percent: 25, other_percentages: [10, 35, 50], classifier: {}}

      # Controls
      figS2:
        module: curves
        studies: [random_sets]
        figures: [figS2]
        settings: {figS2: {title: Random gene sets}}
      random_sets_hazards:
        module: validation
        studies: [random_sets]
        tables: [random_sets_hazards]
        threads: 8
        settings: {topic: random gene sets, within: [fold]}
      figS3:
        module: curves
        studies: [shuffled_arms]
        figures: [figS3]
        settings: {figS3: {title: Shuffled treatment}}
      shuffled_arms_hazards:
        module: validation
        studies: [shuffled_arms]
        tables: [shuffled_arms_hazards]
        threads: 8
        settings: {topic: shuffled treatment}

      # By trial
      by_trial:
        module: curves
        studies: [bortezomib]
        figures: [figS4, figS5]
        settings:
          figS4: {title: Out-of-fold classes in HOVON-65, stratum: HOVON, caveat: ""} # its arms were randomised
          figS5: {title: Out-of-fold classes in Total Therapy, stratum: TT}
      figS6:
        module: curves
        studies: [total_therapy]
        figures: [figS6]
        settings: {figS6: {title: Cross-validation within Total Therapy}}
      total_therapy_hazards:
        module: validation
        studies: [total_therapy]
        tables: [total_therapy_hazards]
        threads: 8
        settings: {topic: within Total Therapy}
      transfer:
        cohorts: [bortezomib]
        signatures: [total_therapy]
        tables: [transfer_hazards]

      # Lenalidomide
      fig3a:
        module: curves
        cohorts: [lenalidomide]
        figures: [fig3a]
        settings: {fig3a: {title: All patients, by_class: false}}
      fig3b:
        module: curves
        studies: [lenalidomide]
        figures: [fig3b]
        settings: {fig3b: {title: Out-of-fold classes}}
      lenalidomide_hazards:
        module: validation
        studies: [lenalidomide]
        tables: [lenalidomide_hazards]
        threads: 8
        settings:
          topic: lenalidomide
          labels: {all: Fig 3a, benefit: Fig 3b, no benefit: Fig 3b}
          within: [fold]
          seeds: [1, 2, 3]
      lenalidomide_genes:
        module: genes
        studies: [lenalidomide]
        tables: [lenalidomide_genes, lenalidomide_links]
