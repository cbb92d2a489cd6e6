# Builds and tests on each platform. A tag such as v0.1.0 also publishes. cibuildwheel's settings are in pyproject.toml.
name: Wheels

on:
  push:
    tags: ["v*"]
  pull_request:
    paths: [.github/workflows/wheels.yml, CMakeLists.txt, pyproject.toml, "csrc/**"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  sdist:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: python -m pip install build twine
      - run: python -m build --sdist
      - run: python -m twine check --strict dist/*
      - name: Check that the tag is the version
        if: github.ref_type == 'tag'
        run: |
          if [ ! -f "dist/hermes_synapse-${GITHUB_REF_NAME#v}.tar.gz" ]; then
            echo "::error::The tag is $GITHUB_REF_NAME, but pyproject.toml gives $(ls dist)"
            exit 1
          fi
      - uses: actions/upload-artifact@v6
        with:
          name: dist-sdist
          path: dist/*.tar.gz
          if-no-files-found: error

  wheels:
    name: ${{ matrix.python }} on ${{ matrix.runner }}
    needs: sdist
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        # Each Linux job builds for manylinux and musllinux.
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
        python: [cp310, cp311, cp312, cp313, cp314]
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      # Runs cibuildwheel, and Hermes Agent when the wheel's Python cannot.
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false
      # Linked statically and kept in the checkout, it also runs in the Linux containers.
      - name: Build nats-server
        run: go install github.com/nats-io/nats-server/v2@latest
        env:
          CGO_ENABLED: "0"
          GOBIN: ${{ github.workspace }}/build/bin
      - run: python -m pip install cibuildwheel==4.4.0
      - run: python -m cibuildwheel --output-dir dist
        env:
          CIBW_BUILD: ${{ matrix.python }}-*
      - uses: actions/upload-artifact@v6
        with:
          name: dist-${{ matrix.python }}-${{ matrix.runner }}
          path: dist/*.whl
          if-no-files-found: error

  checks:
    if: github.ref_type == 'tag'
    needs: sdist
    uses: ./.github/workflows/ci.yml

  publish:
    if: github.event_name == 'push' && github.ref_type == 'tag'
    needs: [sdist, wheels, checks]
    runs-on: ubuntu-24.04
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          pattern: dist-*
          path: dist
          merge-multiple: true
      - uses: pypa/gh-action-pypi-publish@release/v1
