package expr

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const (
	// refillPeriod is the time in which a call earns its budget of work anew. A call that mostly
	// waits can so go on for ever, and one that spins cannot.
	refillPeriod = time.Minute
	// worthMeasuring is the least garbage for which a loop's live values are measured.
	worthMeasuring = 256 << 10
)

// Budget bounds the work and the memory of one call, in all its goroutines. A unit of work is about one
// operator, or one item visited. Bytes count all that is allocated, until a [Turn] gives garbage back. Once
// a budget is exceeded it stays so, and a manifest cannot go on by catching the error.
type Budget struct {
	maxWork  int64
	work     atomic.Int64
	memory   Memory
	exceeded atomic.Pointer[fault.Error]
	// keepers counts the holders that Keep has added. The memory is given back when the last of them has
	// released it.
	keepers atomic.Int64

	processors *Processors
	// place, unless it is nil, gives up the processor that the call holds.
	place atomic.Pointer[func()]

	mu       sync.Mutex
	refilled time.Time
}

// account is what a context carries: the call's budget, and the innermost memory to charge.
type account struct {
	budget *Budget
	memory *Memory
}

type accountKey struct{}

// NewBudget returns a budget that allows so much work and so many bytes.
func NewBudget(work, bytes int64) *Budget {
	return &Budget{maxWork: work, memory: Memory{Limit: bytes, Of: "one call"}, refilled: time.Now()}
}

// Within makes the budget's bytes count against a memory that calls share, until it is released.
func (b *Budget) Within(shared *Memory) *Budget {
	b.memory.Within = shared
	return b
}

// Release gives back the shared memory and the processor of a call that is over.
func (b *Budget) Release() {
	b.Yield()
	if b.keepers.Add(-1) < 0 {
		b.memory.Release()
	}
}

// Keep delays the release of the budget's memory until the returned function has been called too. It is for
// work that goes on after its call has returned. b may be nil.
func (b *Budget) Keep() (release func()) {
	if b == nil {
		return func() {}
	}
	b.keepers.Add(1)
	return b.Release
}

// WithBudget returns a context whose evaluations are charged to budget.
func WithBudget(ctx context.Context, budget *Budget) context.Context {
	return context.WithValue(ctx, accountKey{}, account{budget: budget, memory: &budget.memory})
}

// BudgetOf returns the budget in ctx, or nil.
func BudgetOf(ctx context.Context) *Budget {
	charged, _ := ctx.Value(accountKey{}).(account)
	return charged.budget
}

// Spend charges the budget in ctx, if there is one. It fails from the moment that the budget is
// exceeded. A busy call waits here for its turn on a processor.
func Spend(ctx context.Context, work, bytes int64) error {
	charged, found := ctx.Value(accountKey{}).(account)
	if !found {
		return nil
	}
	b := charged.budget
	if exceeded := b.exceeded.Load(); exceeded != nil {
		return exceeded
	}
	done := b.work.Add(work)
	if exceeded := charged.spend(done, bytes); exceeded != nil {
		b.exceeded.Store(exceeded)
		return exceeded
	}
	if done/sliceWork != (done-work)/sliceWork {
		b.endSlice(ctx, done > busyWork)
	}
	return nil
}

// SpendOn charges for the size of a value that the call holds, up to most bytes.
func SpendOn(ctx context.Context, held any, most int64) error {
	if BudgetOf(ctx) == nil {
		return nil
	}
	return Spend(ctx, 0, value.Size(held, most))
}

// Collect charges for a result that a loop keeps. An evaluation is not charged for a small result, but a
// million of them add up.
func Collect(ctx context.Context, result any) error { return SpendOn(ctx, result, negligibleBytes) }

// Charge returns a function that spends bytes of the budget in ctx, for the functions of package value that
// take one. It is nil if there is no budget.
func Charge(ctx context.Context) value.Charge {
	if ctx.Value(accountKey{}) == nil {
		return nil
	}
	return func(bytes int64) error { return Spend(ctx, 0, bytes) }
}

func (a account) spend(workDone, bytes int64) *fault.Error {
	if b := a.budget; workDone > b.maxWork && !b.refill() {
		return fault.Limit("one call has a budget of %d units of work", b.maxWork)
	}
	if bytes == 0 {
		return nil
	}
	return a.memory.add(bytes)
}

// refill takes off the work that the call has earned since the last refill, and reports whether it is then
// within its budget.
func (b *Budget) refill() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	now := time.Now()
	earned := min(now.Sub(b.refilled).Seconds()/refillPeriod.Seconds(), 1) * float64(b.maxWork)
	b.refilled = now
	return b.work.Add(-int64(earned)) <= b.maxWork
}

// Turn counts the bytes that one turn of a loop allocates, so that its garbage can be given back.
//
// A budget sees allocations, but not what the garbage collector frees. So the loop runs its body in the
// context that NewTurn returns, and then passes whatever it keeps to End or Next. All that the turn
// allocated beyond the size of that is refunded. A nil Turn, which a call without a budget gets, does
// nothing. A Turn is used by one goroutine.
type Turn struct {
	memory Memory
	kept   int64
}

// NewTurn returns a context in which bytes are charged to a new Turn.
func NewTurn(ctx context.Context) (context.Context, *Turn) {
	outer, found := ctx.Value(accountKey{}).(account)
	if !found {
		return ctx, nil
	}
	turn := &Turn{memory: Memory{Within: outer.memory}}
	return context.WithValue(ctx, accountKey{}, account{budget: outer.budget, memory: &turn.memory}), turn
}

// Allocated returns the bytes that count against the turn now.
func (t *Turn) Allocated() int64 {
	if t == nil {
		return 0
	}
	return t.memory.used.Load()
}

// End gives back all that the turn allocated beyond the size of live, which outlasts it.
func (t *Turn) End(live any) {
	if used := t.Allocated(); used > 0 {
		t.kept = value.Size(live, used)
		t.memory.give(used - t.kept)
	}
}

// Next is End for a loop that reuses the Turn. Measuring takes time in proportion to live, so it waits
// until the count has more than doubled since the last time.
func (t *Turn) Next(live any) {
	if t != nil && t.memory.used.Load() > 2*t.kept+worthMeasuring {
		t.End(live)
	}
}
