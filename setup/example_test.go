package setup_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/agent-wt/git-agent-wt/git"
	"github.com/agent-wt/git-agent-wt/setup"
)

func Example() {
	dir, _ := os.MkdirTemp("", "example-")
	defer os.RemoveAll(dir)
	main, path := filepath.Join(dir, "main"), filepath.Join(dir, "work")
	c := git.Client{Dir: dir}.WithConfig("user.name=Example", "user.email=example@example.com", "commit.gpgSign=false")
	err := errors.Join(
		c.Run("init", "--quiet", "--template=", main),
		os.WriteFile(filepath.Join(main, ".gitignore"), []byte(".env\n"), 0o666),
		os.WriteFile(filepath.Join(main, ".env"), []byte("KEY=1\n"), 0o600),
		c.Run("-C", main, "add", ".gitignore"),
		c.Run("-C", main, "commit", "--quiet", "--message=First"),
		c.Run("-C", main, "worktree", "add", "--quiet", path))
	if err != nil {
		log.Fatal(err)
	}

	repo, _ := git.Containing(path)
	commit, _ := repo.Shared().Commit("HEAD")
	placed, err := setup.Apply(context.Background(), setup.Options{
		Repo: repo, Main: filepath.Dir(repo.CommonDir), Path: repo.Top, GitDir: repo.GitDir, Commit: commit,
		Scratch: filepath.Join(dir, "scratch"), Copy: []string{".env"},
	})
	fmt.Println(placed.Files, err)
	// Output: [.env] <nil>
}
