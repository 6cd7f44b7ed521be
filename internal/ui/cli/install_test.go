package cli

import (
	"reflect"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"github.com/agent-wt/git-agent-wt/internal/agent"
)

// A struct tag cannot be computed, so install and event spell out the clients that they accept.
func TestCommandsAcceptEveryClient(t *testing.T) {
	var all, withHooks []string
	for _, client := range agent.Clients {
		all = append(all, client.Name)
		if len(client.Hooks) > 0 {
			withHooks = append(withHooks, client.Name)
		}
	}
	accepted := func(command reflect.Type) []string { return strings.Split(command.Field(0).Tag.Get("enum"), ",") }
	assert.DeepEqual(t, accepted(reflect.TypeFor[installCmd]()), append(all, "man"))
	assert.DeepEqual(t, accepted(reflect.TypeFor[eventCmd]()), withHooks)
}
