package disk

import "io/fs"

// hardLinks takes each name for a file of its own, since a directory listing on Windows does not show links.
func hardLinks(fs.FileInfo) (fileID, uint64) { return fileID{}, 1 }
