package slug_test

import (
	"fmt"

	"github.com/agent-wt/git-agent-wt/git"
	"github.com/agent-wt/git-agent-wt/slug"
)

func Example() {
	name, _ := slug.Parse("user+feature")
	fmt.Println(name, slug.Flatten(name))

	_, err := slug.Parse("../escape")
	fmt.Println(git.ErrorCode(err))
	// Output:
	// user/feature user+feature
	// bad-name
}
