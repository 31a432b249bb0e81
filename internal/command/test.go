package command

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/telo-operator/telo-operator/internal/testrun"
)

// tester is `telo test`.
type tester struct {
	*session
	options       testrun.Options
	filter, junit string
}

func newTestCommand(s *session) *cobra.Command {
	t := &tester{session: s}
	command := &cobra.Command{
		Use: "test [PATH...]", Short: "Run test manifests",
		Long: `Run tests. A test is an application that passes by ending without an error.

A PATH is a test, or a folder, which stands for its manifests under folders named tests. The default is the
working folder. What a test prints is shown if it fails, or with --verbose. To find no test is a failure.`,
		Example: `  telo test
  telo test ./shop --filter refund
  telo test --junit reports/junit.xml`,
		ValidArgsFunction: completeManifests, RunE: interruptibly(t.test),
	}
	flags := command.Flags()
	flags.StringVarP(&t.filter, "filter", "f", "", "run only the tests whose path holds this `TEXT`")
	flags.StringVar(&t.junit, "junit", "", "write the results to this `FILE` too, as JUnit XML")
	flags.DurationVar(&t.options.Timeout, "timeout", time.Minute, "how long each test may take; 0 sets no limit")
	flags.IntVar(&t.options.Parallel, "parallel", 1, "how many tests run at once; those must not share a port or a file")
	return command
}

func (t *tester) test(ctx context.Context, paths []string) error {
	switch {
	case t.options.Parallel < 1:
		return usageErrorf("--parallel must be at least 1")
	case t.options.Timeout < 0:
		return usageErrorf("--timeout cannot be negative")
	case slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(filepath.Ext(t.junit))):
		return usageErrorf("--junit names the report to write, and %s looks like a manifest", t.junit)
	case len(paths) == 0:
		paths = []string{"."}
	}
	found, err := testrun.Find(paths)
	if err != nil {
		return err
	}
	report, err := t.runTests(ctx, slices.DeleteFunc(slices.Clone(found), func(test string) bool { return !strings.Contains(test, t.filter) }))
	switch {
	case err != nil:
		return err
	case len(found) == 0:
		return fmt.Errorf("found no tests in %s; they are the manifests under folders named tests", strings.Join(paths, ", "))
	case len(report.Tests) == 0:
		return fmt.Errorf("found %s, and none has '%s' in its path", counted(len(found), "test"), t.filter)
	case !report.OK:
		return errReported
	}
	return nil
}

// runTests writes its reports even of no tests, so that those of an earlier run do not pass for them.
func (t *tester) runTests(ctx context.Context, tests []string) (testrun.Report, error) {
	self, err := os.Executable()
	if err != nil {
		return testrun.Report{}, err
	}
	t.options.Command = []string{self, "run", fmt.Sprintf("--no-cache-write=%t", t.noCacheWrite), "--"}
	t.options.Cause, t.options.Ended = lastErrorIn, t.showResult
	report := testrun.Run(ctx, tests, t.options)
	if t.output == jsonFormat {
		err = writeJSON(t.stdout.out, report)
	} else if len(tests) > 0 {
		t.showSummary(report)
	}
	return report, errors.Join(err, t.writeJUnit(report))
}

func (t *tester) showResult(result testrun.Result) {
	if t.output == jsonFormat {
		return
	}
	verdict, reason := t.stdout.paint(green, "PASS"), ""
	if result.Outcome == testrun.Failed {
		verdict, reason = t.stdout.paint(red, "FAIL"), ": "+printable(result.Reason)
	}
	t.stdout.printf("%s %s (%.2fs)%s\n", verdict, printable(result.Path), result.Seconds, reason)
	if result.Outcome == testrun.Failed || t.verbose {
		for line := range strings.Lines(result.Output) {
			t.stdout.printf("%s\n", printable(strings.TrimRight("    "+line, " \r\n")))
		}
	}
}

func (t *tester) showSummary(report testrun.Report) {
	t.stdout.printf("\n")
	if len(report.Tests) > 1 {
		for _, result := range report.Tests {
			if result.Outcome == testrun.Failed {
				t.stdout.printf("%s %s\n", t.stdout.paint(red, "failed:"), printable(result.Path))
			}
		}
	}
	counts := fmt.Sprintf("%d passed", report.Passed)
	if report.Failed > 0 {
		counts += fmt.Sprintf(", %d failed", report.Failed)
	}
	if report.Skipped > 0 {
		counts += fmt.Sprintf(", %d not run", report.Skipped)
	}
	t.stdout.printf("%s (%.2fs)\n", counts, report.Seconds)
}

func (t *tester) writeJUnit(report testrun.Report) error {
	if t.junit == "" {
		return nil
	}
	document, err := report.JUnit()
	if err == nil {
		err = os.MkdirAll(filepath.Dir(t.junit), 0o777)
	}
	if err == nil {
		err = os.WriteFile(t.junit, document, 0o666)
	}
	if err != nil {
		return fmt.Errorf("cannot write the JUnit report: %w", err)
	}
	return nil
}
