//go:build unix

package disk

import "golang.org/x/sys/unix"

func useOf(path string) use {
	var stat unix.Stat_t
	if unix.Lstat(path, &stat) != nil {
		return use{}
	}
	return use{accessed: stat.Atim.Nano(), changed: stat.Ctim.Nano(), links: uint64(stat.Nlink)}
}
