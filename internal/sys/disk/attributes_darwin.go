package disk

import "golang.org/x/sys/unix"

func flags(_ int, stat *unix.Stat_t) uint32 { return stat.Flags }

// ExcludeFromBackups sets the mark that tmutil addexclusion sets.
func ExcludeFromBackups(dir string) {
	const plist = `<?xml version="1.0" encoding="UTF-8"?><plist version="1.0"><string>com.apple.backupd</string></plist>`
	_ = unix.Setxattr(dir, "com.apple.metadata:com_apple_backup_excludeItem", []byte(plist), 0) // it only saves space
}
