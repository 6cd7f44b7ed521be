package disk

// Seal later proves that nobody has written into a directory. The proof is each file's change time, which no
// program can set.
type Seal struct {
	Inode uint64 `json:"inode"`
	// At is the time by the filesystem's clock, in nanoseconds.
	At int64 `json:"at"`
}
