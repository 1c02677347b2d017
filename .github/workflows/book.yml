name: Test and publish

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    container:
      # Debian, because Ubuntu's Chromium is a snap. Privileged, because bubblewrap makes namespaces.
      image: python:3.11-bookworm
      options: --privileged
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run
      # Built again on a quiet machine: some pages measure time, and the tests run side by side.
      - if: github.event_name == 'push'
        run: |
          .venv/bin/linreg-course build _build/html
          .venv/bin/linreg-course build _build/html --pdf
      - if: github.event_name == 'push'
        uses: actions/upload-pages-artifact@v5
        with:
          path: _build/html

  # The README's commands. These systems have no sandbox, so the grader's tests use --trust.
  other-systems:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    env:
      OPENBLAS_NUM_THREADS: 1
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
      - run: python -m pip install -r requirements.txt
      - run: linreg-course start notebooks --no-open
      - run: linreg-course build
      - run: pytest -n 2 --dist loadscope -m "not exhaustive"

  publish:
    if: github.event_name == 'push'
    needs: test
    runs-on: ubuntu-latest
    concurrency: pages
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.pages.outputs.page_url }}
    steps:
      - id: pages
        uses: actions/deploy-pages@v5
