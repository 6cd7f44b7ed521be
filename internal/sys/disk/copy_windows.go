package disk

func copyFile(from, to spot, filter fileFilter) error {
	if err := declineBySize(from, filter); err != nil {
		return err
	}
	return copyBytes(from.path(), to.path())
}
