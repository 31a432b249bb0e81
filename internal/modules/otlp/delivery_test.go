package otlp_test

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/kerneltest"
)

const patience = time.Minute

// speaker is an application with one sink, and a way to write to its log.
type speaker struct {
	*kerneltest.Fixture
	app *kernel.App
	log *slog.Logger
}

const voice = `
kind: Telo.Library
metadata: { name: Probe, version: 1.0.0 }
---
kind: Telo.Definition
metadata: { name: Voice }
capability: Telo.Provider
`

func newSpeaker(t *testing.T, c *collector, sinkFields string) *speaker {
	s := &speaker{}
	probe := kernel.Module{Name: "probe", Manifest: voice, Controllers: map[string]kernel.Controller{
		"Voice": func(_ context.Context, r *kernel.Resource) (kernel.Instance, error) {
			s.log = r.Logger()
			return kernel.NoInit{}, nil
		},
	}}
	s.Fixture, _ = prepare(t, c, `
kind: Telo.Application
metadata: { name: Speaker }
imports: { OTLP: builtin:otlp, Probe: builtin:probe }
logging: { sinks: [!ref sink] }
---
kind: Probe.Voice
metadata: { name: voice }
---
kind: OTLP.Sink
metadata: { name: sink }
`+sinkFields, probe)
	return s
}

func (s *speaker) start() *speaker {
	s.app = s.Start()
	return s
}

func (s *speaker) say(message string) { s.log.Info(message) }

// stall makes the collector hold exports until release is called. arrived is closed by the first.
func stall(t *testing.T, c *collector) (arrived <-chan struct{}, release func()) {
	first, arrive := context.WithCancel(context.Background())
	released, release := context.WithCancel(context.Background())
	t.Cleanup(release)
	c.answer = func(*http.Request) int {
		arrive()
		<-released.Done()
		return http.StatusOK
	}
	return first.Done(), release
}

func heapInUse() int64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestACollectorThatHangsHoldsUpNoCallAndLittleMemory(t *testing.T) {
	c := newCollector(t)
	arrived, _ := stall(t, c)
	s := newSpeaker(t, c, "endpoint: COLLECTOR/v1/logs\nbuffer: 1000000\ntimeout: 1h\nflush_interval: 1ms")
	s.Host.Limits.Grace = 50 * time.Millisecond
	s.start().say("first")
	<-arrived

	before := heapInUse()
	for i := range 2000 {
		s.say(fmt.Sprint(i, strings.Repeat(" ", 20<<10)))
	}
	assert.Less(t, heapInUse()-before, int64(12<<20), "of 40 MiB that were written")
	require.NoError(t, s.app.Teardown(t.Context()))
	assert.Contains(t, s.Stderr.String(), "the application ended before the collector answered")
	assert.NotContains(t, s.Stderr.String(), "context canceled")
}

func TestAFullBufferLosesTheEndThatItIsToldTo(t *testing.T) {
	for policy, want := range map[string][]string{"drop_new": {"first", "0", "1"}, "drop_old": {"first", "3", "4"}} {
		c := newCollector(t)
		arrived, release := stall(t, c)
		s := newSpeaker(t, c, "endpoint: COLLECTOR/v1/logs\nbuffer: 2\ntimeout: 1h\nflush_interval: 1ms\non_full: "+policy).start()
		s.say("first")
		<-arrived
		for i := range 5 {
			s.say(fmt.Sprint(i))
		}
		release()
		require.Eventually(t, func() bool { return len(c.messages()) == 3 }, patience, time.Millisecond)
		require.NoError(t, s.app.Teardown(t.Context()))
		assert.Equal(t, want, c.messages())
		assert.Contains(t, s.Stderr.String(), `"lost":3`)
	}
}

func TestABatchIsSentAgainOnlyIfItsFailureMayPass(t *testing.T) {
	c := newCollector(t)
	var exports atomic.Int64
	c.answer = func(request *http.Request) int {
		assert.Equal(t, "the-collectors-key", request.Header.Get("X-Key"))
		return []int{http.StatusServiceUnavailable, http.StatusOK, http.StatusUnauthorized}[min(exports.Add(1)-1, 2)]
	}
	s := newSpeaker(t, c, "endpoint: COLLECTOR/v1/logs?key=in-the-address\nheaders: { x-key: the-collectors-key }\nflush_interval: 1ms").start()
	s.say("kept \xff")
	require.Eventually(t, func() bool { return len(c.messages()) == 1 }, patience, time.Millisecond)
	s.say("refused")
	require.Eventually(t, func() bool { return strings.Contains(s.Stderr.String(), "answered 401") }, patience, time.Millisecond)
	require.NoError(t, s.app.Teardown(t.Context()))
	assert.Equal(t, []string{"kept \uFFFD"}, c.messages())
	assert.Equal(t, int64(3), exports.Load(), "the warning is not exported")
	assert.NotRegexp(t, "in-the-address|collectors-key", s.Stderr.String())
}

func TestASinkThatCannotWorkFailsTheInit(t *testing.T) {
	c := newCollector(t)
	assert.ErrorContains(t, newSpeaker(t, c, "endpoint: !cel \"'collector:' + '4318'\"").Run(), "whole http or https URL")
	assert.ErrorContains(t, newSpeaker(t, c, "endpoint: COLLECTOR\nheaders: { x-key: \"a\\nb\" }").Run(), "line break")
}

func TestCheckFindsASinkThatCannotWork(t *testing.T) {
	c := newCollector(t)
	assert.Contains(t, fmt.Sprint(newSpeaker(t, c, "endpoint: collector:4318").Compile().Diagnostics.Errors()), "whole http or https URL")
	assert.Contains(t, fmt.Sprint(newSpeaker(t, c, "endpoint: COLLECTOR\non_full: block").Compile().Diagnostics.Errors()), "block is not supported")
}
