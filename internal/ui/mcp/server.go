// Package mcp serves the lifecycle to a model, over the Model Context Protocol on stdio.
//
// A connection is a session. It removes only what it created, and no tool
// forces a removal or empties the trash.
package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"reflect"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/ui/app"
)

// Options say how to serve.
type Options struct {
	Version string
	// Console must not write to stdout, which carries the protocol.
	Console workspace.Console
	// AllowRun adds run_task.
	AllowRun bool
}

const instructions = "These tools give you git worktrees of your own, apart from the user's checkout and from other agents. " +
	"They cannot change your working directory: use the absolute path in each result for every file and command. " +
	"The stash, git config and git hooks are shared by all worktrees, so do not use git stash."

type connection struct {
	Options
	server *sdk.Server

	// changing makes the calls that change something take turns, and guards the fields below.
	changing sync.Mutex
	created  map[identity]bool
	entered  map[identity]bool
	inside   *entered
}

// identity tells a worktree from those of the same name, earlier or in other repositories.
type identity struct{ store, id string }

// Serve answers on stdin and stdout until the client leaves or ctx ends.
func Serve(ctx context.Context, options Options) error {
	c := &connection{Options: options, created: map[identity]bool{}, entered: map[identity]bool{}}
	c.server = sdk.NewServer(&sdk.Implementation{Name: "agent-wt", Version: options.Version}, &sdk.ServerOptions{Instructions: instructions})
	c.addSessionTools()
	c.addWorktreeTools()
	c.addTaskTools()
	c.addCheckpointTools()
	c.addReviewTools()
	err := c.server.Run(ctx, &sdk.StdioTransport{})
	if ctx.Err() != nil { // a signal is how many clients say goodbye
		err = nil
	} else if err != nil {
		err = fault.New(fault.Failed, "the connection to the client failed: %w", err).
			Try("this command is for an MCP client to start; see 'git agent-wt help install'")
	}
	return errors.Join(err, c.hangUp(ctx))
}

// InRepo is part of every tool's input, since a server's own directory varies by client.
type InRepo struct {
	Repo string `json:"repo,omitempty" jsonschema:"The absolute path of a directory in the repository. The default is where the server was started."`
}

func (in InRepo) repo() string { return in.Repo }

// effect is what a tool may do, as clients are told.
type effect int

const (
	reads effect = iota
	adds
	removes
	runs
)

// offer adds a tool. Its schemas come from In and Out, the type that --json prints.
func offer[In interface{ repo() string }, Out any](c *connection, name string, does effect, description string, do func(context.Context, *workspace.Location, In) (*Out, error)) {
	// AddTool would infer it too, but knows no enums or limits, and lets a list be null, which clients take for another type.
	// It also reports a type that has no schema.
	input, _ := jsonschema.For[In](&jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[exitAction](): {Type: "string", Enum: []any{string(keepIt), string(removeIt)}},
		reflect.TypeFor[wait]():       {Type: "integer", Minimum: new(0.0), Maximum: new(float64(longestWait))},
		reflect.TypeFor[[]string]():   {Type: "array", Items: &jsonschema.Schema{Type: "string"}},
	}})
	tool := &sdk.Tool{Name: name, Description: description, InputSchema: input, Annotations: &sdk.ToolAnnotations{
		ReadOnlyHint: does == reads, DestructiveHint: new(does == removes || does == runs), OpenWorldHint: new(does == runs),
	}}
	sdk.AddTool(c.server, tool, func(ctx context.Context, _ *sdk.CallToolRequest, in In) (*sdk.CallToolResult, *Out, error) {
		if does != reads {
			c.changing.Lock()
			defer c.changing.Unlock()
		}
		var out *Out
		loc, err := c.open(ctx, in.repo())
		if err == nil {
			out, err = do(ctx, loc, in)
			if does == reads {
				app.CloseQuery(ctx, loc)
			} else {
				app.Close(ctx, loc)
			}
		}
		if err != nil {
			result, err := failed(out, err)
			return result, nil, err
		}
		return nil, out, nil
	})
}

func (c *connection) open(ctx context.Context, repo string) (*workspace.Location, error) {
	if repo != "" && (!filepath.IsAbs(repo) || !disk.IsDir(repo)) {
		return nil, advise(fault.New(fault.Usage, "repo %.200q is not the absolute path of a directory", repo), nameTheRepo)
	}
	return app.Open(ctx, repo, c.Console)
}

const nameTheRepo = "pass the project's absolute path as repo"

// advice is a failure whose hint names tools already.
type advice struct {
	error
	next string
}

func (a advice) Unwrap() error { return a.error }

func advise(err error, next string) error { return advice{err, next} }

// nextStep replaces the command line's hints, which name flags that a model does not have, or should not use.
func nextStep(err error) string {
	if given, ok := errors.AsType[advice](err); ok {
		return given.next
	}
	switch failure := fault.From(err); failure.Code {
	case fault.NoRepository:
		return nameTheRepo
	case fault.NotFound:
		return "list_worktrees shows what exists, and restore_worktree brings back what was removed"
	case fault.Exists:
		return "choose another name"
	case fault.BadName:
		return failure.Hint
	case fault.Usage:
		return "correct the arguments and call again"
	default:
		return "tell the user, who can " + failure.Hint
	}
}

// failed gives the error as --json does, and then whatever was done. It has no
// structured content, which clients would hold against the output schema.
func failed[Out any](done *Out, err error) (*sdk.CallToolResult, error) {
	failure := fault.From(err)
	failure.Hint = nextStep(err)
	text, err := json.Marshal(struct {
		Error *fault.Error `json:"error"`
		Done  *Out         `json:"result,omitempty"`
	}{failure, done})
	return &sdk.CallToolResult{IsError: true, Content: []sdk.Content{&sdk.TextContent{Text: string(text)}}}, err
}
