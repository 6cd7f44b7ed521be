package testscripts

import (
	"go/ast"
	"go/types"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"golang.org/x/tools/go/packages"
	"gotest.tools/v3/assert"
)

const module = "github.com/agent-wt/git-agent-wt"

// folders has the folders of internal in the order of docs/architecture.md, with the public packages in their places.
var folders = []string{
	"main", "ui", "report", "gc", "review", "run", "worktree", "setup", "agent",
	"repo", "hooks", "plumbing", "git", "state", "slug", "sys",
}

// layers orders the single packages, from the top down.
var layers = [][]string{
	{"main"},
	{"cli"},
	{"mcp", "clienthook", "dashboard"},
	{"repos"},
	{"app", "term"},
	{"overview", "doctor"},
	{"gc"},
	{"fix"},
	{"recovery"},
	{"remote", "session", "merge", "rewind", "sync", "forge", "comments"},
	{"conflicts", "check"},
	{"remedy"},
	{"turn"},
	{"task", "edit"},
	{"worktree"},
	{"verdict", "pool", "checkpoint", "confine", "install"},
	{"detect", "provision", "installed", "adapted"},
	{"setup"},
	{"capture", "activity", "message"},
	{"branch"},
	{"workspace"},
	{"trash", "hooks"},
	{"checkout", "agent"},
	{"gitcmd"},
	{"git", "store", "config"},
	{"gitdir", "slug", "tmux"},
	{"proc", "relocate", "cargo", "quote"},
	{"disk"},
	{"fault", "phrase", "lists", "sqlite"},
}

func shortName(path string) string {
	if path == module {
		return "main"
	}
	if strings.HasPrefix(path, module+"/testscripts") {
		return "testscripts"
	}
	return filepath.Base(path)
}

// isTool is true for what is no part of the program, and may use any of it.
func isTool(name string) bool {
	return slices.Contains([]string{"testenv", "bench", "picture", "testscripts"}, name)
}

func layerOf(t *testing.T, name string) int {
	at := slices.IndexFunc(layers, func(layer []string) bool { return slices.Contains(layer, name) })
	assert.Assert(t, at >= 0, "the package %s has no layer", name)
	return at
}

// folderOf returns the place in folders of the package with that import path.
func folderOf(t *testing.T, path string) int {
	name := "main"
	if path != module {
		relative := strings.TrimPrefix(path, module+"/")
		name, _, _ = strings.Cut(strings.TrimPrefix(relative, "internal/"), "/")
	}
	at := slices.Index(folders, name)
	assert.Assert(t, at >= 0, "the folder %s has no place in the order", name)
	return at
}

func TestImportsPointDown(t *testing.T) {
	t.Parallel()
	for _, system := range []string{"linux", "darwin", "windows"} {
		all, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedImports, Env: append(os.Environ(), "GOOS="+system)}, module+"/...")
		assert.NilError(t, err)
		for _, p := range all {
			for path := range p.Imports {
				if from := shortName(p.PkgPath); strings.HasPrefix(path, module) && !isTool(from) {
					assert.Check(t, layerOf(t, shortName(path)) > layerOf(t, from), "on %s, %s imports %s", system, from, path)
					assert.Check(t, folderOf(t, path) >= folderOf(t, p.PkgPath), "on %s, %s imports %s from a higher folder", system, from, path)
				}
			}
		}
	}
}

// source is one of the program's packages, with its types.
type source struct {
	*packages.Package
	name string
}

// A rule returns what is wrong with a node, or "".
var rules = map[string]func(*testing.T, source, ast.Node) string{
	"only gitcmd runs git":          rawGitCall,
	"only gitdir names git's files": gitFileName,
	"no callback leads upward":      callback,
	"ctx is the first parameter":    misplacedContext,
	"the environment is never set":  setsEnvironment,
}

var loadTypes = sync.OnceValues(func() ([]*packages.Package, error) {
	mode := packages.NeedName | packages.NeedSyntax | packages.NeedTypes | packages.NeedTypesInfo
	return packages.Load(&packages.Config{Mode: mode}, module+"/...")
})

// typedPackages returns the module's packages with their types, which are checked once for all tests.
func typedPackages(t *testing.T) []*packages.Package {
	all, err := loadTypes()
	assert.NilError(t, err)
	assert.Equal(t, packages.PrintErrors(all), 0)
	return all
}

