package disk

// DirAttributes returns "", because no directory is reused on Windows.
func DirAttributes(string) (string, error) { return "", nil }

// ExcludeFromBackups is for Time Machine, which only macOS has.
func ExcludeFromBackups(string) {}
