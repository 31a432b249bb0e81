package host

import (
	"bytes"
	"maps"
	"math"
	"runtime/pprof"
	"slices"
	"strings"

	"github.com/google/pprof/profile"
)

const (
	// fading lets the last looks count the most.
	fading = 0.9
	// nearness is what is left of the evidence for each function that a goroutine is away from a hoard.
	nearness = 0.25
	// maxDistance is where that stops being evidence. Every request shares the outer functions.
	maxDistance = 8
)

// hoarders holds the evidence that applications are filling the heap.
//
// Go has no heap for each application. Its heap profile says which chains of calls have allocated what is
// alive, but not for whom. Its goroutine profile says where each application is at work. So a hoard is held
// against those whose goroutines are in the chain that made it, or nearly so. Being busy counts for
// nothing: a sibling under load is busy too, in other code.
type hoarders map[string]float64

// look adds what the profiles show now, of hoards that have at least so many bytes.
func (h hoarders) look(least int64) {
	for app := range h {
		h[app] *= fading
	}
	goroutines, hoards := readProfile("goroutine"), hoardsIn(readProfile("heap"), least)
	for _, sample := range goroutines.Sample {
		apps := sample.Label[applicationLabel]
		if len(apps) == 0 {
			continue
		}
		functions := functionsOf(sample)
		for _, hoard := range hoards {
			// A short chain, such as one of the process's start, is within a few functions of any goroutine.
			if distance := hoard.distanceFrom(functions); distance <= maxDistance && 2*distance < len(hoard.functions) {
				h[apps[0]] += float64(sample.Value[0]) * float64(hoard.bytes) * math.Pow(nearness, float64(distance))
			}
		}
	}
}

// likeliest returns "" if there is no evidence.
func (h hoarders) likeliest() (likeliest string) {
	for app, evidence := range h {
		if evidence > h[likeliest] {
			likeliest = app
		}
	}
	return likeliest
}

// hoard is the memory that one chain of calls has allocated, and that was alive at the last collection.
type hoard struct {
	functions map[string]bool
	bytes     int64
}

// hoardsIn joins samples, since the profile has one for each size of allocation.
func hoardsIn(heap *profile.Profile, least int64) (hoards []hoard) {
	alive := slices.IndexFunc(heap.SampleType, func(kind *profile.ValueType) bool { return kind.Type == "inuse_space" })
	chains := map[string]hoard{}
	for _, sample := range heap.Sample {
		if sample.Value[alive] > 0 {
			functions := functionsOf(sample)
			chain := strings.Join(slices.Sorted(maps.Keys(functions)), " ")
			chains[chain] = hoard{functions, chains[chain].bytes + sample.Value[alive]}
		}
	}
	for _, found := range chains {
		if found.bytes >= least {
			hoards = append(hoards, found)
		}
	}
	return hoards
}

// distanceFrom counts the hoard's functions that a goroutine is not in.
func (h hoard) distanceFrom(functions map[string]bool) (distance int) {
	for function := range h.functions {
		if !functions[function] {
			distance++
		}
	}
	return distance
}

// functionsOf leaves out the runtime's, which the two profiles show differently.
func functionsOf(sample *profile.Sample) map[string]bool {
	functions := map[string]bool{}
	for _, location := range sample.Location {
		for _, line := range location.Line {
			if name := line.Function.Name; !strings.HasPrefix(name, "runtime.") {
				functions[name] = true
			}
		}
	}
	return functions
}

func readProfile(name string) *profile.Profile {
	var dump bytes.Buffer
	_ = pprof.Lookup(name).WriteTo(&dump, 0) // A buffer does not fail.
	read, err := profile.Parse(&dump)
	if err != nil {
		return &profile.Profile{}
	}
	return read
}
