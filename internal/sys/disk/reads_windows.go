package disk

// useOf is zero, since Windows may update an access time an hour after the read.
func useOf(string) use { return use{} }
