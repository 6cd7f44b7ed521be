package disk

// DirAttributes has nothing to describe: no tree is reused here.
func DirAttributes(string) (string, error) { return "", nil }

// ExcludeFromBackups is for Time Machine, which only macOS has.
func ExcludeFromBackups(string) {}
