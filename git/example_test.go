package git_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/agent-wt/git-agent-wt/git"
)

func Example() {
	dir, _ := os.MkdirTemp("", "example-")
	defer os.RemoveAll(dir)
	_, err := git.Containing(dir)
	fmt.Println(git.ErrorCode(err))

	if err := (git.Client{Dir: dir}).Run("init", "--quiet"); err != nil {
		log.Fatal(err)
	}
	_ = os.WriteFile(filepath.Join(dir, "notes.txt"), nil, 0o666)
	repo, err := git.Containing(dir)
	if err != nil {
		log.Fatal(err)
	}
	status, err := git.Checkout(repo.Top, repo.GitDir).Status()
	fmt.Println(status.Untracked, err)
	// Output:
	// no-repository
	// [notes.txt] <nil>
}
