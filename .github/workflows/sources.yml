name: Sources

on:
  schedule:
    - cron: "17 6 * * 6" # Saturdays, since NCBI asks scripts to come at weekends or at night
  workflow_dispatch:

permissions:
  contents: read

jobs:
  sources:
    runs-on: ubuntu-latest
    timeout-minutes: 120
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
      - name: Check every address and sample table
        shell: bash # which fails if any part of a pipe does
        env:
          SIGPROOF_RETRY_MINUTES: 5 # NCBI's false 404s last that long
        run: .venv/bin/sigproof sources 2>&1 | tee sources.txt
      - name: Show the result on the run's page
        if: ${{ !cancelled() }}
        run: sed 's/^/    /' sources.txt >> "$GITHUB_STEP_SUMMARY"
