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
	return each(ctx, b.firstResponse, b.boot, b.chain)
}

// firstResponse lets the runtimes take turns, as under load.
func (b *benchmark) firstResponse(ctx context.Context) error {
	runtimes := [][]string{b.ours}
	if len(b.peer) > 0 {
		runtimes = append(runtimes, b.peer)
	}
	programs, times, memories := make([]program, len(runtimes)), make([][]float64, len(runtimes)), make([]measure.Memory, len(runtimes))
	for i, runtime := range runtimes {
		p, err := b.prepare(runtime, workloads.Hello)
		if err != nil {
			return err
		}
		programs[i] = p
		if memories[i], err = idleMemory(ctx, p); err != nil {
			return err
		}
	}
	for range b.rounds {
		for i, p := range programs {
			began := time.Now()
			s, err := answerOnce(ctx, p)
			if err != nil {
				return err
			}
			times[i] = append(times[i], float64(time.Since(began)))
			s.stop()
		}
	}
	median := func(i int) string { return measure.Time(time.Duration(measure.Median(times[i]))) }
	start := []string{"hello, to its first response", median(0), "", ""}
	resident := []string{"hello, resident when idle", measure.MiB(memories[0].Resident), "", ""}
	own := []string{"The same without pages of files, such as code", measure.MiB(memories[0].Own), "", ""}
	if len(b.peer) > 0 {
		start[2], start[3] = median(1), measure.Ratios(times[1], times[0], 50)
		resident[2], resident[3] = measure.MiB(memories[1].Resident), fmt.Sprintf("%.3g", memories[1].Resident/memories[0].Resident)
		own[2], own[3] = measure.MiB(memories[1].Own), fmt.Sprintf("%.3g", memories[1].Own/memories[0].Own)
	}
	measure.Row(start...)
	measure.Row(resident...)
	measure.Row(own...)
	return nil
}

func answerOnce(ctx context.Context, p program) (server, error) {
	s, err := p.serve(ctx)
	if err != nil {
		return s, err
	}
	if _, err = (request{Request: workloads.Greet}).send(ctx, s); err != nil {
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
		// Each of these boots takes the peer seconds.
		brief := *b
		brief.rounds = min(b.rounds, 3)
		peerTime, err := brief.cpuTime(ctx, b.peer, manifest)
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
