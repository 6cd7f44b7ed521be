//go:build darwin || (linux && macproc)

package proc

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"
)

// listOpenFiles returns the output of lsof -F, which has a line "pPID" for each process and "nPATH" for each file.
func listOpenFiles(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	cmd := Command(ctx, "/", os.Environ(), lsofProgram, "-w", "-n", "-P", "-F", "n")
	cmd.WaitDelay = time.Second
	output, err := cmd.Output()
	listing := "\n" + string(output)
	if err == nil && !strings.Contains(listing, fmt.Sprintf("\np%d\n", os.Getpid())) {
		err = errors.New("its list is incomplete")
	}
	if err != nil {
		return "", fmt.Errorf("lsof cannot show which files are open, so removed trees are not recycled: %w", err)
	}
	return listing, nil
}
