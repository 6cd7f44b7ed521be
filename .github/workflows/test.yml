name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  portable:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    defaults:
      run:
        shell: bash
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # some tests build the first release from history
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: go vet ./...
      # Without CI, a test that needs a program or a right which the runner lacks skips.
      - if: runner.os != 'Windows'
        run: env -u CI go test -timeout 30m ./...
      # Most scenarios need a POSIX shell, signals or file modes.
      - if: runner.os == 'Windows'
        run: |
          go test ./slug ./internal/state/config ./internal/plumbing/gitcmd ./internal/worktree/verdict
          go test ./testscripts -run 'TestScenarios$/^(add_creates_and_resumes|remove_keeps_uncommitted_files|restore_never_overwrites)$'
