package disk

func copyFile(from, to spot) error { return copyBytes(from.path(), to.path()) }
