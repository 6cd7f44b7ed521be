package provision

import (
	"os"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// installVariables make a package manager install other packages, or put them elsewhere.
// Their case is ignored, because npm ignores it.
var installVariables = []string{
	"NODE_ENV", "NPM_CONFIG_PRODUCTION", "NPM_CONFIG_OMIT", "NPM_CONFIG_INCLUDE", "NPM_CONFIG_IGNORE_SCRIPTS", "YARN_PRODUCTION",
	"UV_NO_DEV", "UV_PYTHON", "UV_PROJECT_ENVIRONMENT", "BUNDLE_WITH", "BUNDLE_WITHOUT", "BUNDLE_PATH",
	"COMPOSER_NO_DEV", "CARGO_TARGET_DIR",
}

// InstallEnviron returns the NAME=VALUE pairs of the variables that are set and affect an install.
func InstallEnviron() []string {
	return lists.Sorted(slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, value, _ := strings.Cut(pair, "=")
		return value == "" || !slices.Contains(installVariables, strings.ToUpper(name))
	}))
}
