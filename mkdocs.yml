# `make docs` copies the pages to docs_dir in the repository's layout, so that their links hold in both.
site_name: sigproof
docs_dir: build/pages
site_dir: build/manual
use_directory_urls: false # so that it opens from the disk
theme: {name: readthedocs, highlightjs: false}
validation: {omitted_files: warn, absolute_links: warn, unrecognized_links: warn, anchors: warn}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [scripts]
          options:
            docstring_style: numpy
            docstring_section_style: list
            heading_level: 3
            inherited_members: true
            merge_init_into_class: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false
            filters: # without what only a study's stages call
              - "!^_"
              - "!^(check|rerunner|training$|fit_chunk|inner_folds|event_times|scores_left_out)"
              - "!(prepared|raw_scores_of|coded_covariates)$"

nav:
  - README.md
  - Start:
      - docs/install.md
      - docs/tutorial.md
      - docs/ispy2.md
      - docs/your-cohort.md
  - Use:
      - docs/input-files.md
      - config/README.md
      - docs/report.md
      - docs/validation.md
      - docs/several-cohorts.md
      - docs/signatures.md
      - docs/cluster.md
  - Python:
      - docs/python.md
      - docs/api.md
  - Methods:
      - docs/methods/profile.md
      - docs/methods/panel.md
      - docs/methods/interaction.md
      - docs/methods/gesture.md
      - docs/methods/survival.md
      - docs/methods/forest.md
      - docs/methods/response.md
      - docs/methods/normalisation.md
      - docs/methods/mas5.md
  - Papers:
      - docs/papers/ledger.md
      - docs/data-sources.md
      - docs/papers/ubels2018.md
      - docs/papers/sun2019.md
      - docs/papers/mosquera2020.md
      - docs/papers/borisov2021.md
      - docs/papers/simon2005.md
  - Project:
      - docs/performance.md
      - docs/architecture.md
      - CHANGELOG.md
