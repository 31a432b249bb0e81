// Package measure has what both benchmarks need: figures of a process, and a table of results.
package measure

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"time"
)

// Patience bounds every wait. Only something broken takes so long.
const Patience = 10 * time.Minute

// Median returns the middle one of some samples.
func Median[T cmp.Ordered](samples []T) T {
	return slices.Sorted(slices.Values(samples))[len(samples)/2]
}

// Memory is what a process holds, in bytes.
type Memory struct {
	// Own is the part of Resident that is not backed by a file, as the program's code is.
	Resident, Own float64
}

// MemoryOf needs Linux.
func MemoryOf(pid int) (Memory, error) {
	statm, err := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
	if err != nil {
		return Memory{}, err
	}
	var size, resident, shared float64
	_, err = fmt.Sscan(string(statm), &size, &resident, &shared)
	page := float64(os.Getpagesize())
	return Memory{Resident: resident * page, Own: (resident - shared) * page}, err
}

// FreeAddress returns an address on loopback where nothing listens.
func FreeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

// Await tries again and again, until try succeeds.
func Await(ctx context.Context, interval time.Duration, try func() error) error {
	deadline := time.Now().Add(Patience)
	for {
		err := try()
		if err == nil || time.Now().After(deadline) {
			return err
		}
		if err := Pause(ctx, interval); err != nil {
			return err
		}
	}
}

// Pause waits, unless ctx ends first.
func Pause(ctx context.Context, length time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(length):
		return nil
	}
}

// Header begins a table in Markdown.
func Header(columns ...string) {
	fmt.Println()
	Row(columns...)
	Row(slices.Repeat([]string{"---"}, len(columns))...)
}

// Row prints a line of a table.
func Row(cells ...string) { fmt.Println("|", strings.Join(cells, " | "), "|") }

// Time prints a duration with three digits.
func Time(length time.Duration) string {
	if length < time.Second {
		return fmt.Sprintf("%.3g ms", length.Seconds()*1000)
	}
	return fmt.Sprintf("%.3g s", length.Seconds())
}

// MiB prints a number of bytes.
func MiB(bytes float64) string { return fmt.Sprintf("%.1f MiB", bytes/(1<<20)) }

// AtLeast prints a ratio beside its target.
func AtLeast(ratio, target float64) string { return verdict(ratio, "≥", target, ratio >= target) }

// AtMost prints a ratio beside its target.
func AtMost(ratio, target float64) string { return verdict(ratio, "≤", target, ratio <= target) }

func verdict(ratio float64, relation string, target float64, holds bool) string {
	word := "holds"
	if !holds {
		word = "**missed**"
	}
	return fmt.Sprintf("%.3g (%s %g %s)", ratio, relation, target, word)
}
