package gc_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/agent-wt/git-agent-wt/gc"
	"github.com/agent-wt/git-agent-wt/git"
)

func Example() {
	dir, _ := os.MkdirTemp("", "example-")
	defer os.RemoveAll(dir)
	c := git.Client{Dir: dir}.WithConfig("user.name=Example", "user.email=example@example.com", "commit.gpgSign=false")
	err := errors.Join(
		c.Run("init", "--quiet", "--template="),
		c.Run("commit", "--quiet", "--allow-empty", "--message=First"),
		c.Run("worktree", "add", "--quiet", "deleted"),
		os.RemoveAll(filepath.Join(dir, "deleted")))
	if err != nil {
		log.Fatal(err)
	}

	result, err := gc.Run(context.Background(), gc.Options{Dir: dir, PruneMissing: true, DryRun: true})
	if err != nil {
		log.Fatal(git.ErrorCode(err), err)
	}
	fmt.Println("would prune", result.Pruned[0].Name)
	// Output: would prune deleted
}
