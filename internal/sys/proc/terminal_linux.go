package proc

import "strconv"

func seatOf(pid int) (seat, bool) {
	_, fields, ok := readStat(pid)
	if !ok {
		return seat{}, false
	}
	found := seat{isStopped: fields[0] == "T"}
	found.group, _ = strconv.Atoi(fields[2])
	found.terminal, _ = strconv.ParseInt(fields[4], 10, 64)
	found.foregroundGroup, _ = strconv.Atoi(fields[5])
	return found, true
}
