package gitcmd

import (
	"context"
	"strings"
)

// Others lists all that git does not track, ignored or not. A directory comes without its contents.
func (g Git) Others(ctx context.Context) ([]string, error) {
	paths, err := g.fields(ctx, "ls-files", "-z", "--others", "--directory")
	for i, path := range paths {
		paths[i] = strings.TrimSuffix(path, "/")
	}
	return paths, err
}
