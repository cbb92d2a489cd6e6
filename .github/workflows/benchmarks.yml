name: Benchmarks

on:
  pull_request:
    paths: [csrc/**, python/**, benchmarks/**, CMakeLists.txt, pyproject.toml]
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: benchmarks-${{ github.ref }}
  cancel-in-progress: true

jobs:
  regressions:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    defaults:
      run:
        shell: bash
        working-directory: benchmarks
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install asv and nats-server
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq --no-install-recommends nats-server
          pip install asv
          asv machine --yes
          git rev-parse --verify --quiet main || git branch main origin/main
      # A pull request is checked out as a merge whose first parent is its base. Both are measured on this one runner,
      # in turns. Shared runners are noisy, hence a wider factor than that of the published page.
      - name: Compare time and peak memory with the commit before
        run: asv continuous --factor 1.3 --interleave-rounds --split --show-stderr HEAD^ HEAD | tee ../comparison.txt
      - name: Summarise
        if: ${{ !cancelled() }}
        run: |
          { echo '```'; grep -E '^\||^[A-Z].*[:.]$' ../comparison.txt || true; echo '```'; } >> "$GITHUB_STEP_SUMMARY"
          asv publish
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: benchmarks
          path: .asv/html
          include-hidden-files: true
