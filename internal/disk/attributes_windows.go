package disk

// DirAttributes has nothing to describe: no tree is reused here.
func DirAttributes(string) (string, error) { return "", nil }
