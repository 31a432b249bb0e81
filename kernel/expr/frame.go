package expr

import (
	"context"
	"sync"

	"github.com/telo-operator/telo-operator/kernel/value"
)

const (
	// workBatch and bytesBatch are how much a frame adds up before it charges the budget. Finding the
	// budget in the context and updating its atomic counters costs more than most operators do.
	workBatch  = 2048
	bytesBatch = 64 << 10
	// An evaluation that costs less than this is covered by what its caller charges for the step.
	negligibleWork  = 32
	negligibleBytes = negligibleWork * bytesPerWork

	bytesPerWork = 32
	bytesPerItem = 16

	// A larger stack is not worth keeping for the next evaluation.
	maxPooledStack = 4096
	// maxFinders is more fields than most loops read of their items.
	maxFinders = 6
)

// frame is the state of one evaluation. Frames are pooled, so a simple expression allocates nothing.
type frame struct {
	ctx   context.Context //nolint:containedctx // A frame lives for one evaluation.
	scope *Scope
	// stack holds the variables of loops and binds by slot, then the arguments of calls and the results of
	// loops that are under way.
	stack []any
	// finders read the fields of those variables, each one name.
	finders [maxFinders]value.Finder

	// work and bytes have been spent but not yet charged to the budget. made counts the bytes that have
	// been charged.
	work, bytes, made int64
	// nested is set once an optional or a type is put in a list or a map. Only then must export walk the
	// result.
	nested bool
}

var frames = sync.Pool{New: func() any { return new(frame) }}

func newFrame(ctx context.Context, scope *Scope, slots int) *frame {
	f, _ := frames.Get().(*frame)
	f.ctx, f.scope = ctx, scope
	f.stack = append(f.stack, make([]any, slots)...)
	return f
}

// finish charges what is outstanding, and gives the frame back.
func (f *frame) finish() (err error) {
	if f.work > negligibleWork || f.bytes > negligibleBytes {
		err = Spend(f.ctx, f.work, f.bytes)
	}
	f.pop(0)
	if cap(f.stack) > maxPooledStack {
		f.stack = nil
	}
	*f = frame{stack: f.stack}
	frames.Put(f)
	return err
}

func (f *frame) pop(height int) {
	clear(f.stack[height:])
	f.stack = f.stack[:height]
}

// charge counts work, and charges the budget once a batch is full.
func (f *frame) charge(work int64) error {
	f.work += work
	if f.work < workBatch {
		return nil
	}
	return f.flush()
}

// flush charges what the frame has added up, and checks for cancellation.
func (f *frame) flush() error {
	work, bytes := f.work, f.bytes
	f.work, f.bytes, f.made = 0, 0, f.made+bytes
	if f.ctx.Err() != nil {
		return context.Cause(f.ctx)
	}
	return Spend(f.ctx, work, bytes)
}

// scan charges for reading so many bytes.
func (f *frame) scan(length int) error { return f.charge(int64(length / bytesPerWork)) }

// makeText is called before text or bytes of that length are allocated.
func (f *frame) makeText(length int) error {
	if length > value.MaxBytes {
		return errTooLarge()
	}
	return f.allocate(int64(length))
}

// makeList is called before a list or a map of that length is allocated.
func (f *frame) makeList(length int) error {
	if length > value.MaxElements {
		return errTooMany()
	}
	return f.allocate(int64(length) * bytesPerItem)
}

// allocate counts bytes, and the work of filling them.
func (f *frame) allocate(bytes int64) error {
	f.bytes += bytes
	if f.bytes >= bytesBatch {
		return f.flush()
	}
	return f.charge(bytes / bytesPerWork)
}

// noteMember notes that v goes into a list or a map.
func (f *frame) noteMember(v any) any {
	switch v.(type) {
	case optional, typeName:
		f.nested = true
	}
	return v
}

// export prepares a value for leaving the expression: an optional becomes its content or null, and a type
// its name. It also checks a large result against the limits on one value.
func (f *frame) export(v any) (any, error) {
	if !f.nested && f.made <= value.MaxBytes {
		return exportLeaf(v), nil
	}
	if err := f.measure(v); err != nil {
		return nil, err
	}
	return exportTree(v), nil
}

func exportLeaf(v any) any {
	switch v := v.(type) {
	case optional:
		return exportLeaf(v.value)
	case typeName:
		return string(v)
	}
	return v
}

func exportTree(v any) any {
	exported, _ := value.Rewrite(v, func(leaf any) (any, bool, error) {
		switch leaf := leaf.(type) {
		case optional:
			return exportTree(leaf.value), true, nil
		case typeName:
			return string(leaf), true, nil
		}
		return nil, false, nil
	})
	return exported
}

// measure checks v against the limits on one value, and charges for reading it. A part that is
// shared counts each time.
func (f *frame) measure(v any) error {
	var elements, bytes int
	var visit func(v any, depth int) error
	visit = func(v any, depth int) error {
		var children []any
		switch v := v.(type) {
		case string:
			bytes += len(v)
		case []byte:
			bytes += len(v)
		case []any:
			children = v
		case *value.Map:
			children = v.Values()
		case optional:
			return visit(v.value, depth+1)
		}
		elements += len(children)
		switch {
		case bytes > value.MaxBytes:
			return errTooLarge()
		case elements > value.MaxElements:
			return errTooMany()
		case depth > value.MaxDepth:
			return errTooDeep()
		}
		for _, child := range children {
			if err := visit(child, depth+1); err != nil {
				return err
			}
		}
		return f.charge(1)
	}
	if err := visit(v, 0); err != nil {
		return err
	}
	return f.scan(bytes)
}
