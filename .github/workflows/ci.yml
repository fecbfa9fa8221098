name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

# A branch's runs go one at a time, so two deployments never overlap. Their order is not promised.
concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}

jobs:
  full:
    name: Lint, tests, figure check and wheel
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
      - name: Install what the tests of the LaTeX tables need
        run: |
          sudo apt-get update
          sudo apt-get install -y --no-install-recommends poppler-utils texlive-latex-base texlive-latex-recommended
      - run: .ci/run

  figures:
    name: Regenerate and upload the figures
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
      - run: make figures
      - uses: actions/upload-artifact@v6
        with:
          name: figures
          path: figures/
          if-no-files-found: error

  book:
    name: Publish the book
    # Off until the repository has Pages turned on; see docs/reproducing.md.
    if: github.ref == 'refs/heads/main' && vars.PUBLISH_BOOK == 'true'
    needs: full
    runs-on: ubuntu-latest
    concurrency: pages
    timeout-minutes: 15
    permissions:
      contents: read
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
      - run: make book
      - uses: actions/upload-pages-artifact@v5
        with:
          path: paperlib-book
      - id: deploy
        uses: actions/deploy-pages@v5

  quick:
    name: Quick tests (${{ matrix.os }}, Python ${{ matrix.python }})
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, python: "3.13" }
          - { os: macos-latest, python: "3.11" }
          - { os: windows-latest, python: "3.11" }
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
          cache: pip
      - run: python -m pip install -r requirements.txt -e .
      - run: python -m pytest -n 2 --dist loadfile
