package kernel

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// outputs are the values that an application's resources give its host to show.
type outputs struct {
	mu   sync.Mutex
	list []*output
	size int
}

type output struct {
	// names lead to it, through imports and templated resources.
	names []string
	value any
	size  int
}

func (a *App) outputs() *outputs { return singleton(&a.shared, func() *outputs { return &outputs{} }) }

// SetOutput gives the host a value to show under the resource's name, until the resource is unwound. The
// value is not redacted, so the caller must refuse one that holds a secret; see [Resource.RevealsSecret].
func (r *Resource) SetOutput(ctx context.Context, v any) error {
	made, err := newOutput(r.node.outputNames(), v)
	if err != nil {
		return err
	}
	_, err = r.Effect(ctx, "show an output", func(context.Context) (effects.Inverse, error) { return r.app.outputs().add(made) })
	return err
}

// outputNames returns the path of the node's output: the names of its owners, and then its own. The parent
// part of a kind that extends another is left out, because it has the same name as its owner.
func (n *node) outputNames() (names []string) {
	for ; n != nil; n = n.in.owner {
		if owner := n.in.owner; owner == nil || !owner.inherits() || n.decl.Index != 0 {
			names = append(names, n.name)
		}
	}
	slices.Reverse(names)
	return names
}

// newOutput converts a value to plain JSON data, and checks it against the limits on outputs.
func newOutput(names []string, v any) (*output, error) {
	data, err := value.AppendJSON(nil, v)
	if err != nil {
		return nil, err
	}
	if len(data) > effects.MaxOutputBytes {
		return nil, errOutputsTooLarge()
	}
	plain, err := value.ParseJSON(data)
	if err != nil {
		return nil, err
	}
	if len(names)+depthOf(plain) > effects.MaxOutputDepth {
		return nil, fault.Limit("an output may nest %d deep", effects.MaxOutputDepth)
	}
	// It is measured as it is stored, with its names and with more escapes.
	stored, err := json.Marshal([]any{names, json.RawMessage(data)})
	return &output{names: names, value: plain, size: len(stored)}, err
}

func errOutputsTooLarge() error {
	return fault.Limit("the outputs of an application may take %d KiB as JSON; put more in a ConfigMap", effects.MaxOutputBytes>>10)
}

func depthOf(v any) (depth int) {
	members, _ := v.([]any)
	if fields, isMap := v.(*value.Map); isMap {
		members = fields.Values()
	}
	for _, member := range members {
		depth = max(depth, 1+depthOf(member))
	}
	return depth
}

// add refuses an output that is too large, or whose path is a prefix of another's or the reverse.
func (all *outputs) add(made *output) (effects.Inverse, error) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.size+made.size > effects.MaxOutputBytes {
		return nil, errOutputsTooLarge()
	}
	for _, other := range all.list {
		if common := min(len(other.names), len(made.names)); slices.Equal(other.names[:common], made.names[:common]) {
			return nil, fault.New(DuplicateEffect, "there is already an output %s", strings.Join(other.names, "."))
		}
	}
	all.list = append(all.list, made)
	all.size += made.size
	return func(context.Context) error {
		all.mu.Lock()
		defer all.mu.Unlock()
		all.list = slices.DeleteFunc(all.list, func(other *output) bool { return other == made })
		all.size -= made.size
		return nil
	}, nil
}

// Outputs returns the values that resources have given. Those of an import or of a templated resource
// are in a map under its name.
func (a *App) Outputs() *value.Map {
	all := a.outputs()
	all.mu.Lock()
	defer all.mu.Unlock()
	root := value.NewMap(0)
	for _, shown := range all.list {
		holder, last := root, len(shown.names)-1
		for _, name := range shown.names[:last] {
			if !holder.Has(name) {
				holder.Set(name, value.NewMap(0))
			}
			holder = holder.Map(name)
		}
		holder.Set(shown.names[last], shown.value)
	}
	return root
}
