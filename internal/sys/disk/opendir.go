package disk

import "os"

// CopyBetween copies the regular file of that name from one open directory to another, as Copy does.
// For many small files it is quicker, because the kernel need not resolve two whole paths each time.
func CopyBetween(from, to *os.File, name string) error {
	return copyFile(spot{from, name}, spot{to, name}, anyFile)
}
