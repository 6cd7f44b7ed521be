package proc

import (
	"encoding/binary"
	"fmt"
	"net/netip"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// diagSocketID, diagRequest and diagAnswer are the structures of sock_diag(7).
type diagSocketID struct {
	Port, _    [2]byte
	Address, _ [16]byte
	_          [12]byte
}

type diagRequest struct {
	Header           unix.NlMsghdr
	Family, Protocol uint8
	_                [2]byte
	States           uint32
	_                diagSocketID
}

type diagAnswer struct {
	Family     uint8
	_          [3]byte
	ID         diagSocketID
	_          [3]uint32
	UID, Inode uint32
}

// listeningSockets lists our user's listeners, and root's, who forwards ports to containers.
// It avoids /proc/net/tcp, which takes milliseconds because the kernel walks its whole table of connections.
func listeningSockets() []socket {
	var found []socket
	user := uint32(os.Geteuid())
	for _, answer := range append(askKernel(unix.AF_INET), askKernel(unix.AF_INET6)...) {
		if answer.UID != user && answer.UID != 0 && user != 0 {
			continue
		}
		host := netip.AddrFrom16(answer.ID.Address).Unmap()
		if answer.Family == unix.AF_INET {
			host = netip.AddrFrom4([4]byte(answer.ID.Address[:4]))
		}
		port := binary.BigEndian.Uint16(answer.ID.Port[:])
		found = append(found, socket{id: uint64(answer.Inode), address: netip.AddrPortFrom(host, port)})
	}
	return found
}

// askKernel returns the TCP listeners of one address family. After an error it returns those that it has.
func askKernel(family uint8) (answers []diagAnswer) {
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_RAW|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return nil
	}
	kernel := os.NewFile(uintptr(fd), "sock_diag")
	defer kernel.Close()
	request := diagRequest{Family: family, Protocol: unix.IPPROTO_TCP, States: 1 << unix.BPF_TCP_LISTEN}
	request.Header.Len = uint32(binary.Size(request))
	request.Header.Type = unix.SOCK_DIAG_BY_FAMILY
	request.Header.Flags = unix.NLM_F_REQUEST | unix.NLM_F_DUMP
	if err := binary.Write(kernel, binary.NativeEndian, request); err != nil {
		return nil
	}
	buffer := make([]byte, 32<<10)
	for {
		n, err := kernel.Read(buffer)
		if err != nil {
			return answers
		}
		messages, err := syscall.ParseNetlinkMessage(buffer[:n])
		if err != nil {
			return answers
		}
		for _, message := range messages {
			if message.Header.Type != unix.SOCK_DIAG_BY_FAMILY { // the end, or an error
				return answers
			}
			var answer diagAnswer
			if _, err := binary.Decode(message.Data, binary.NativeEndian, &answer); err == nil {
				answers = append(answers, answer)
			}
		}
	}
}

// processesOf finds a process that has each socket open.
func processesOf(sockets []socket) map[socket]Process {
	byLink := map[string]socket{}
	for _, s := range sockets {
		byLink[fmt.Sprintf("socket:[%d]", s.id)] = s
	}
	found := map[socket]Process{}
	table, _ := Scan() // the owners are then unknown
	for _, process := range table {
		for _, file := range process.files {
			if s, isWanted := byLink[file.path]; isWanted && found[s].PID == 0 {
				found[s] = process
			}
		}
	}
	return found
}
