// Command git-agent-wt gives every coding agent its own git worktree.
package main

import (
	"os"

	"github.com/agent-wt/git-agent-wt/internal/ui/cli"
)

// version is set by the release build.
var version string

func main() {
	os.Exit(cli.Main(version, os.Args[1:]))
}
