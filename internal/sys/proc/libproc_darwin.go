package proc

import (
	"sync"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

// libproc has the system's functions that describe another process's descriptors, and the computer.
type libproc struct {
	pidInfo     func(pid, flavor int32, arg uint64, buffer *descriptor, size int32) int32
	pidFDSocket func(pid, fd, flavor int32, buffer *socketInfo, size int32) int32
	pidFDInfo   func(pid, fd, flavor int32, buffer *byte, size int32) int32
	hostUUID    func(id *byte, wait *unix.Timespec) int32
}

var loadLibproc = sync.OnceValues(func() (*libproc, error) {
	library, err := purego.Dlopen("/usr/lib/libSystem.B.dylib", purego.RTLD_LAZY|purego.RTLD_GLOBAL)
	if err != nil {
		return nil, err
	}
	var lib libproc
	purego.RegisterLibFunc(&lib.pidInfo, library, "proc_pidinfo")
	purego.RegisterLibFunc(&lib.pidFDSocket, library, "proc_pidfdinfo")
	purego.RegisterLibFunc(&lib.pidFDInfo, library, "proc_pidfdinfo")
	purego.RegisterLibFunc(&lib.hostUUID, library, "gethostuuid")
	return &lib, nil
})

// descriptor is struct proc_fdinfo of <sys/proc_info.h>.
type descriptor struct {
	number int32
	kind   uint32
}

// descriptorsOf lists a process's descriptors. It returns none for a process that has ended, or is another user's.
func (lib *libproc) descriptorsOf(pid int) []descriptor {
	const flavorListFDs, descriptorSize = 1, 8 // PROC_PIDLISTFDS and PROC_PIDLISTFD_SIZE
	// Without a buffer, the kernel says how much it needs, with room for a few more descriptors.
	needed := lib.pidInfo(int32(pid), flavorListFDs, 0, nil, 0)
	if needed < descriptorSize {
		return nil
	}
	descriptors := make([]descriptor, needed/descriptorSize)
	written := lib.pidInfo(int32(pid), flavorListFDs, 0, &descriptors[0], int32(len(descriptors)*descriptorSize))
	return descriptors[:max(written, 0)/descriptorSize]
}
