package gitcmd

import "context"

// AttributesMention reports whether a word may occur in a staged .gitattributes.
func (g Git) AttributesMention(ctx context.Context, word string) bool {
	found, err := g.ask(ctx, "grep", "--cached", "--quiet", "-e", word, "--", ":(glob)**/.gitattributes")
	return found || err != nil
}

// FilteredFiles returns the tracked files that have a filter attribute.
func (g Git) FilteredFiles(ctx context.Context) (map[string]bool, error) {
	paths, err := g.fields(ctx, "ls-files", "-z")
	if err != nil {
		return nil, err
	}
	fields, err := g.input("\x00", paths...).fields(ctx, "check-attr", "--cached", "-z", "--stdin", "filter")
	filtered := map[string]bool{}
	for ; len(fields) >= 3; fields = fields[3:] {
		if value := fields[2]; value != "unspecified" && value != "unset" {
			filtered[fields[0]] = true
		}
	}
	return filtered, err
}

// Converted returns the staged paths whose attributes may make the checked-out file differ from its blob.
func (g Git) Converted(ctx context.Context, paths []string) (converted []string, err error) {
	fields, err := g.input("\x00", paths...).fields(ctx, "check-attr", "--cached", "-z", "--stdin", "--all")
	for ; len(fields) >= 3; fields = fields[3:] {
		name, value := fields[1], fields[2]
		converts := name == "filter" || name == "ident" || name == "working-tree-encoding" || name == "eol" && value != "lf"
		if converts && value != "unset" {
			converted = append(converted, fields[0])
		}
	}
	return converted, err
}
