package kerneltest_test

import (
	"context"
	"fmt"
	"os"
	"slices"
	"testing"
)

// exampleTest is as much of a testing.TB as a fixture uses, because an example is given none.
type exampleTest struct {
	testing.TB
	cleanups []func()
}

func (*exampleTest) Helper() {}

func (*exampleTest) Name() string { return "Example" }

func (*exampleTest) Context() context.Context { return context.Background() }

func (*exampleTest) Errorf(format string, args ...any) { fmt.Printf(format+"\n", args...) }

func (*exampleTest) FailNow() { panic("the example has failed") }

func (e *exampleTest) Cleanup(cleanup func()) { e.cleanups = append(e.cleanups, cleanup) }

func (e *exampleTest) TempDir() string {
	dir, err := os.MkdirTemp("", "kerneltest")
	if err != nil {
		panic(err)
	}
	e.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func (e *exampleTest) finish() {
	for _, cleanup := range slices.Backward(e.cleanups) {
		cleanup()
	}
}
