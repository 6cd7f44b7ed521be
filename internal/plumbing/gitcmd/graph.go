package gitcmd

import (
	"context"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// Graph is a part of the history, held in memory so that questions about it start no git. It has the commits
// above a floor, which is a common ancestor of the tips that it was loaded for.
type Graph struct {
	floor    string
	ids      []string // children before parents
	position map[string]int
	parents  [][]string
}

// Only returns, newest first, the commits that tips reach and without do not.
func (g *Graph) Only(tips, without []string) []string {
	reached := g.reach(tips)
	excluded := g.reach(without)
	var only []string
	for at, id := range g.ids {
		if reached[at] && !excluded[at] {
			only = append(only, id)
		}
	}
	return only
}

// MergeBase returns a best common ancestor, or "" for unrelated histories.
func (g *Graph) MergeBase(a, b string) string {
	first := g.reach([]string{a})
	second := g.reach([]string{b})
	for at, id := range g.ids {
		if first[at] && second[at] {
			return id
		}
	}
	return g.floor
}

// BeforeMerging steps back from tip over the merges that only brought in commits of target.
func (g *Graph) BeforeMerging(tip, target string) string {
	for {
		at, ok := g.position[tip]
		if !ok || len(g.parents[at]) != 2 || len(g.Only(g.parents[at][1:], []string{target})) > 0 {
			return tip
		}
		tip = g.parents[at][0]
	}
}

// FirstParentSteps returns, oldest first, the steps along tip's first parents that other lacks.
func (g *Graph) FirstParentSteps(tip, other string) []Step {
	shared := g.reach([]string{other})
	var steps []Step
	for at, ok := g.position[tip]; ok && !shared[at] && len(g.parents[at]) > 0; at, ok = g.position[g.parents[at][0]] {
		steps = append(steps, Step{From: g.parents[at][0], To: g.ids[at]})
	}
	slices.Reverse(steps)
	return steps
}

func (g *Graph) reach(tips []string) []bool {
	reached := make([]bool, len(g.ids))
	for stack := slices.Clone(tips); len(stack) > 0; {
		at, ok := g.position[stack[len(stack)-1]]
		stack = stack[:len(stack)-1]
		if ok && !reached[at] {
			reached[at] = true
			stack = append(stack, g.parents[at]...)
		}
	}
	return reached
}

// LoadGraph loads the history of the tips, down to their common ancestor. It adds the history of others above
// that floor, and skips any of them that is missing.
func (g Git) LoadGraph(ctx context.Context, tips, others []string) (*Graph, error) {
	tips = lists.Distinct(tips...)
	all := lists.Distinct(slices.Concat(tips, others)...)
	switch {
	case len(tips) == 0:
		return &Graph{}, nil
	case len(all) == 1:
		return &Graph{floor: tips[0]}, nil
	case len(tips) == 1:
		return g.loadAbove(ctx, tips[0], all)
	}
	floor, err := g.find(ctx, append([]string{"merge-base", "--octopus"}, tips...)...)
	if err != nil {
		return nil, err
	}
	return g.loadAbove(ctx, floor, all)
}

// LoadWholeGraph is LoadGraph without a floor.
func (g Git) LoadWholeGraph(ctx context.Context, tips, others []string) (*Graph, error) {
	// Unlike the others, a tip that is missing is an error.
	if err := g.input("\n", lists.Distinct(tips...)...).run(ctx, "rev-list", "--no-walk", "--stdin"); err != nil {
		return nil, err
	}
	return g.loadAbove(ctx, "", lists.Distinct(slices.Concat(tips, others)...))
}

func (g Git) loadAbove(ctx context.Context, floor string, all []string) (*Graph, error) {
	if floor != "" {
		all = append(all, "^"+floor)
	}
	lines, err := g.input("\n", all...).lines(ctx, "rev-list", "--topo-order", "--parents", "--ignore-missing", "--stdin")
	graph := &Graph{floor: floor, position: map[string]int{}}
	for at, line := range lines {
		fields := strings.Fields(line)
		graph.position[fields[0]] = at
		graph.ids = append(graph.ids, fields[0])
		graph.parents = append(graph.parents, fields[1:])
	}
	return graph, err
}
