package hooks_test

import (
	"context"
	"fmt"
	"os"

	"github.com/agent-wt/git-agent-wt/git"
	"github.com/agent-wt/git-agent-wt/hooks"
)

func Example() {
	err := hooks.Run(context.Background(), hooks.RunOptions{
		Hook:     "post-create",
		Commands: []string{`echo "setting up $AGENT_WT_NAME"`, "exit 1"},
		Dir:      os.TempDir(),
		Facts:    hooks.Facts{Name: "fix-login"},
		Stdout:   os.Stdout,
	})
	fmt.Println(git.ErrorCode(err))
	// Output:
	// setting up fix-login
	// hook-failed
}
