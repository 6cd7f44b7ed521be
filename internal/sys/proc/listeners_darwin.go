package proc

import (
	"encoding/binary"
	"net/netip"

	"github.com/shirou/gopsutil/v4/process"
)

// These are from <sys/proc_info.h>.
const (
	flavorSocketInfo = 3 // PROC_PIDFDSOCKETINFO
	typeSocket       = 2 // PROX_FDTYPE_SOCKET
	kindTCP          = 2 // SOCKINFO_TCP
	stateListen      = 1 // TSI_S_LISTEN
	flagIPv6         = 2 // INI_IPV6
)

// socketInfo is struct socket_fdinfo, with the fields of a TCP socket that we read.
type socketInfo struct {
	_          [256]byte
	kind       int32 // soi_kind
	_          [8]byte
	port       [4]byte // insi_lport, whose first two bytes are the port in network order
	generation uint64  // insi_gencnt
	_          [8]byte
	flags      uint8 // insi_vflag
	_          [23]byte
	address    [16]byte // insi_laddr, whose last four bytes hold an IPv4 address
	_          [16]byte
	state      int32 // tcpsi_state
	_          [444]byte
}

const socketInfoSize = 792

// listeningSockets lists the listeners of our user's processes. It asks each process, as lsof does,
// because from macOS 27 on the table net.inet.tcp.pcblist_n may hold only the caller's own sockets.
func listeningSockets() []socket {
	lib, err := loadLibproc()
	if err != nil {
		return nil
	}
	var found []socket
	var info socketInfo
	for _, pid := range pids() {
		for _, fd := range lib.descriptorsOf(pid) {
			if fd.kind != typeSocket {
				continue
			}
			written := lib.pidFDSocket(int32(pid), fd.number, flavorSocketInfo, &info, socketInfoSize)
			if written == socketInfoSize && info.kind == kindTCP && info.state == stateListen {
				found = append(found, socket{id: info.generation, address: info.localAddress(), pid: pid})
			}
		}
	}
	return found
}

func (info *socketInfo) localAddress() netip.AddrPort {
	host := netip.AddrFrom4([4]byte(info.address[12:]))
	if info.flags&flagIPv6 != 0 {
		host = netip.AddrFrom16(info.address).Unmap()
	}
	return netip.AddrPortFrom(host, binary.BigEndian.Uint16(info.port[:]))
}

// processesOf returns the process that has each socket open.
func processesOf(sockets []socket) map[socket]Process {
	found := map[socket]Process{}
	for _, s := range sockets {
		cwd, _ := (&process.Process{Pid: int32(s.pid)}).Cwd() // the directory is then unknown
		found[s] = Process{PID: s.pid, cwd: cwd}
	}
	return found
}
