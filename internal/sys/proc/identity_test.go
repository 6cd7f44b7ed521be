package proc

import (
	"testing"

	"gotest.tools/v3/assert"
)

func TestAMacStaysItselfWhenItsNameChanges(t *testing.T) {
	mac := Space{Host: "cafe.local", Boot: "darwin", Namespace: "boot-1"}
	linux := Space{Host: "box", Boot: "boot-1", Namespace: "pid:[1]"}
	for name, each := range map[string]struct {
		recorded, now Space
		want          Life
	}{
		"another network":       {Space{"home.local", "darwin", "boot-1"}, mac, Alive},
		"an earlier boot":       {Space{"cafe.local", "darwin", "boot-0"}, mac, Alive},
		"the first release":     {Space{"cafe.local", "darwin", "cafe.local"}, mac, Alive},
		"another Mac":           {Space{"other.local", "darwin", "boot-9"}, mac, Unknown},
		"a container":           {Space{"box", "boot-1", "pid:[2]"}, linux, Unknown},
		"Linux before a reboot": {Space{"box", "boot-0", "pid:[1]"}, linux, Dead},
	} {
		assert.Equal(t, each.recorded.seenFrom(each.now), each.want, name)
	}
}
