package proc

import (
	"encoding/json"
	"testing"

	"gotest.tools/v3/assert"
)

func TestAMacStaysItselfWhenItsNameChanges(t *testing.T) {
	mac := Space{Host: "cafe.local", Boot: "darwin", Namespace: "boot-1", Machine: "m1"}
	linux := Space{Host: "box", Boot: "boot-1", Namespace: "pid:[1]", Machine: "m1"}
	for name, each := range map[string]struct {
		recorded, now Space
		want          Life
	}{
		"another network":       {Space{"home.local", "darwin", "boot-1", ""}, mac, Alive},
		"an earlier boot":       {Space{"cafe.local", "darwin", "boot-0", ""}, mac, Alive},
		"the first release":     {Space{"cafe.local", "darwin", "cafe.local", ""}, mac, Alive},
		"another Mac":           {Space{"other.local", "darwin", "boot-9", ""}, mac, Unknown},
		"a container":           {Space{"box", "boot-1", "pid:[2]", ""}, linux, Unknown},
		"Linux before a reboot": {Space{"box", "boot-0", "pid:[1]", ""}, linux, Dead},
		"a renamed Mac":         {Space{"home.local", "darwin", "boot-0", "m1"}, mac, Alive},
		"a Mac of that name":    {Space{"cafe.local", "darwin", "boot-9", "m2"}, mac, Unknown},
		"a renamed Linux":       {Space{"old", "boot-0", "pid:[1]", "m1"}, linux, Dead},
		"another Linux":         {Space{"other", "boot-9", "pid:[1]", "m2"}, linux, Unknown},
		"a new network card":    {Space{"box", "boot-0", "pid:[1]", "m2"}, linux, Dead},
	} {
		assert.Equal(t, each.recorded.seenFrom(each.now), each.want, name)
	}
}

func TestARecordedProcessEqualsItselfUnderANewHostname(t *testing.T) {
	recorded := Self()
	recorded.Host, recorded.Machine = "earlier-name", ""
	data, err := json.Marshal(recorded)
	assert.NilError(t, err)
	var read ID
	assert.NilError(t, json.Unmarshal(data, &read))
	assert.Equal(t, read, Self())
}
