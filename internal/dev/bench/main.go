// Command bench measures git agent-wt beside plain git and the peers on PATH,
// and prints Markdown. It works on clones in a scratch directory with a home of
// its own, and only reads the repository that it is given.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

type suite struct {
	name string
	run  func(*lab)
}

var suites = []suite{
	{"core", core}, {"small", small}, {"large", large}, {"scale", scale}, {"setup", setup}, {"reflink", reflink},
	{"projects", projects}, {"prepared", prepared}, {"day", day}, {"burst", burst}, {"clone", clone}, {"tasks", tasks}, {"conflicts", conflicts}, {"remote", remote},
	{"checkpoints", checkpoints}, {"merge", merges}, {"watch", watch}, {"exec", execs},
	{"queue", queue}, {"repos", allRepos},
}

type options struct {
	source, binary, against, scratch, test string
	suites                                 []string
	rounds, shrink                         int
	peers                                  bool
}

func main() {
	var o options
	var names []string
	for _, s := range suites {
		names = append(names, s.name)
	}
	chosen := flag.String("suites", strings.Join(names, ","), "the suites to run")
	flag.IntVar(&o.rounds, "rounds", 5, "rounds of each slow measurement; quick ones and idle times grow with it")
	flag.IntVar(&o.shrink, "shrink", 1, "divide the size of generated fixtures by this, for a trial run")
	flag.BoolVar(&o.peers, "peers", true, "also measure treehouse and git-wt, where they are on PATH")
	flag.StringVar(&o.scratch, "scratch", os.TempDir(), "a directory on the filesystem to measure")
	flag.StringVar(&o.binary, "binary", "", "the git-agent-wt to measure (default: build this checkout)")
	flag.StringVar(&o.against, "against", "", "another git-agent-wt, such as a release, to measure in the same rounds")
	flag.StringVar(&o.test, "test", "true", "the command that tests REPO, for the suite prepared")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: go run ./internal/dev/bench [flags] [REPO]\nREPO defaults to the current directory.")
		flag.PrintDefaults()
	}
	flag.Parse()
	o.source, o.suites = flag.Arg(0), strings.Split(*chosen, ",")
	if flag.NArg() > 1 || o.rounds < 1 || o.shrink < 1 || slices.ContainsFunc(o.suites, func(s string) bool { return !slices.Contains(names, s) }) {
		flag.Usage()
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := benchmark(ctx, o, os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// benchmark goes on after a suite fails. A missed target is a result, not an error.
func benchmark(ctx context.Context, o options, out io.Writer) (err error) {
	if err := adoptOrphans(); err != nil {
		return err
	}
	if o.source, err = filepath.Abs(o.source); err != nil {
		return err
	}
	if o.scratch, err = filepath.Abs(o.scratch); err != nil {
		return err
	}
	if o.scratch, err = os.MkdirTemp(o.scratch, "agent-wt-bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(o.scratch)
	if o.binary, err = install(o.binary, filepath.Join(o.scratch, "bin", ours)); err != nil {
		return err
	}
	if o.against != "" {
		if o.against, err = install(o.against, filepath.Join(o.scratch, "other-bin", ours)); err != nil {
			return err
		}
	}
	version, err := exec.Command("git", "version").Output()
	if err != nil {
		return err
	}
	load, _ := os.ReadFile("/proc/loadavg")
	minute, _, _ := strings.Cut(string(load), " ")
	fmt.Fprintf(out, "%s, %s/%s, %d cores, load %s at the start, %d rounds.\n",
		strings.TrimSpace(string(version)), runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), minute, o.rounds)
	var compared []comparison
	for _, s := range suites {
		if slices.Contains(o.suites, s.name) && ctx.Err() == nil {
			rows, suiteErr := runSuite(ctx, o, s, out)
			compared = append(compared, rows...)
			err = errors.Join(err, suiteErr)
		}
	}
	printComparisons(out, compared)
	return err
}

func runSuite(ctx context.Context, o options, s suite, out io.Writer) ([]comparison, error) {
	began := time.Now()
	l := newLab(ctx, o, s.name)
	defer os.RemoveAll(l.dir)
	s.run(l)
	if l.err != nil {
		return nil, fmt.Errorf("%s: %w", s.name, l.err)
	}
	l.print(out, s.name)
	fmt.Fprintf(os.Stderr, "%s took %v\n", s.name, time.Since(began).Round(time.Second))
	return l.comparisons(s.name), nil
}

// install copies the binary to target, or builds it there as a release would.
func install(binary, target string) (string, error) {
	if err := os.Mkdir(filepath.Dir(target), 0o777); err != nil {
		return "", err
	}
	cmd := exec.Command("cp", "--", binary, target)
	if binary == "" {
		cmd = exec.Command("go", "build", "-o", target, "github.com/agent-wt/git-agent-wt")
		cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	}
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, output)
	}
	return filepath.EvalSymlinks(target)
}
