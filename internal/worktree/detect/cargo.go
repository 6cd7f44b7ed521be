package detect

import (
	"slices"

	"github.com/BurntSushi/toml"

	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

const cargoManifest = "Cargo.toml"

// cargo builds the tests ahead of time. Cargo rebuilds what has changed, so the sources need not be inputs.
func (s *survey) cargo(dir string) []project {
	if s.isCargoMember(dir) {
		return nil
	}
	found := project{
		dir: dir, manifest: cargoManifest,
		install: []string{"cargo test --workspace --no-run --locked"},
		tests:   []string{"cargo test --workspace"},
		inputs:  []string{"Cargo.lock", "**/Cargo.toml", "rust-toolchain*", ".cargo"},
		outputs: []string{"target/"},
	}
	if !s.has(dir, "Cargo.lock") {
		found.install = []string{"cargo test --workspace --no-run"}
		found.outputs = append(found.outputs, "Cargo.lock")
	}
	return []project{found}
}

type cargoWorkspace struct{ Members, Exclude []string }

// cargoWorkspace returns nil unless dir is the top of a workspace.
func (s *survey) cargoWorkspace(dir string) *cargoWorkspace {
	var manifest struct{ Workspace *cargoWorkspace }
	if _, err := toml.Decode(s.text(dir, cargoManifest), &manifest); err != nil {
		return nil // cargo will name the error
	}
	return manifest.Workspace
}

// isCargoMember reports whether a workspace above dir holds it. Cargo refuses a package below a workspace that
// is neither a member nor excluded.
func (s *survey) isCargoMember(dir string) bool {
	if s.cargoWorkspace(dir) != nil {
		return false
	}
	for parent, found := s.above(dir, cargoManifest); found; parent, found = s.above(parent, cargoManifest) {
		if workspace := s.cargoWorkspace(parent); workspace != nil {
			member := relativeTo(parent, dir)
			return slices.Contains(workspace.Members, member) || !lists.NewPaths(workspace.Exclude).Holds(member)
		}
	}
	return false
}
