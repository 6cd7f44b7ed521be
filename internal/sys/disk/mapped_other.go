//go:build !linux

package disk

// HidesMappedWrites is for the filesystems that Linux keeps in memory.
func HidesMappedWrites(string) bool { return false }
