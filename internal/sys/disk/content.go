package disk

// Sum sums up a file with Digest, or a directory with Fingerprint.
func Sum(path string) (string, error) {
	if IsDir(path) {
		return Fingerprint(path)
	}
	return Digest(path)
}

// SameContent reports whether two files can be read, and have the same Digest.
func SameContent(a, b string) bool {
	first, err := Digest(a)
	if err != nil {
		return false
	}
	second, err := Digest(b)
	return err == nil && first == second
}
