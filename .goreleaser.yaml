# Try it with: goreleaser release --snapshot --clean
version: 2
project_name: git-agent-wt

builds:
  - env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - LICENSE
      - README*
      - docs/*.md
      - docs/watch.svg
      - src: docs/git-agent-wt.1
        dst: man/man1/git-agent-wt.1
      - src: internal/ui/cli/completions/git-agent-wt.bash
        dst: completions/git-agent-wt.bash
      - src: internal/ui/cli/completions/git-agent-wt.zsh
        dst: completions/_git-agent-wt
      - src: internal/ui/cli/completions/git-agent-wt.fish
        dst: completions/git-agent-wt.fish

nfpms:
  - formats: [deb]
    file_name_template: "{{ .ConventionalFileName }}"
    description: give every coding agent its own git worktree
    homepage: https://github.com/agent-wt/git-agent-wt
    maintainer: The git-agent-wt authors
    license: MIT
    section: vcs
    dependencies: ["git (>= 1:2.38)"]
    suggests: [bash-completion, bubblewrap, gh, man-db, openssh-client, tmux]
    contents:
      - src: LICENSE
        dst: /usr/share/doc/git-agent-wt/copyright
      - src: docs/*.md
        dst: /usr/share/doc/git-agent-wt/
      - src: docs/watch.svg
        dst: /usr/share/doc/git-agent-wt/watch.svg
      - src: docs/git-agent-wt.1
        dst: /usr/share/man/man1/git-agent-wt.1
      - src: internal/ui/cli/completions/git-agent-wt.bash
        dst: /usr/share/bash-completion/completions/git-agent-wt
      - src: internal/ui/cli/completions/git-agent-wt.zsh
        dst: /usr/share/zsh/vendor-completions/_git-agent-wt
      # Fish loads a completion file by the command's name, and this one has a rule for git.
      - src: internal/ui/cli/completions/git-agent-wt.fish
        dst: /usr/share/fish/vendor_conf.d/git-agent-wt.fish

snapshot:
  version_template: "{{ incpatch .Version }}-snapshot.{{ .ShortCommit }}"
