package config

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

// File is the text of one layer of settings.
type File struct {
	Name string
	Text string
}

// ReadFile reads a layer. A missing file is an empty one.
func ReadFile(path string) (File, error) {
	text, err := disk.ReadText(path)
	return File{Name: path, Text: text}, err
}

// UserFile is where the user's own settings are.
func UserFile() string {
	return filepath.Join(disk.XDG("XDG_CONFIG_HOME", ".config"), "git-agent-wt", "config.toml")
}

// Sources are the layers, from the weakest to the strongest.
type Sources struct {
	// Main is the main checkout, where Claude Code's settings are looked for. It may be empty.
	Main                   string
	User, Committed, Local File
	// Trusted reports whether the gated part of the committed file is approved.
	Trusted func(gated string) bool
}

// Loaded is the outcome of reading all layers.
type Loaded struct {
	Settings
	// Gated is the part of the committed file that needs trust, in a canonical form.
	Gated string
	// Unapproved is set until the user has approved Gated. Those settings have no effect meanwhile.
	Unapproved bool
	// Withheld has the hooks that wait for that approval.
	Withheld Hooks
	Warnings []string
}

// gatedKeys can run commands, or decide where things are made and when they are deleted.
var gatedKeys = []string{"hooks", "hosts", "root", "gc", "trash", "checkpoint", "agent", "agents"}

// Load merges the layers.
func Load(sources Sources) (*Loaded, error) {
	loaded := &Loaded{Settings: defaults()}
	if sources.Main != "" {
		loaded.Warnings = loaded.readClaude(sources.Main)
	}
	if err := loaded.apply(sources.User); err != nil {
		return nil, err
	}
	before := loaded.Settings
	before.Hosts = maps.Clone(before.Hosts)
	before.Agents = maps.Clone(before.Agents)
	before.GC.Patterns = slices.Clone(before.GC.Patterns)
	if err := loaded.applyOfRepository(sources.Committed); err != nil {
		return nil, err
	}
	var err error
	if loaded.Gated, err = gatedPart(sources.Committed.Text); err != nil {
		return nil, err
	}
	if loaded.Gated != "" && !sources.Trusted(loaded.Gated) {
		var committed Settings
		if _, err := toml.Decode(loaded.Gated, &committed); err != nil {
			return nil, err
		}
		loaded.Unapproved = true
		loaded.Withheld = committed.Hooks
		loaded.Hooks = before.Hooks
		loaded.Hosts = before.Hosts
		loaded.Root = before.Root
		loaded.GC = before.GC
		loaded.Trash = before.Trash
		loaded.Agent = before.Agent
		loaded.Agents = before.Agents
		loaded.Checkpoint = before.Checkpoint
	}
	if err := loaded.applyOfRepository(sources.Local); err != nil {
		return nil, err
	}
	if os.Getenv("AGENT_WT_BACKGROUND") == "0" {
		loaded.Background = false
	}
	return loaded, nil
}

// plainWords rewords the decoder's message for a value of the wrong type.
var plainWords = strings.NewReplacer("incompatible types: TOML value has type", "the value has the type",
	"; destination has type slice", `, and must be a list such as ["a", "b"]`, "; destination has type", ", and must be a")

func (l *Loaded) apply(file File) error {
	if file.Text == "" {
		return nil
	}
	var metadata toml.MetaData
	err := checkDepth(file.Text)
	if err == nil {
		metadata, err = toml.Decode(file.Text, &l.Settings)
	}
	if err == nil {
		err = l.validate()
	}
	if err != nil {
		return fault.New(fault.BadConfig, "%s: %s", file.Name, plainWords.Replace(strings.TrimPrefix(err.Error(), "toml: "))).
			Try("fix that setting, then run the command again")
	}
	l.Warnings = append(l.Warnings, unknownKeys(file.Name, metadata.Undecoded())...)
	return nil
}

// gatedPart returns the keys of a file that need approval. It encodes them afresh, so that comments, order
// and line ends can change without a new approval.
func gatedPart(text string) (string, error) {
	var document map[string]any
	if _, err := toml.Decode(text, &document); err != nil {
		return "", err
	}
	maps.DeleteFunc(document, func(key string, value any) bool {
		table, isTable := value.(map[string]any)
		// The decoder matches keys in any case.
		gated := slices.ContainsFunc(gatedKeys, func(name string) bool { return strings.EqualFold(name, key) })
		return !gated || isTable && len(table) == 0
	})
	var canonical strings.Builder
	encoder := toml.NewEncoder(&canonical)
	encoder.Indent = ""
	err := encoder.Encode(document)
	return canonical.String(), err
}
