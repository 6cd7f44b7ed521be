package disk

import "golang.org/x/sys/unix"

func flags(_ int, stat *unix.Stat_t) uint32 { return stat.Flags }
