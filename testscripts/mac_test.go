//go:build darwin || (linux && macproc)

package testscripts

import (
	"runtime"
	"testing"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
)

// On Linux, set the tag in GOFLAGS, so that the binary under test is built with it too.
func TestMacProcessTable(t *testing.T) {
	patterns := []string{"mac/*"}
	if runtime.GOOS == "linux" {
		testenv.Need(t, "lsof")
		patterns = append(patterns, "macproc/*",
			"scenarios/*/check_leaves_no_process", "scenarios/*/stopped_hook_is_waited_for",
			"scenarios/*/prepare_that_fails_gives_no_spare",
			"scenarios/*/run_with_a_killed_supervisor", "scenarios/*/run_exits_like_timeout",
			"scenarios/*/run_detached", "scenarios/*/run_post_start_beside_the_agent",
			"scenarios/*/stop_asks_a_script_before_its_children", "scenarios/*/merge_stop_ends_only_an_idle_agent",
			"scenarios/*/queue_outlasts_kills", "scenarios/*/spare_is_not_made_of_a_tree_in_use",
			"scenarios/*/remove_keeps_worktree_in_use")
	}
	scenarios{}.run(t, patterns...)
}
