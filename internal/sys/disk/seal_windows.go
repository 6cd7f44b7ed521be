package disk

// SealDir returns a seal that is never intact, since a file has no change time here.
func SealDir(string) (Seal, error) { return Seal{}, nil }

// Intact is false: nothing can be proved unchanged here.
func (Seal) Intact(string) bool { return false }
