package proc

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

func procPath(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }

func bootAndNamespace() (boot, namespace string) {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	namespace, _ = os.Readlink("/proc/self/ns/pid")
	return strings.TrimSpace(string(id)), namespace
}

// machineID identifies this computer under any hostname, or returns "". Computers that were installed from one
// image can share /etc/machine-id, so the address of a network card is part of it.
func machineID() string {
	id, _ := os.ReadFile("/etc/machine-id")
	cards, _ := filepath.Glob("/sys/class/net/*/device")
	if len(id) == 0 || len(cards) == 0 {
		return ""
	}
	address, _ := os.ReadFile(filepath.Join(filepath.Dir(cards[0]), "address"))
	if len(bytes.TrimSpace(address)) == 0 {
		return ""
	}
	return string(id) + string(address)
}

// readStat reads proc_pid_stat(5). The fields start with the state, which follows the name.
func readStat(pid int) (name string, fields []string, ok bool) {
	data, err := os.ReadFile(procPath(pid, "stat"))
	open := bytes.IndexByte(data, '(')
	closing := bytes.LastIndexByte(data, ')')
	if err != nil || open < 0 || closing < open {
		return "", nil, false
	}
	fields = strings.Fields(string(data[closing+1:]))
	return string(data[open+1 : closing]), fields, len(fields) >= 20
}

// inspect describes a running process. A zombie has ended, unless it is a main thread that left others running.
func inspect(pid int) (Process, bool) {
	name, fields, ok := readStat(pid)
	if !ok || fields[0] == "Z" && fields[17] == "1" || fields[0] == "X" {
		return Process{}, false
	}
	process := Process{PID: pid, Name: name}
	process.parent, _ = strconv.Atoi(fields[1])
	process.group, _ = strconv.Atoi(fields[2])
	process.session, _ = strconv.Atoi(fields[3])
	process.start, _ = strconv.ParseInt(fields[19], 10, 64)
	return process, true
}
