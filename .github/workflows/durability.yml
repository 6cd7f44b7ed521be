# An ordinary run strikes each command at a sample of its steps. This one strikes at all of them.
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
