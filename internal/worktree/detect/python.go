package detect

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"al.essio.dev/pkg/shellescape"
	"github.com/BurntSushi/toml"
)

var pythonManifests = []string{"pyproject.toml", "Pipfile", "setup.py", "requirements.txt"}

// pyproject is what we read of a pyproject.toml.
type pyproject struct {
	Project *struct {
		Extras map[string][]string `toml:"optional-dependencies"`
	}
	Tool struct {
		UV struct {
			Workspace struct{ Members, Exclude []string }
		}
	}
}

func (s *survey) pyproject(dir string) (p pyproject, err error) {
	_, err = toml.Decode(s.text(dir, "pyproject.toml"), &p)
	return p, err
}

// pytestExtra returns the name of the optional dependencies that bring pytest, or "".
func (p pyproject) pytestExtra() string {
	if p.Project == nil {
		return ""
	}
	for _, name := range slices.Concat([]string{"test", "tests"}, slices.Sorted(maps.Keys(p.Project.Extras))) {
		if strings.Contains(strings.Join(p.Project.Extras[name], " "), "pytest") {
			return name
		}
	}
	return ""
}

// localRequirement matches a line of a requirements file that names a local package, or another file to read.
var localRequirement = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^\s*(-e|--editable|-f|--find-links|-r|--requirement|-c|--constraint|\.|[\w.-]+/)|file:`)
})

func (s *survey) python(dir string) []project {
	found := project{dir: dir, manifest: s.first(dir, pythonManifests...)}
	found.inputs = []string{"**/pyproject.toml", "setup.py", "setup.cfg", ".python-version"}
	settings, err := s.pyproject(dir)
	if err != nil {
		found.gap = "left out, since it is not valid TOML"
		return []project{found}
	}
	lockfile := s.first(dir, "uv.lock", "poetry.lock", "Pipfile.lock")
	isPackage := settings.Project != nil || s.has(dir, "setup.py") || strings.Contains(s.text(dir, "pyproject.toml"), "[tool.poetry")
	runner := s.pythonRunner(dir)
	if parent, isNested := s.above(dir, pythonManifests...); isNested && lockfile == "" {
		above, _ := s.pyproject(parent) // its own turn warns of an error
		workspace := above.Tool.UV.Workspace
		if member := relativeTo(parent, dir); selects(workspace.Members, member) && !selects(workspace.Exclude, member) {
			return nil
		}
		if runner == "" {
			found.gap = "left out, since it has neither a lockfile nor tests"
			return []project{found}
		}
	}

	extra := settings.pytestExtra()
	var python string
	switch {
	case lockfile == "uv.lock":
		options := "--frozen"
		if len(settings.Tool.UV.Workspace.Members) > 0 {
			options += " --all-packages"
		}
		if extra != "" {
			options += " --extra " + shellescape.Quote(extra)
		}
		found.install, python = []string{"uv sync " + options}, "uv run "+options+" python"
		found.readsSources = containsAny(s.lockfile(dir, lockfile), "editable = ", "directory = ", "path = ")
	case lockfile == "poetry.lock":
		found.install, python = []string{"POETRY_VIRTUALENVS_IN_PROJECT=true poetry install"}, "poetry run python"
		found.readsSources = true // it installs the project itself
	case lockfile == "Pipfile.lock":
		found.install, python = []string{"PIPENV_VENV_IN_PROJECT=1 pipenv sync --dev"}, "pipenv run python"
		found.inputs = append(found.inputs, "Pipfile")
		found.readsSources = containsAny(s.lockfile(dir, lockfile), `"path":`, `"file":`)
	case isPackage || s.has(dir, "requirements.txt"):
		s.usePip(&found, isPackage, extra, runner == "pytest")
		python = ".venv/bin/python"
	case s.has(dir, "Pipfile"):
		found.gap = "left out, since Pipenv needs a committed Pipfile.lock"
		return []project{found}
	case runner == "":
		return nil // its pyproject.toml holds only the settings of tools
	default:
		python = "python3"
	}
	if lockfile != "" {
		found.inputs = append(found.inputs, lockfile)
	}
	if runner == "" {
		found.gap = noTests
	} else {
		found.tests = []string{python + " -m " + runner}
	}
	return []project{found}
}

// usePip installs a project that has no lockfile into a virtual environment of its own.
func (s *survey) usePip(p *project, isPackage bool, extra string, needsPytest bool) {
	var arguments []string
	var required string
	for _, name := range []string{"requirements.txt", "requirements-dev.txt", "requirements-test.txt", "dev-requirements.txt", "test-requirements.txt"} {
		if s.has(p.dir, name) {
			arguments = append(arguments, "-r", name)
			required += s.text(p.dir, name) + "\n"
		}
	}
	switch {
	case isPackage && extra != "":
		arguments = append(arguments, "-e", ".["+extra+"]")
	case isPackage:
		arguments = append(arguments, "-e", ".")
	}
	if needsPytest && extra == "" && !strings.Contains(required, "pytest") {
		arguments = append(arguments, "pytest")
	}
	p.install = []string{"python3 -m venv .venv && .venv/bin/pip install " + shellescape.QuoteCommand(arguments)}
	p.inputs = append(p.inputs, "*requirements*.txt", "requirements")
	p.outputs = []string{".venv/"}
	p.readsSources = isPackage || localRequirement().MatchString(required)
}

var pythonTestFile = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(^|/)(test[^/]*|[^/]*_test)\.py$`)
})

// pythonRunner returns the module that runs the tests, with its arguments, or "" if there are no tests.
func (s *survey) pythonRunner(dir string) string {
	tests := slices.DeleteFunc(slices.Clone(s.below(dir)), func(file string) bool {
		return !pythonTestFile().MatchString(file) || isForeign(file)
	})
	if len(tests) == 0 {
		return ""
	}
	var declared string
	for _, name := range []string{"pyproject.toml", "setup.cfg", "tox.ini", "Pipfile", "requirements.txt", "requirements-dev.txt"} {
		declared += s.text(dir, name)
	}
	if strings.Contains(declared, "pytest") || s.first(dir, "pytest.ini", "conftest.py", "tests/conftest.py") != "" {
		return "pytest"
	}
	// Before Python 3.12, unittest passes when it finds no test. So it is proposed only where it will find one.
	for _, file := range tests {
		home := path.Dir(file)
		if depth(home) > 1 || !isPlain(home) || !strings.HasPrefix(path.Base(file), "test") || !strings.Contains(s.text(dir, file), "unittest") {
			continue
		}
		if home == "." || s.has(dir, home+"/__init__.py") {
			return "unittest discover"
		}
		return "unittest discover -s " + shellescape.Quote("./"+home)
	}
	return "pytest"
}

// barePython finds the tests of Python code that has no manifest, and so nothing to install.
func (s *survey) barePython() []project {
	if runner := s.pythonRunner("."); strings.HasPrefix(runner, "unittest") {
		return []project{{dir: ".", tests: []string{"python3 -m " + runner}}}
	}
	return nil
}
