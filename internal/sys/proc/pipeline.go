package proc

import (
	"os"
	"slices"
	"strings"
)

// pipePrefix begins the path of an open pipe. Both ends of a pipe have the same path.
const pipePrefix = "pipe:"

// addPipeline adds the other processes of our pipeline to members, by following the pipes of our standard
// streams. The process group would be too wide, because a script's background jobs share it.
func (t Table) addPipeline(members map[int]bool) {
	t.follow(members, "0")
	t.follow(members, "1", "2") // Follow output only downstream: a background job may write to the same pipe.
}

func (t Table) follow(members map[int]bool, fds ...string) {
	for queue := []int{os.Getpid()}; len(queue) > 0; queue = queue[1:] {
		at := slices.IndexFunc(t, func(p Process) bool { return p.PID == queue[0] })
		if at < 0 {
			continue
		}
		for _, end := range t[at].files {
			if !slices.Contains(fds, end.fd) || !strings.HasPrefix(end.path, pipePrefix) {
				continue
			}
			for _, other := range t {
				opposite := func(file openFile) bool {
					return file.path == end.path && other.writes(file) == (end.fd == "0")
				}
				if !members[other.PID] && slices.ContainsFunc(other.files, opposite) {
					members[other.PID] = true
					queue = append(queue, other.PID)
				}
			}
		}
	}
}
