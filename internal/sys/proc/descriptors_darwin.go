package proc

import (
	"encoding/binary"
	"strconv"

	"golang.org/x/sys/unix"
)

// These are from <sys/proc_info.h>.
const (
	typeVnode     = 1    // PROX_FDTYPE_VNODE
	flavorVnode   = 2    // PROC_PIDFDVNODEPATHINFO
	vnodeInfoSize = 1200 // sizeof(struct vnode_fdinfowithpath)
	pathOffset    = 176  // of vip_path

	typePipe     = 6   // PROX_FDTYPE_PIPE
	flavorPipe   = 6   // PROC_PIDFDPIPEINFO
	pipeInfoSize = 184 // sizeof(struct pipe_fdinfo)
	handleOffset = 160 // of pipe_handle
	peerOffset   = 168 // of pipe_peerhandle
)

// openFilesOf lists the files and pipes that a process has open.
func openFilesOf(pid int) (files []openFile) {
	lib, err := loadLibproc()
	if err != nil {
		return nil
	}
	for _, fd := range lib.descriptorsOf(pid) {
		var file openFile
		switch fd.kind {
		case typeVnode:
			file = lib.describeFile(pid, fd.number)
		case typePipe:
			file = lib.describePipe(pid, fd.number)
		}
		if file.path != "" {
			file.fd = strconv.Itoa(int(fd.number))
			files = append(files, file)
		}
	}
	return files
}

// descriptorPath returns the path of a file that a process has open, or "".
func descriptorPath(pid, fd int) string {
	lib, err := loadLibproc()
	if err != nil {
		return ""
	}
	return lib.describeFile(pid, int32(fd)).path
}

// describeFile returns a file without a path if the descriptor has been closed.
func (lib *libproc) describeFile(pid int, fd int32) openFile {
	var info [vnodeInfoSize]byte
	if lib.pidFDInfo(int32(pid), fd, flavorVnode, &info[0], vnodeInfoSize) != vnodeInfoSize {
		return openFile{}
	}
	return openFile{path: unix.ByteSliceToString(info[pathOffset:]), isWritable: isOpenForWriting(info[:])}
}

// describePipe is describeFile for a pipe. Each end has a handle of its own, so the greater one names the pipe.
func (lib *libproc) describePipe(pid int, fd int32) openFile {
	var info [pipeInfoSize]byte
	if lib.pidFDInfo(int32(pid), fd, flavorPipe, &info[0], pipeInfoSize) != pipeInfoSize {
		return openFile{}
	}
	handle := max(binary.NativeEndian.Uint64(info[handleOffset:]), binary.NativeEndian.Uint64(info[peerOffset:]))
	return openFile{path: pipePrefix + strconv.FormatUint(handle, 16), isWritable: isOpenForWriting(info[:])}
}

// isOpenForWriting reads fi_openflags, with which both structs begin. They are the kernel's flags, not those of open.
func isOpenForWriting(info []byte) bool {
	const flagWrite = 2 // FWRITE
	return binary.NativeEndian.Uint32(info)&flagWrite != 0
}
