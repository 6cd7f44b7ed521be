package confine

import (
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

func TestCureNamesAppArmorWhereItRestricts(t *testing.T) {
	sysctl := t.TempDir()
	assert.Assert(t, !strings.Contains(cure(sysctl), "AppArmor"))
	for value, isNamed := range map[string]bool{"0\n": false, "1\n": true} {
		assert.NilError(t, disk.WriteAtomic(filepath.Join(sysctl, "kernel/apparmor_restrict_unprivileged_userns"), []byte(value)))
		assert.Equal(t, strings.Contains(cure(sysctl), "profile for bwrap"), isNamed)
	}
}
