package test

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
)

// Each test is a whole application, so these bound what a suite takes from a host that others share.
const (
	defaultConcurrency = 3
	maxConcurrency     = 16
	maxNesting         = 4
)

type suiteConfig struct {
	Selection
	Concurrency int
	AllowEmpty  *bool
	Env         map[string]string
}

type suite struct {
	kernel.NoInit
	suiteConfig
	r *kernel.Resource
}

func newSuite(_ context.Context, r *kernel.Resource, config suiteConfig) (kernel.Instance, error) {
	if !r.Follows(ignoresCommandLine) {
		config.Filter = cmp.Or(filterIn(r.Host().Args), config.Filter)
	}
	config.AllowEmpty = cmp.Or(config.AllowEmpty, new(!r.Follows(refusesEmpty)))
	config.Concurrency = min(cmp.Or(config.Concurrency, defaultConcurrency), maxConcurrency)
	return &suite{suiteConfig: config, r: r}, nil
}

// runningKey holds the manifests of the suites that a context lies within.
type runningKey struct{}

func (s *suite) Run(ctx context.Context) error {
	outer, _ := ctx.Value(runningKey{}).([]manifest.Source)
	if len(outer) >= maxNesting {
		return fault.Limit("suites may nest %d deep", maxNesting)
	}
	running := append(slices.Clip(outer), s.r.Program().Root.Source)
	tests, err := s.tests(running)
	if err != nil {
		return err
	}
	if len(tests) == 0 && !*s.AllowEmpty {
		return fault.Throw("ERR_ASSERTION_FAILED", "no tests found; set `allowEmpty` if that is right")
	}
	if len(tests) == 0 {
		_, err := fmt.Fprintf(s.r.Host().Stderr, "Test.Suite.%s: no tests found\n", s.r.Name())
		return err
	}
	concurrency := s.Concurrency
	if len(outer) > 0 {
		concurrency = 1
	}
	failed, err := s.runAll(context.WithValue(ctx, runningKey{}, running), tests, concurrency)
	if err != nil {
		return err
	}
	return s.summarize(failed, len(tests))
}

// tests leaves out the manifests that are running suites now, which would run themselves for ever.
func (s *suite) tests(running []manifest.Source) ([]testCase, error) {
	beside, err := s.r.File(manifest.DefaultFile)
	if err != nil {
		return nil, err
	}
	names, err := s.Find(beside)
	if err != nil {
		return nil, err
	}
	var tests []testCase
	for _, name := range names {
		source, err := beside.Sibling(name)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(running, source) {
			tests = append(tests, testCase{parent: s.r, name: name, source: source, env: s.Env})
		}
	}
	return tests, nil
}

func (s *suite) runAll(ctx context.Context, tests []testCase, concurrency int) (failed int, err error) {
	var failures atomic.Int64
	var group errgroup.Group
	group.SetLimit(concurrency)
	for _, test := range tests {
		group.Go(func() error {
			if ctx.Err() != nil {
				return nil
			}
			passed, err := test.runAndReport(ctx, len(tests) == 1)
			if !passed {
				failures.Add(1)
			}
			return err
		})
	}
	err = group.Wait()
	return int(failures.Load()), cmp.Or(context.Cause(ctx), err)
}

func (s *suite) summarize(failed, total int) error {
	if total > 1 {
		counts := fmt.Sprintf("  Passed: %d", total-failed)
		if failed > 0 {
			counts += fmt.Sprintf("  Failed: %d", failed)
		}
		if _, err := io.WriteString(s.r.Host().Stdout, fmt.Sprintf("\nTest Suite Results\n%s  Total: %d\n", counts, total)); err != nil {
			return err
		}
	}
	if failed > 0 {
		return fault.Throw("ERR_ASSERTION_FAILED", "%d of %d tests failed", failed, total)
	}
	return nil
}
