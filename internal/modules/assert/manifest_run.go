package assert

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/telo-operator/telo-operator/internal/modules/internal/transcript"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
)

// maxRun is how long a manifest may run. One that serves would never exit.
const maxRun = time.Minute

var errNoExit = errors.New("the manifest did not exit within a minute; run an application that serves with App.Instance")

// runExpectation is the part of `expect` for which the manifest is run.
type runExpectation struct {
	Runs             bool
	RunFails, Stdout *string
}

func (e runExpectation) wantsSuccess() bool { return e.Runs || e.Stdout != nil }

func (m *manifestCheck) checkRun(ctx context.Context, v *verdict, compiled *program.Program) error {
	expected := m.Expect.runExpectation
	if !expected.wantsSuccess() && expected.RunFails == nil {
		return nil
	}
	bounded, stop := context.WithTimeoutCause(ctx, maxRun, errNoExit)
	defer stop()
	var stdout, stderr transcript.Transcript
	failure := m.run(bounded, compiled, &stdout, &stderr)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if bounded.Err() != nil {
		v.fail("%v", errNoExit)
		return nil
	}
	expected.checkOutcome(v, failure, stdout.String(), stderr.String()+failure)
	return nil
}

// run returns what `telo run` would say of a failure, or "".
func (m *manifestCheck) run(ctx context.Context, compiled *program.Program, stdout, stderr *transcript.Transcript) (failure string) {
	for _, problem := range compiled.Diagnostics.Errors() {
		failure += fmt.Sprintln(problem)
	}
	if failure != "" {
		return failure
	}
	host := m.r.Host().Child()
	host.Stdout, host.Stderr, host.Terminal = stdout, stderr, false
	app, err := m.r.NewChild(compiled, host)
	if err == nil {
		_, err = app.Run(ctx)
	}
	if err != nil {
		return fault.Describe(err)
	}
	return ""
}

func (e runExpectation) checkOutcome(v *verdict, failure, stdout, stderr string) {
	switch {
	case e.RunFails == nil:
	case failure == "":
		v.fail("expected the run to fail with %q, and it succeeded", *e.RunFails)
	case !strings.Contains(stderr, *e.RunFails):
		v.fail("expected the run to fail with %q, got %s", *e.RunFails, v.show(stderr))
	default:
		v.pass("the run fails with %q", *e.RunFails)
	}
	switch {
	case !e.wantsSuccess():
	case failure != "":
		v.fail("the run failed: %s", strings.TrimSpace(failure))
	case e.Stdout != nil && stdout != *e.Stdout:
		v.fail("expected the output %s, got %s", v.show(*e.Stdout), v.show(stdout))
	default:
		v.pass("it runs")
	}
}
