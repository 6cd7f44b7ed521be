package proc

import (
	"encoding/binary"
	"net/netip"
	"sync"

	"github.com/ebitengine/purego"
	"github.com/shirou/gopsutil/v4/process"
	"golang.org/x/sys/unix"
)

// These are from <sys/proc_info.h>.
const (
	flavorListFDs    = 1 // PROC_PIDLISTFDS
	flavorSocketInfo = 3 // PROC_PIDFDSOCKETINFO
	typeSocket       = 2 // PROX_FDTYPE_SOCKET
	kindTCP          = 2 // SOCKINFO_TCP
	stateListen      = 1 // TSI_S_LISTEN
	flagIPv6         = 2 // INI_IPV6
)

// descriptor is struct proc_fdinfo.
type descriptor struct {
	number int32
	kind   uint32
}

const descriptorSize = 8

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

// libproc has the system's functions that describe another process's descriptors, and the computer.
type libproc struct {
	pidInfo   func(pid, flavor int32, arg uint64, buffer *descriptor, size int32) int32
	pidFDInfo func(pid, fd, flavor int32, buffer *socketInfo, size int32) int32
	pidFDPath func(pid, fd, flavor int32, buffer *byte, size int32) int32
	hostUUID  func(id *byte, wait *unix.Timespec) int32
}

var loadLibproc = sync.OnceValues(func() (*libproc, error) {
	library, err := purego.Dlopen("/usr/lib/libSystem.B.dylib", purego.RTLD_LAZY|purego.RTLD_GLOBAL)
	if err != nil {
		return nil, err
	}
	var lib libproc
	purego.RegisterLibFunc(&lib.pidInfo, library, "proc_pidinfo")
	purego.RegisterLibFunc(&lib.pidFDInfo, library, "proc_pidfdinfo")
	purego.RegisterLibFunc(&lib.pidFDPath, library, "proc_pidfdinfo")
	purego.RegisterLibFunc(&lib.hostUUID, library, "gethostuuid")
	return &lib, nil
})

// listeningSockets lists the listeners of our user's processes. It asks each process, as lsof does,
// because from macOS 27 on the table net.inet.tcp.pcblist_n may hold only the caller's own sockets.
func listeningSockets() []socket {
	lib, err := loadLibproc()
	if err != nil {
		return nil
	}
	var found []socket
	var info socketInfo
	descriptors := make([]descriptor, 16<<10) // a server listens long before it has opened this many files
	for _, pid := range pids() {
		size := lib.pidInfo(int32(pid), flavorListFDs, 0, &descriptors[0], int32(len(descriptors)*descriptorSize))
		for _, fd := range descriptors[:max(size, 0)/descriptorSize] {
			if fd.kind != typeSocket {
				continue
			}
			written := lib.pidFDInfo(int32(pid), fd.number, flavorSocketInfo, &info, socketInfoSize)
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
