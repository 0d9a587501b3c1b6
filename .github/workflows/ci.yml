name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  pocl:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        # Debian 12 and Ubuntu 24.04 with git, without which the checkout would be a plain archive.
        image: ["buildpack-deps:bookworm-scm", "buildpack-deps:noble-scm"]
    container: ${{ matrix.image }}
    steps:
      - uses: actions/checkout@v4
        with:
          # The checks build an earlier release.
          fetch-depth: 0
          # The workspace itself belongs to the runner's user, so git would distrust a repository there.
          path: gridfold
      - run: .ci/run
        working-directory: gridfold
        env:
          GRIDFOLD_TEST_DATA: none
