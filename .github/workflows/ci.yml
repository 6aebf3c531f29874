name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  check:
    runs-on: ubuntu-24.04
    # The oldest system that netlift supports. It also fixes the versions of clang-format and clang-tidy.
    container: debian:12
    timeout-minutes: 60
    steps:
      # Without git the checkout would be a plain archive, and `make lint` lists its files with git.
      - name: Install git
        run: |
          apt-get update -qq
          apt-get install -qq --no-install-recommends ca-certificates git
          git config --system --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: .ci/run
