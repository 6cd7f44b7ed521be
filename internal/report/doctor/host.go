package doctor

import (
	"context"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/run/remote"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

// HostReport is the result of doctor --on.
type HostReport struct {
	Host      string    `json:"host"`
	Machine   string    `json:"machine"`
	Version   string    `json:"version"`
	Directory string    `json:"directory"`
	Findings  []Finding `json:"findings"`
}

// OnHost connects to a host as a task would, and starts nothing.
func OnHost(ctx context.Context, w *workspace.Workspace, name string) (*HostReport, error) {
	hello, banner, err := remote.Greet(ctx, w, name)
	if err != nil {
		return nil, err
	}
	report := &HostReport{Host: name, Machine: hello.Machine, Version: hello.Version, Directory: hello.Directory, Findings: []Finding{}}
	if banner != nil {
		report.Findings = append(report.Findings, Finding{Code: "banner", Name: name, Detail: banner.Message, Remedy: banner.Hint})
		err = fault.New(fault.Failed, "1 problem is left").Try("tasks work all the same, with a warning")
	}
	return report, err
}
