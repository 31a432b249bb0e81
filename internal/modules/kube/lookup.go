package kube

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

type lookupConfig struct {
	Object struct {
		APIVersion string `telo:"apiVersion"`
		Kind       string
		Metadata   struct{ Name, Namespace string }
	}
	Selector *effects.Selector
	Optional bool
}

var (
	errNameOrSelector = errors.New("give either `object.metadata.name`, for one object, or `selector`, for a list")
	errUnread         = errors.New("it has not been looked up yet")
)

// lookup is the instance of a Kube.Lookup.
type lookup struct {
	r        *kernel.Resource
	query    effects.Query
	optional bool
	reads    kernel.Reads
	watchers watchers

	mu sync.Mutex
	// found is the last answer, which a failure leaves as it is. It is nil until there has been one.
	found   *kernel.Found
	failure error
	// examined is false in a resumed boot until the watch has reported.
	examined bool
	// shown is the snapshot of the init that succeeded.
	shown *value.Map
}

func newLookup(ctx context.Context, r *kernel.Resource, config lookupConfig) (kernel.Instance, error) {
	metadata := config.Object.Metadata
	switch {
	case r.Host().Durable.Lookups == nil:
		return nil, errNoCluster("Lookup")
	case r.Address() == "":
		return nil, errScoped(r)
	case (metadata.Name == "") == (config.Selector == nil):
		return nil, fault.New(fault.ConfigInvalid, "%w", errNameOrSelector)
	case config.Selector != nil && holdsNull(r.Config().At("selector")):
		// Left out it would match too much, and as an empty text nothing.
		return nil, fault.New(fault.ConfigInvalid, "an expression in `selector` gives null")
	}
	l := &lookup{r: r, optional: config.Optional, reads: r.FieldsRead(), query: effects.Query{
		APIVersion: config.Object.APIVersion, Kind: config.Object.Kind, Namespace: metadata.Namespace, Name: metadata.Name, Selector: config.Selector,
	}}
	return l, l.watchers.stopWith(ctx, r)
}

func errScoped(r *kernel.Resource) error {
	return fault.New(fault.ManifestInvalid, "%s outlives a call, so it cannot be declared in `with`", r.Declaration().KindName)
}

func holdsNull(v any) bool {
	for leaf := range value.Leaves(v) {
		if leaf == nil {
			return true
		}
	}
	return false
}

// isNeeded is false if the boot can go on without an answer.
func (l *lookup) isNeeded() bool { return !l.r.Host().Durable.Resumed || len(l.reads) > 0 }

// Prepare looks the first time, beside the resource's neighbours.
func (l *lookup) Prepare(ctx context.Context) error {
	if l.watchers.hasStarted() {
		return nil
	}
	durable := l.r.Host().Durable
	if l.isNeeded() {
		found, err := durable.Lookups.Find(ctx, l.query)
		if err != nil {
			return err
		}
		l.hideSecrets(found)
		l.found, l.examined = &found, !durable.Resumed
	}
	l.watchers.start(l.r, 1, func(ctx context.Context, _ int) { durable.Lookups.Follow(ctx, l.query, l.notice) })
	return nil
}

func (l *lookup) hideSecrets(found kernel.Found) {
	for _, object := range found.Objects {
		hideSecretData(l.r, object)
	}
}

// Init goes by the last answer.
func (l *lookup) Init(context.Context) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case !l.isNeeded():
		l.shown = value.NewMap(0)
	case l.failure != nil && (l.isMissing() || !l.r.Host().Durable.Resumed):
		return l.failure
	case l.isMissing():
		return kernel.Wait("%s does not exist; create it, or set `optional: true`", l.found.Description)
	default:
		l.shown = l.snapshot()
	}
	l.reportHealth()
	return nil
}

// isMissing reports whether the one object that is required is known to be absent. A list may be empty.
func (l *lookup) isMissing() bool {
	return l.found != nil && len(l.found.Objects) == 0 && l.query.Selector == nil && !l.optional
}

// notice acts on what the watch reports. Neither a failure nor the loss of a required object changes what
// readers have built on: both are matters of health.
func (l *lookup) notice(found kernel.Found, err error) {
	l.hideSecrets(found)
	l.mu.Lock()
	defer l.mu.Unlock()
	wasWaiting := l.isMissing() && l.failure == nil
	l.failure, l.examined = err, true
	if err == nil {
		l.found = &found
	}
	if l.shown == nil {
		if !wasWaiting || !l.isMissing() || err != nil {
			l.r.Wake()
		}
		return
	}
	if err == nil && !l.isMissing() && l.reads.Differ(l.shown, l.snapshot()) {
		l.r.Host().Durable.Reboot()
	}
	l.reportHealth()
}

func (l *lookup) reportHealth() {
	switch {
	case !l.examined:
		l.r.SetHealth(kernel.Unexamined, "")
	case l.failure != nil:
		l.r.SetHealth(kernel.Impaired, l.failure.Error()+". What was last read stands")
	case l.isMissing():
		l.r.SetHealth(kernel.Unready, l.found.Description+" does not exist any more. What was last read stands")
	default:
		l.r.SetHealth("", "")
	}
}

func (l *lookup) snapshot() *value.Map {
	objects := value.List(l.found.Objects)
	switch {
	case l.query.Selector != nil:
		return value.MapOf("objects", objects)
	case len(objects) == 0:
		return value.MapOf("object", nil)
	}
	return value.MapOf("object", objects[0])
}

func (l *lookup) Snapshot() (*value.Map, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.shown, nil
}

// Provide returns the object, or the list of them, as last seen.
func (l *lookup) Provide(context.Context) (any, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.found == nil {
		return nil, cmp.Or(l.failure, errUnread)
	}
	return l.snapshot().Values()[0], nil
}