func TestRules(t *testing.T) {
	t.Parallel()
	all := typedPackages(t)
	for _, p := range all {
		s := source{p, shortName(p.PkgPath)}
		if isTool(s.name) || s.name == "git" { // its released functions must stay as they are
			continue
		}
		for _, file := range p.Syntax {
			for node := range ast.Preorder(file) {
				for name, rule := range rules {
					if what := rule(t, s, node); what != "" {
						t.Errorf("%s: %s: %s", p.Fset.Position(node.Pos()), name, what)
					}
				}
			}
		}
	}
}

// called returns the full name of the function or method that an expression names, or "".
func (s source) called(node ast.Node) string {
	if selector, ok := node.(*ast.SelectorExpr); ok {
		if function, ok := s.TypesInfo.Uses[selector.Sel].(*types.Func); ok {
			return function.FullName()
		}
	}
	return ""
}

// literalArguments returns the string constants that are passed to one of the functions.
func (s source) literalArguments(node ast.Node, functions ...string) (texts []string) {
	if call, ok := node.(*ast.CallExpr); ok && slices.Contains(functions, s.called(call.Fun)) {
		for _, argument := range call.Args {
			if value := s.TypesInfo.Types[argument].Value; value != nil {
				text, _ := strconv.Unquote(value.ExactString())
				texts = append(texts, text)
			}
		}
	}
	return texts
}

func rawGitCall(_ *testing.T, s source, node ast.Node) string {
	name := s.called(node)
	if s.name != "gitcmd" && (strings.HasPrefix(name, "("+module+"/git.Client).") || name == module+"/git.Exited") {
		return name
	}
	starters := []string{"os/exec.Command", "os/exec.CommandContext", module + "/internal/sys/proc.Command", module + "/internal/repo/workspace.Detached"}
	if slices.Contains(s.literalArguments(node, starters...), "git") {
		return "it starts git itself"
	}
	return ""
}

func gitFileName(_ *testing.T, s source, node ast.Node) string {
	private := []string{
		"HEAD", "index", "index.lock", "commondir", "gitdir", "locked", "shallow", "config", "config.worktree",
		"info", "logs", "refs", "objects", "worktrees", "reftable", "packed-refs", "modules",
	}
	for _, text := range s.literalArguments(node, "path/filepath.Join", module+"/internal/state/gitdir.Line") {
		if s.name != "gitdir" && slices.Contains(private, text) {
			return text
		}
	}
	return ""
}

// callback finds exported fields, parameters and interfaces through which a higher package could hand its
// code down. The packages below workspace take functions only to run them under a lock or for each item.
func callback(t *testing.T, s source, node ast.Node) string {
	// These print a message, or run their argument under a lock.
	allowed := []string{"workspace.Notify", "gc.Warn", "workspace.ChangeShared"}
	isCode := func(expression ast.Expr) bool {
		kind := s.TypesInfo.TypeOf(expression)
		_, isFunction := kind.Underlying().(*types.Signature)
		return isFunction || types.IsInterface(kind) && strings.HasPrefix(kind.String(), module) || strings.HasPrefix(kind.String(), "interface{")
	}
	var name *ast.Ident
	switch node := node.(type) {
	case *ast.Field:
		if len(node.Names) > 0 && node.Names[0].IsExported() && s.isField(node.Names[0]) && isCode(node.Type) {
			name = node.Names[0]
		}
	case *ast.ValueSpec:
		if node.Type != nil && node.Names[0].IsExported() && isCode(node.Type) {
			name = node.Names[0]
		}
	case *ast.FuncDecl:
		if node.Name.IsExported() && slices.ContainsFunc(node.Type.Params.List, func(f *ast.Field) bool { return isCode(f.Type) }) {
			name = node.Name
		}
	}
	if name == nil || layerOf(t, s.name) > layerOf(t, "workspace") || slices.Contains(allowed, s.name+"."+name.Name) {
		return ""
	}
	return name.Name
}

func misplacedContext(_ *testing.T, s source, node ast.Node) string {
	isContext := func(f *ast.Field) bool { return s.TypesInfo.TypeOf(f.Type).String() == "context.Context" }
	switch node := node.(type) {
	case *ast.StructType:
		if slices.ContainsFunc(node.Fields.List, isContext) {
			return "it is stored"
		}
	case *ast.FuncDecl:
		if parameters := node.Type.Params.List; len(parameters) > 1 && slices.ContainsFunc(parameters[1:], isContext) {
			return node.Name.Name
		}
	}
	return ""
}

func setsEnvironment(_ *testing.T, s source, node ast.Node) string {
	if name := s.called(node); name == "os.Setenv" || name == "os.Unsetenv" || name == "os.Clearenv" {
		return name
	}
	return ""
}

func (s source) isField(name *ast.Ident) bool {
	variable, ok := s.TypesInfo.Defs[name].(*types.Var)
	return ok && variable.IsField()
}
