package testrun

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	// grace is how long a test that is told to stop may take to unwind.
	grace = 10 * time.Second
	// maxOutput is how much is kept of what a test prints.
	maxOutput = 1 << 20
)

// Outcome is how a test has ended.
type Outcome string

// The outcomes. A test is skipped if the run is interrupted before it starts.
const (
	Passed  Outcome = "passed"
	Failed  Outcome = "failed"
	Skipped Outcome = "skipped"
)

// Result is what has become of one test.
type Result struct {
	Path    string  `json:"path"`
	Outcome Outcome `json:"outcome"`
	Seconds float64 `json:"seconds"`
	// Reason says why it has not passed.
	Reason string `json:"reason,omitempty"`
	// Output is the end of what it has printed, on both streams.
	Output string `json:"output"`
}

// Report holds the results of a run, in the order of its tests.
type Report struct {
	OK      bool     `json:"ok"`
	Passed  int      `json:"passed"`
	Failed  int      `json:"failed"`
	Skipped int      `json:"skipped"`
	Seconds float64  `json:"seconds"`
	Tests   []Result `json:"tests"`
}

// Options say how tests are run.
type Options struct {
	// Command runs the manifest whose path is added to it.
	Command []string
	// Timeout limits each test, unless it is zero.
	Timeout  time.Duration
	Parallel int
	// Cause finds, in the output of a test that has failed by itself, what went wrong. It may find nothing.
	Cause func(output string) string
	// Ended is told of each test that has run, one at a time.
	Ended func(Result)
}

// Run runs tests until all have ended or ctx is cancelled. A run without tests is not OK.
func Run(ctx context.Context, tests []string, o Options) Report {
	began, report := time.Now(), Report{Tests: make([]Result, len(tests))}
	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(o.Parallel)
	for i, test := range tests {
		group.Go(func() error {
			result := o.run(ctx, test)
			mu.Lock()
			defer mu.Unlock()
			report.Tests[i] = result
			switch result.Outcome {
			case Skipped:
				report.Skipped++
				return nil
			case Passed:
				report.Passed++
			case Failed:
				report.Failed++
			}
			o.Ended(result)
			return nil
		})
	}
	_ = group.Wait() // Failures are in the results.
	report.OK, report.Seconds = len(tests) > 0 && report.Passed == len(tests), secondsSince(began)
	return report
}

func secondsSince(began time.Time) float64 { return float64(time.Since(began).Milliseconds()) / 1000 }

func (o Options) run(ctx context.Context, test string) Result {
	if ctx.Err() != nil {
		return Result{Path: test, Outcome: Skipped, Reason: context.Cause(ctx).Error()}
	}
	if o.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, o.Timeout, fmt.Errorf("it did not end within %s", o.Timeout))
		defer cancel()
	}
	var output tail
	process := exec.CommandContext(ctx, o.Command[0], slices.Concat(o.Command[1:], []string{test})...) //nolint:gosec // It is this program.
	process.Stdout, process.Stderr, process.WaitDelay = &output, &output, grace
	// In our group it would get the terminal's signal as well as ours, and a second one skips its teardown.
	process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	process.Cancel = func() error { return process.Process.Signal(syscall.SIGTERM) }
	began := time.Now()
	err := process.Run()
	result := Result{Path: test, Outcome: Passed, Seconds: secondsSince(began), Output: output.String()}
	// Run also fails if the process exits with 0 after the signal, as one does that was only serving.
	switch {
	case err == nil:
	case ctx.Err() != nil:
		result.Outcome, result.Reason = Failed, context.Cause(ctx).Error()
	case process.ProcessState.ExitCode() == 1:
		result.Outcome, result.Reason = Failed, cmp.Or(o.Cause(result.Output), err.Error())
	default:
		result.Outcome, result.Reason = Failed, err.Error()
	}
	return result
}

// tail keeps the last maxOutput bytes that are written to it, since an error comes last.
type tail struct {
	data    []byte
	written int
}

func (t *tail) Write(p []byte) (int, error) {
	t.data, t.written = append(t.data, p...), t.written+len(p)
	t.data = t.data[max(0, len(t.data)-maxOutput):]
	return len(p), nil
}

func (t *tail) String() string {
	text := string(bytes.ToValidUTF8(t.data, []byte("\uFFFD")))
	if t.written > len(t.data) {
		return "(the start of the output is left out)\n" + text
	}
	return text
}
