# An ordinary run strikes each command at a sample of its steps, and plays a few working days.
# This one strikes at every step, and plays many days and histories of installs.
name: durability

on:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  every-step:
    runs-on: ubuntu-latest
    timeout-minutes: 330
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: go test -c -o "$RUNNER_TEMP/durability.test" ./testscripts/durability
      # Root may trace system calls and mount small disks. With CI=true, a test that cannot do so fails.
      - working-directory: testscripts/durability
        run: >-
          sudo env "PATH=$PATH" CI=true AGENT_WT_TEST_LONG=1 GOFLAGS=-buildvcs=false "AGENT_WT_TEST_SEED=$GITHUB_SHA"
          "$RUNNER_TEMP/durability.test" -test.timeout 5h -test.run 'AtEveryStep|CutShort|AtRandomMoments'

  days:
    runs-on: ubuntu-latest
    timeout-minutes: 200
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      # Each run plays seeds that no earlier one has.
      - run: >-
          AGENT_WT_TEST_FIRST_DAY=$((GITHUB_RUN_NUMBER * 2000 + 1)) AGENT_WT_TEST_DAYS=2000
          go test -timeout 3h ./testscripts/days

  installs:
    runs-on: ubuntu-latest
    timeout-minutes: 200
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: npm install --global pnpm@10
      - run: >-
          AGENT_WT_TEST_FIRST_HISTORY=$((GITHUB_RUN_NUMBER * 500 + 1)) AGENT_WT_TEST_HISTORIES=500
          go test -timeout 3h ./testscripts/installs
