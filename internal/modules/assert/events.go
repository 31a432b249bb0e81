package assert

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

type eventFilter struct{ Type string }

type expectedEvent struct {
	Event   string
	Payload *value.Map
	Times   *int
}

type eventsConfig struct {
	Filter *[]eventFilter
	Expect []expectedEvent
}

// events judges each event as it comes, so that it holds no more of them than it expects.
type events struct {
	kernel.NoInit
	r      *kernel.Resource
	config eventsConfig

	mu sync.Mutex
	// counts and found have an entry for each expectation.
	counts []int
	found  []*kernel.Event
}

func newEvents(ctx context.Context, r *kernel.Resource, config eventsConfig) (kernel.Instance, error) {
	e := &events{r: r, config: config, counts: make([]int, len(config.Expect)), found: make([]*kernel.Event, len(config.Expect))}
	_, err := r.Effect(ctx, "subscription to events", func(context.Context) (effects.Inverse, error) {
		unsubscribe := r.Subscribe(e.observe)
		return func(context.Context) error {
			unsubscribe()
			return nil
		}, nil
	})
	return e, err
}

func (e *events) observe(event kernel.Event) {
	admits := func(filter eventFilter) bool { return nameMatches(filter.Type, event.Name) }
	if e.config.Filter != nil && !slices.ContainsFunc(*e.config.Filter, admits) {
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	offered := false
	for i, expected := range e.config.Expect {
		switch named := nameMatches(expected.Event, event.Name); {
		case expected.Times != nil:
			if named && includes(event.Payload, expected.Payload) {
				e.counts[i]++
			}
		case e.found[i] == nil && !offered:
			offered = true
			if named {
				e.found[i] = &event
			}
		}
	}
}

func (e *events) Run(context.Context) error {
	e.mu.Lock()
	counts, found := slices.Clone(e.counts), slices.Clone(e.found)
	e.mu.Unlock()
	v := newVerdict(e.r, "Events")
	for i, expected := range e.config.Expect {
		switch {
		case expected.Times != nil && counts[i] == *expected.Times:
			v.pass("%s ×%d", expected.Event, counts[i])
		case expected.Times != nil:
			v.fail("%s came %d times, not %d", expected.Event, counts[i], *expected.Times)
		case found[i] == nil:
			v.fail("%s not found in its place", expected.Event)
		case includes(found[i].Payload, expected.Payload):
			v.pass("%s", found[i].Name)
		default:
			v.fail("%s: expected payload %s, got %s", found[i].Name, v.show(expected.Payload), v.show(found[i].Payload))
		}
	}
	return v.announce()
}

// nameMatches compares dotted names. A `*` stands for one part, or alone for any name.
func nameMatches(pattern, name string) bool {
	return pattern == "*" || slices.EqualFunc(strings.Split(pattern, "."), strings.Split(name, "."),
		func(wanted, part string) bool { return wanted == "*" || wanted == part })
}

// includes reports whether actual has all that expected has: its fields, and its items as a prefix.
func includes(actual, expected any) bool {
	switch expected := expected.(type) {
	case *value.Map:
		fields, _ := actual.(*value.Map)
		for key, wanted := range expected.All() {
			if field, found := fields.Get(key); !found || !includes(field, wanted) {
				return false
			}
		}
		return true
	case []any:
		items, _ := actual.([]any)
		return len(items) >= len(expected) && slices.EqualFunc(items[:len(expected)], expected, includes)
	}
	return value.Equal(actual, expected)
}
