package mail

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/telo-operator/telo-operator/internal/modules/internal/memory"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// capture is the transport that keeps its messages.
type capture struct {
	kernel.NoInit
	account *memory.Account

	mu   sync.Mutex
	kept []captured
}

type captured struct {
	fields *value.Map
	to     []string
}

func newCapture(ctx context.Context, r *kernel.Resource, _ struct{}) (kernel.Instance, error) {
	account, err := memory.Open(ctx, r)
	return &capture{account: account}, err
}

func (c *capture) Invoke(_ context.Context, inputs *value.Map) (any, error) {
	var m message
	if err := value.Decode(inputs, &m); err != nil {
		return nil, fault.Throw(fault.InputInvalid, "invalid inputs: %w", err)
	}
	result := receipt{messageID: newMessageID("capture.invalid")}
	for _, recipient := range m.recipients() {
		result.accepted = append(result.accepted, recipient.bare())
	}
	fields := value.MapOf("messageId", result.messageID).Merge(inputs)
	size, err := memory.Size(fields)
	if err != nil {
		return nil, err
	}
	if err := c.account.Take(size + memory.EntryOverhead); err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.kept = append(c.kept, captured{fields: fields, to: result.accepted[:len(m.To)]})
	return result.value(), nil
}

// read returns the messages to a recipient, or all if that is empty.
func (c *capture) read(recipient string) []any {
	c.mu.Lock()
	defer c.mu.Unlock()
	messages := []any{}
	for _, kept := range c.kept {
		if recipient == "" || slices.ContainsFunc(kept.to, func(to string) bool { return strings.EqualFold(to, recipient) }) {
			messages = append(messages, kept.fields)
		}
	}
	return messages
}

type captureReadConfig struct {
	Capture *kernel.Ref
}

type captureReadInputs struct {
	To address
}

func newCaptureRead(_ context.Context, _ *kernel.Resource, config captureReadConfig) (kernel.Instance, error) {
	source, err := kernel.As[*capture](config.Capture)
	return kernel.Func[captureReadInputs](func(_ context.Context, inputs captureReadInputs) (any, error) {
		return value.MapOf("messages", source.read(inputs.To.bare())), nil
	}), err
}
