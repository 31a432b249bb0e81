package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/telo-operator/telo-operator/bench/internal/measure"
	"github.com/telo-operator/telo-operator/internal/workloads"
)

// idleTime is how long after its first response a server's memory is read. Runtimes tidy up meanwhile.
const idleTime = 10 * time.Second

// starts measures how soon applications are up. Each is run once before, which fills the caches.
func (b *benchmark) starts(ctx context.Context) error {
	if !b.only.MatchString("start") {
		return nil
	}
	measure.Header("Start", "`telo run`", "Peer", "Peer ÷ `telo run`")
	for _, rows := range []func(context.Context) error{b.firstResponse, b.boot, b.chain} {
		if err := rows(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (b *benchmark) firstResponse(ctx context.Context) error {
	ourTime, ourMemory, err := b.startHello(ctx, b.ours)
	if err != nil {
		return err
	}
	times := []string{"hello, to its first response", measure.Time(ourTime), "", ""}
	memories := []string{"hello, resident when idle", measure.MiB(ourMemory.Resident), "", ""}
	own := []string{"The same without pages of files, such as code", measure.MiB(ourMemory.Own), "", ""}
	if len(b.peer) > 0 {
		peerTime, peerMemory, err := b.startHello(ctx, b.peer)
		if err != nil {
			return err
		}
		times[2], times[3] = measure.Time(peerTime), measure.AtLeast(peerTime.Seconds()/ourTime.Seconds(), 25)
		memories[2], memories[3] = measure.MiB(peerMemory.Resident), measure.AtLeast(peerMemory.Resident/ourMemory.Resident, 5)
		own[2], own[3] = measure.MiB(peerMemory.Own), fmt.Sprintf("%.3g", peerMemory.Own/ourMemory.Own)
	}
	measure.Row(times...)
	measure.Row(memories...)
	measure.Row(own...)
	return nil
}

func (b *benchmark) startHello(ctx context.Context, runtime []string) (time.Duration, measure.Memory, error) {
	p, err := b.prepare(runtime, workloads.Hello)
	if err != nil {
		return 0, measure.Memory{}, err
	}
	times := make([]time.Duration, 1+b.rounds)
	for i := range times {
		began := time.Now()
		s, err := answerOnce(ctx, p)
		if err != nil {
			return 0, measure.Memory{}, err
		}
		times[i] = time.Since(began)
		s.stop()
	}
	memory, err := idleMemory(ctx, p)
	return measure.Median(times[1:]), memory, err
}

func answerOnce(ctx context.Context, p program) (server, error) {
	s, err := p.serve(ctx)
	if err != nil {
		return s, err
	}
	if _, err = (request{path: workloads.HelloPath}).send(ctx, s); err != nil {
		s.stop()
	}
	return s, err
}

func idleMemory(ctx context.Context, p program) (measure.Memory, error) {
	s, err := answerOnce(ctx, p)
	if err != nil {
		return measure.Memory{}, err
	}
	defer s.stop()
	if err := measure.Pause(ctx, idleTime); err != nil {
		return measure.Memory{}, err
	}
	return measure.MemoryOf(s.pid)
}

func (b *benchmark) boot(ctx context.Context) error {
	manifest := workloads.Resources(b.resources)
	ourTime, err := b.cpuTime(ctx, b.ours, manifest)
	if err != nil {
		return err
	}
	cells := []string{fmt.Sprintf("%d resources, CPU time", b.resources), measure.Time(ourTime), "", ""}
	if len(b.peer) > 0 {
		peerTime, err := b.cpuTime(ctx, b.peer, manifest)
		if err != nil {
			return err
		}
		cells[2], cells[3] = measure.Time(peerTime), measure.AtLeast(peerTime.Seconds()/ourTime.Seconds(), 20)
	}
	measure.Row(cells...)
	return nil
}

// chain has no figure for the peer, because Telo gives up on a chain of ten reads.
func (b *benchmark) chain(ctx context.Context) error {
	short, err := b.cpuTime(ctx, b.ours, workloads.Chain(b.resources/10))
	if err != nil {
		return err
	}
	long, err := b.cpuTime(ctx, b.ours, workloads.Chain(b.resources))
	if err != nil {
		return err
	}
	measure.Row(fmt.Sprintf("A chain of %d reads, CPU time", b.resources), measure.Time(long), "", "")
	measure.Row(fmt.Sprintf("The same ÷ a chain of %d", b.resources/10), measure.AtMost(long.Seconds()/short.Seconds(), 12), "", "")
	return nil
}

// caches measures how much of a boot the validator cache saves.
func (b *benchmark) caches(ctx context.Context) error {
	if !b.only.MatchString("cache") {
		return nil
	}
	measure.Header("CPU time of a run", "Empty cache", "Full cache", "Saved")
	for _, count := range []int{5, 500} {
		manifest := workloads.Types(count)
		cold, err := b.cpuTime(ctx, slices.Concat(b.ours, []string{"--no-cache-write"}), manifest)
		if err != nil {
			return err
		}
		warm, err := b.cpuTime(ctx, b.ours, manifest)
		if err != nil {
			return err
		}
		saved := fmt.Sprintf("%.0f%%", 100*(1-warm.Seconds()/cold.Seconds()))
		measure.Row(fmt.Sprint(count, " types"), measure.Time(cold), measure.Time(warm), saved)
	}
	return nil
}

func (b *benchmark) cpuTime(ctx context.Context, runtime []string, manifest string) (time.Duration, error) {
	p, err := b.prepare(runtime, manifest)
	if err != nil {
		return 0, err
	}
	times := make([]time.Duration, 1+b.rounds)
	for i := range times {
		if times[i], err = p.cpuTime(ctx); err != nil {
			return 0, err
		}
	}
	return measure.Median(times[1:]), nil
}
