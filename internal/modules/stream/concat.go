package stream

import (
	"context"
	"errors"
	"io"
	"strconv"
	"sync"

	"github.com/telo-operator/telo-operator/internal/modules/internal/flow"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

type source struct {
	Invoke *kernel.Ref
	Inputs kernel.Template
}

func newConcat(_ context.Context, r *kernel.Resource, config struct{ Sources []source }) (kernel.Instance, error) {
	return kernel.Func[*value.Map](func(_ context.Context, inputs *value.Map) (any, error) {
		joined := &concatenation{r: r, scope: r.Scope().With("context", inputs.At("context")), remaining: config.Sources}
		return flow.Output(value.NewStream(joined.next, joined.close)), nil
	}), nil
}

// concatenation is the stream of one call.
type concatenation struct {
	r         *kernel.Resource
	scope     *expr.Scope
	remaining []source

	// mu guards what close, which may come at any time, shares with next.
	mu      sync.Mutex
	current *value.Stream
	closed  bool
}

func (c *concatenation) next(ctx context.Context) (any, error) {
	for {
		current, closed := c.state()
		if closed {
			return nil, io.EOF
		}
		if current != nil {
			if item, err := flow.Next(ctx, current); !errors.Is(err, io.EOF) {
				return item, err
			}
		}
		if err := c.advance(ctx); err != nil {
			return nil, err
		}
	}
}

func (c *concatenation) state() (current *value.Stream, closed bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.current, c.closed
}

// advance invokes the next source. A stream that ended because it was closed starts none.
func (c *concatenation) advance(ctx context.Context) error {
	if _, closed := c.state(); closed || len(c.remaining) == 0 {
		return io.EOF
	}
	next := c.remaining[0]
	c.remaining = c.remaining[1:]
	inputs, err := next.Inputs.Inputs(ctx, c.scope)
	if err != nil {
		return err
	}
	result, err := next.Invoke.Invoke(ctx, inputs)
	if err != nil {
		return err
	}
	fields, _ := result.(*value.Map)
	output, isStream := fields.At("output").(*value.Stream)
	if !isStream {
		return invalidValue(c.r, "the source '%s' returned no 'output' stream", next.Invoke.Name())
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.current = output
	if c.closed {
		output.Close()
	}
	return nil
}

func (c *concatenation) close() {
	c.mu.Lock()
	current := c.current
	c.closed = true
	c.mu.Unlock()
	if current != nil {
		current.Close()
	}
}

// checkConcat finds a source whose declared result has no stream as `output`.
func checkConcat(declared *program.Resource) error {
	for i, written := range declared.Config.List("sources") {
		fields, _ := written.(*value.Map)
		ref, _ := fields.At("invoke").(*program.Ref)
		if ref == nil || ref.Target == nil || ref.Target.Output == nil {
			continue
		}
		result, _ := ref.Target.Output.Document.(*value.Map)
		output := result.Map("properties").Map("output")
		isMissing := !result.Map("properties").Has("output") && result.At("additionalProperties") == false
		isPlainData := output.Has("type") && !output.Has("x-telo-type")
		if isMissing || isPlainData {
			mismatch := fault.New("REFERENCE_OUTPUT_MISMATCH", "sources[%d]: a source returns a stream as `output`, and the outputType of '%s' has none", i, ref.Name)
			return fault.Locate(mismatch, "", declared.Node.Locate("sources", strconv.Itoa(i), "invoke"))
		}
	}
	return nil
}
