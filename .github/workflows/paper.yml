name: Paper

on:
  workflow_dispatch:
    inputs:
      paper:
        description: The paper to run from download to ledger
        type: choice
        options: [simon2005, mosquera2020, ubels2018, sun2019, borisov2021]

permissions:
  contents: read

jobs:
  paper:
    runs-on: ubuntu-latest
    timeout-minutes: 300
    env:
      PAPER: ${{ inputs.paper }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
          cache: pip
          cache-dependency-path: envs/requirements.lock
      - run: make .venv/installed
      - run: .venv/bin/sigproof run "$PAPER" --cores all
      # A failed run has a ledger too. The downloads stay behind: they have their own licences, and one has birth dates.
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: ledger-${{ inputs.paper }}
          path: |
            results/claims.tsv
            results/papers.html
            resources/records
            logs
