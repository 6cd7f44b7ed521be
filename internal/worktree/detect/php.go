package detect

import (
	"encoding/json"
	"strings"
)

// composerScript is written either as one command, or as a list of them.
type composerScript []string

func (c *composerScript) UnmarshalJSON(data []byte) error {
	if data[0] == '[' {
		return json.Unmarshal(data, (*[]string)(c))
	}
	*c = composerScript{""}
	return json.Unmarshal(data, &(*c)[0])
}

func (s *survey) php(dir string) []project {
	found := project{dir: dir, manifest: "composer.json"}
	text := s.text(dir, found.manifest)
	var manifest struct {
		Scripts struct{ Test composerScript }
	}
	if err := json.Unmarshal([]byte(text), &manifest); err != nil {
		found.gap = "left out, since it is not valid JSON"
		return []project{found}
	}
	if !s.has(dir, "composer.lock") {
		found.gap = "left out, since it has no committed composer.lock"
		return []project{found}
	}
	found.install = []string{"composer install --no-interaction"}
	found.inputs = []string{"composer.json", "composer.lock"}
	found.outputs = []string{"vendor/"}
	found.readsSources = containsAny(text, "-install-cmd", "-autoload-dump", `"path"`, `"classmap"`, `"optimize-autoloader"`)
	switch flaw := readScript(strings.Join(manifest.Scripts.Test, " && "), nil).flaw(); {
	case len(manifest.Scripts.Test) == 0:
		found.gap = noTests
	case flaw != "":
		found.gap = "left out of the check: its test script " + flaw
	default:
		found.tests = []string{"composer test"}
	}
	return []project{found}
}
