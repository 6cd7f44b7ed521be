package provision

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// installVariables choose a tool's version, or make it install or build something else.
// Their case is ignored, because npm ignores it.
var installVariables = []string{
	"NODE_ENV", "NPM_CONFIG_PRODUCTION", "NPM_CONFIG_OMIT", "NPM_CONFIG_INCLUDE", "NPM_CONFIG_IGNORE_SCRIPTS", "YARN_PRODUCTION",
	"NPM_CONFIG_LEGACY_PEER_DEPS", "NPM_CONFIG_NODE_LINKER", "NPM_CONFIG_ARCH", "NPM_CONFIG_PLATFORM", "YARN_NODE_LINKER", "YARN_ENABLE_SCRIPTS",
	"UV_NO_DEV", "UV_PYTHON", "UV_NO_EDITABLE", "UV_NO_GROUP", "UV_RESOLUTION", "PIP_CONSTRAINT", "PIP_NO_BINARY",
	"BUNDLE_WITH", "BUNDLE_WITHOUT", "BUNDLE_PATH", "COMPOSER_NO_DEV", "MIX_ENV", "RAILS_ENV", "JAVA_HOME",
	"RUSTFLAGS", "RUSTC", "CARGO_BUILD_TARGET", "CARGO_ENCODED_RUSTFLAGS",
	"GOFLAGS", "GOOS", "GOARCH", "GOEXPERIMENT", "CGO_ENABLED",
	"CC", "CXX", "CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "PKG_CONFIG_PATH", "DEVELOPER_DIR",
	"RUSTUP_TOOLCHAIN", "GOTOOLCHAIN", "PYENV_VERSION", "RBENV_VERSION", "NODENV_VERSION", "GOENV_VERSION", "JENV_VERSION", "MISE_ENV",
}

// testVariables can change the result of tests, and leave an install as it is.
var testVariables = []string{
	"CI", "TZ", "LANG", "LC_ALL", "LC_COLLATE", "LC_CTYPE", "LC_NUMERIC", "LC_TIME",
	"NODE_OPTIONS", "PYTEST_ADDOPTS", "PYTHONHASHSEED", "PYTHONWARNINGS", "DJANGO_SETTINGS_MODULE", "GODEBUG", "RUBYOPT", "DATABASE_URL",
}

// shellVariables differ from one call to the next, or stand for the tools, which are compared themselves.
var shellVariables = []string{"PWD", "OLDPWD", "PATH", "SHLVL", "_", "VIRTUAL_ENV"}

var namedVariable = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{?(\w+)`) })

// variablesFor returns the NAME=VALUE pairs that matter to commands: the known ones, and those that the commands name.
func variablesFor(commands, known []string) []string {
	var named []string
	for _, match := range namedVariable().FindAllStringSubmatch(strings.Join(commands, "\n"), -1) {
		if name := match[1]; !strings.HasPrefix(name, "AGENT_WT_") && !slices.Contains(shellVariables, name) {
			named = append(named, name)
		}
	}
	return lists.Sorted(slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, value, _ := strings.Cut(pair, "=")
		choosesVersion := (strings.HasPrefix(name, "ASDF_") || strings.HasPrefix(name, "MISE_")) && strings.HasSuffix(name, "_VERSION")
		matters := choosesVersion || slices.Contains(named, name) || slices.Contains(known, strings.ToUpper(name))
		isSharedPlace := slices.Contains(placeVariables, name) && !slices.Contains(named, name) && !filepath.IsLocal(value)
		return value == "" || !matters || isSharedPlace
	}))
}
