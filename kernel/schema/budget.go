package schema

import (
	"time"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// Limits on one check. A step is about the work of applying one subschema to one value.
const (
	baseSteps       = 2_000_000
	stepsPerElement = 100
	bytesPerStep    = 32
	namesPerStep    = 8
	// maxNesting allows sixteen subschemas inside each other at every level of a value.
	maxNesting = 16 * value.MaxDepth
	// timeLimit stops what steps cannot measure: many matches that each stay just inside their own limit.
	timeLimit = 10 * time.Second

	stepsPerAudit   = 1 << 14
	matchesPerAudit = 4
)

// budget bounds the work of one check. A schema with nested unions can take exponential time on a small
// value, and both may come from a tenant. Once err is set, nothing more can be spent.
type budget struct {
	subject any
	// steps counts the work so far. The limits are looked at only when it passes nextAudit, which keeps
	// spend cheap. allowed is the most that it may reach.
	steps, nextAudit, allowed int
	measured                  bool
	matches, nesting          int
	deadline                  time.Time
	// meter counts the copies that edits make.
	meter value.Meter
	err   error
}

// spend counts steps, and reports whether the check may go on.
func (b *budget) spend(steps int) bool {
	b.steps += steps
	return b.steps <= b.nextAudit || b.audit()
}

// descend spends a step on going one level deeper. If it succeeds, the caller must ascend.
func (b *budget) descend() bool {
	if b.nesting == maxNesting {
		b.abort(fault.Limit("a check may apply %d subschemas inside each other; does the schema refer to itself in a loop?", maxNesting))
	}
	if !b.spend(1) {
		return false
	}
	b.nesting++
	return true
}

func (b *budget) ascend() { b.nesting-- }

// spendOnMatch pays for running a pattern or a format over text.
func (b *budget) spendOnMatch(text string) bool {
	b.matches++
	return b.spend(1+len(text)/bytesPerStep) && (b.matches%matchesPerAudit != 0 || b.audit())
}

func (b *budget) allocate(bytes int) {
	if err := b.meter.Add(bytes); err != nil {
		b.abort(err)
	}
}

func (b *budget) allocateMap(members int) { b.allocate(value.MapBytes + 2*members*value.MemberBytes) }

// abort ends the check with err, unless it has ended already.
func (b *budget) abort(err error) {
	if b.err == nil {
		b.err, b.nextAudit = err, -1
	}
}

// audit checks the steps and the time against their limits, and reports whether the check may go on.
func (b *budget) audit() bool {
	if b.err != nil {
		return false
	}
	b.nextAudit = b.steps + stepsPerAudit
	// Only a value that has used up the base allowance is worth measuring.
	if b.steps > b.allowed && !b.measured {
		b.measured = true
		b.allowed += stepsPerElement * measure(b.subject, 0, 0)
	}
	switch now := time.Now(); {
	case b.steps > b.allowed:
		b.abort(fault.Limit("a check may take %d steps, and %d for each element of the value", baseSteps, stepsPerElement))
	case b.deadline.IsZero():
		b.deadline = now.Add(timeLimit)
	case now.After(b.deadline):
		b.abort(fault.Limit("a check may take %s", timeLimit))
	}
	return b.err == nil
}

// measure adds the elements of v to count, up to the most that a value may hold.
func measure(v any, count, depth int) int {
	var members []any
	switch v := v.(type) {
	case string:
		count += len(v) / bytesPerStep
	case []any:
		members = v
	case *value.Map:
		members = v.Values()
	}
	for _, member := range members {
		if count >= value.MaxElements || depth > value.MaxDepth {
			break
		}
		count = measure(member, count, depth+1)
	}
	return count + 1
}
