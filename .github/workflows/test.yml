name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    name: ${{ matrix.command }} on ${{ matrix.image }}, ${{ matrix.runner }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - {image: "debian:12", runner: ubuntu-24.04, command: .ci/run}
          - {image: "debian:13", runner: ubuntu-24.04, command: scripts/test}
          - {image: "debian:12", runner: ubuntu-24.04-arm, command: scripts/test}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    container:
      image: ${{ matrix.image }}
      # The end-to-end suites make network namespaces, and some tests wait for an orphan to be reaped.
      options: --privileged --init
    env:
      CCACHE_DIR: /var/cache/ccache
      CCACHE_MAXSIZE: 1G
    steps:
      - name: Install git, without which the checkout is not a repository
        run: |
          apt-get update -qq
          apt-get install -y -qq --no-install-recommends ca-certificates git
          git config --system --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        if: matrix.command == '.ci/run'
        with:
          node-version: 24
      - uses: actions/cache@v4
        with:
          path: ${{ env.CCACHE_DIR }}
          key: ccache-${{ matrix.image }}-${{ runner.arch }}-${{ github.sha }}
          restore-keys: ccache-${{ matrix.image }}-${{ runner.arch }}-
      - run: ${{ matrix.command }}
