name: test

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

defaults:
  run:
    shell: bash # on Windows, this puts Git's sh and bash on the PATH

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest]
        python: ["3.11", "3.12", "3.13", "3.14", "3.15"]
        include:
          - { os: macos-latest, python: "3.11" }
          - { os: macos-latest, python: "3.15" }
          - { os: windows-latest, python: "3.11" }
          - { os: windows-latest, python: "3.15" }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with: { fetch-depth: 0 } # the upgrade test installs an earlier commit
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
          cache: pip
      - run: python -m pip install --editable '.[dev,mcp]'
      - run: ruff check .
      - run: ruff format --check .
      - run: lint-imports
      - run: mypy
      - name: Test
        if: ${{ !cancelled() }}
        run: pytest -q -n auto -rs
        env:
          # For the tests' own files. The processes under test get a clean environment.
          PYTHONUTF8: "1"
