package mcp_test

import (
	"encoding/json"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"gotest.tools/v3/assert"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// client is the SDK's client, connected to the real binary.
type client struct {
	t *testing.T
	*sdk.ClientSession
}

func newWorld(t *testing.T) *testenv.World {
	t.Parallel()
	return testenv.NewWorld(t, t.TempDir(), nil)
}

func connect(t *testing.T, loc *testenv.World, dir string, flags ...string) client {
	transport := &sdk.CommandTransport{Command: loc.Command(dir, "git", append([]string{"agent-wt", "mcp"}, flags...)...)}
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, nil).Connect(t.Context(), transport, nil)
	assert.NilError(t, err)
	t.Cleanup(func() { _ = session.Close() })
	return client{t, session}
}

func (c client) try(tool, arguments string) (result *sdk.CallToolResult, text string) {
	c.t.Helper()
	result, err := c.CallTool(c.t.Context(), &sdk.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	assert.NilError(c.t, err)
	return result, result.Content[0].(*sdk.TextContent).Text
}

// call returns the structured result of a tool that must succeed.
func call[T any](c client, tool, arguments string) (value T) {
	c.t.Helper()
	result, text := c.try(tool, arguments)
	assert.Assert(c.t, !result.IsError, text)
	structured, err := json.Marshal(result.StructuredContent)
	assert.NilError(c.t, err)
	assert.NilError(c.t, json.Unmarshal(structured, &value))
	return value
}

// fails expects the code, and a next step that says so and names no flag of the command line.
func (c client) fails(tool, arguments string, code fault.Code, next string) {
	c.t.Helper()
	result, text := c.try(tool, arguments)
	assert.Assert(c.t, result.IsError, text)
	var failure struct{ Error fault.Error }
	assert.NilError(c.t, json.Unmarshal([]byte(text), &failure), text)
	assert.Equal(c.t, failure.Error.Code, code, text)
	assert.Assert(c.t, strings.Contains(failure.Error.Hint, next) && !strings.Contains(failure.Error.Hint, "--"), text)
}
