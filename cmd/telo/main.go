// Command telo runs and checks Telo manifests.
package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/local"
	"github.com/telo-operator/telo-operator/kernel/schema"
	"github.com/telo-operator/telo-operator/modules/standard"
)

func main() {
	os.Exit(run(os.Args[1], os.Args[2]))
}

func run(verb, path string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	env := map[string]string{}
	for _, entry := range os.Environ() {
		key, text, _ := strings.Cut(entry, "=")
		env[key] = text
	}
	workDir, _ := os.Getwd()
	host := local.Host(workDir, env)
	host.Stdin, host.Stdout, host.Stderr, host.Log = os.Stdin, os.Stdout, os.Stderr, slog.NewJSONHandler(os.Stderr, nil)
	host.Validators = schema.NewCache(schema.CacheOptions{})
	runtime := kernel.NewRuntime(standard.Modules()...)
	compiled := runtime.Compile(ctx, local.Source(workDir, path), host)
	for _, problem := range compiled.Diagnostics {
		fmt.Fprintln(os.Stderr, problem)
	}
	if len(compiled.Diagnostics.Errors()) > 0 {
		return 1
	}
	if verb == "check" {
		return 0
	}
	app, err := runtime.New(compiled, host)
	var report kernel.Report
	if err == nil {
		report, err = app.Run(ctx)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, fault.Describe(err))
		for _, entry := range report.Resources {
			if entry.State == kernel.Deferred {
				fmt.Fprintln(os.Stderr, " ", entry.Name, entry.Message)
			}
		}
		return 1
	}
	return 0
}
