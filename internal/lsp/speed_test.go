//go:build unix

package lsp

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.lsp.dev/protocol"
)

// largeManifest returns an API over 21 tables, each with its own type, routes, steps and expressions.
func largeManifest(t testing.TB) string {
	head, err := os.ReadFile("testdata/large_header.yaml")
	require.NoError(t, err)
	table, err := os.ReadFile("testdata/large_table.yaml")
	require.NoError(t, err)
	var mounts, tables strings.Builder
	for i := range 21 {
		fmt.Fprintf(&mounts, "  - { path: /records%d, mount: !ref api%[1]d }\n", i)
		tables.WriteString(strings.ReplaceAll(string(table), "NN", strconv.Itoa(i)))
	}
	return string(head) + mounts.String() + tables.String()
}

func TestTheLargeManifestHas2000LinesAndNoProblem(t *testing.T) {
	e, content := newEditor(t, Options{}, nil), largeManifest(t)
	require.GreaterOrEqual(t, strings.Count(content, "\n"), 2000)
	e.set("telo.yaml", content)
	require.Empty(t, e.diagnostics("telo.yaml"))
}

func processorTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// measure adds the slowest answer, and the processor time of server, editor and garbage collector together.
func measure(b *testing.B, once func(i int)) {
	once(0)
	var slowest time.Duration
	count, before := 0, processorTime()
	for b.Loop() {
		count++
		start := time.Now()
		once(count)
		slowest = max(slowest, time.Since(start))
	}
	b.ReportMetric(float64((processorTime()-before).Milliseconds())/float64(count), "cpu-ms/op")
	b.ReportMetric(float64(slowest.Milliseconds()), "max-ms")
}

// BenchmarkEditor times an editor's round trips over a pipe, with the cursor in the middle of 2,000 lines.
func BenchmarkEditor(b *testing.B) {
	const line = "value: !cel steps.insert10.result.rows[0].id"
	files := map[string]func(string) string{
		"manifest": strings.Clone,
		"object":   func(content string) string { return asObject(map[string]string{"telo.yaml": content}) },
	}
	for _, form := range []string{"manifest", "object"} {
		e, whole := newEditor(b, Options{}, nil), files[form](largeManifest(b))
		// typed sends the file with another text in that line, and returns the position at its end.
		typed := func(text string) protocol.Position {
			content := strings.Replace(whole, line, text, 1)
			e.set("telo.yaml", content)
			return positionIn(content, strings.Index(whole, line)+len(text))
		}
		b.Run(form+"/diagnostics", func(b *testing.B) {
			measure(b, func(i int) {
				typed("value: !cel steps.insert" + strconv.Itoa(100+i))
				require.Len(b, e.diagnostics("telo.yaml"), 1)
			})
		})
		// As in an editor, completion follows an edit, whose check runs beside it. The time is that of both.
		b.Run(form+"/completion-unparsed", func(b *testing.B) {
			measure(b, func(i int) {
				require.NotEmpty(b, e.complete("telo.yaml", typed(`value: !cel "`+strconv.Itoa(i)+" + steps.")))
				e.diagnostics("telo.yaml")
			})
		})
		b.Run(form+"/completion", func(b *testing.B) {
			measure(b, func(i int) {
				require.NotEmpty(b, e.complete("telo.yaml", typed("value: !cel steps.i"+strconv.Itoa(i))))
				e.diagnostics("telo.yaml")
			})
		})
		position := typed("value: !cel steps.insert10")
		e.diagnostics("telo.yaml")
		b.Run(form+"/hover", func(b *testing.B) {
			measure(b, func(int) { require.NotEmpty(b, e.hover("telo.yaml", position)) })
		})
		b.Run(form+"/definition", func(b *testing.B) {
			measure(b, func(int) { require.NotEmpty(b, e.define("telo.yaml", position)) })
		})
	}
}
