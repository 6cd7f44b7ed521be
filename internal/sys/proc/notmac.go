//go:build !darwin && !(linux && macproc)

package proc

import (
	"context"
	"os/exec"
)

// HasMacTable is true where the process table shows neither mapped files nor the environment of system programs.
const HasMacTable = false

func attachBadge(*exec.Cmd) (release func()) { return func() {} }

func hasBadge(int, string) bool { return false }

func listOpenFiles(context.Context) (string, error) { return "", nil }
