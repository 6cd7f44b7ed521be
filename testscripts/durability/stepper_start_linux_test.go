//go:build amd64 || arm64

package durability

import (
	"errors"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"gotest.tools/v3/assert"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
)

// A cacheable go test logs each program that is started, and a path this long overflows that log's buffer.
func TestStepperSurvivesAWriteWhileItStartsTheCommand(t *testing.T) {
	cmd := exec.Command(strings.Repeat("/missing", 1024))
	err := step(cmd, func() { t.Error("a missing program started") }, func(call) syscall.Errno { return 0 })
	if errors.Is(err, errNoStepper) {
		testenv.Lack(t, err.Error())
	}
	assert.ErrorIs(t, err, syscall.ENAMETOOLONG)
}
