package objects

import (
	"context"
	"fmt"
	"path"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/internal/ledger"
	"github.com/telo-operator/telo-operator/internal/runner"
)

// Ledger is one boot's view of its application's ledger.
type Ledger interface {
	Lookup(id string) (effects.Record, bool)
	Head() *ledger.Head
	// Begin waits until nobody else acts on an effect, and keeps them off until end is called. It
	// fails unless the boot may write.
	Begin(ctx context.Context, id string) (end func(), err error)
	Put(ctx context.Context, record effects.Record) error
	// Flush returns once all that was put is written.
	Flush(ctx context.Context) error
	// Fence stands in for the write of a pending record, before a repair.
	Fence(ctx context.Context) error
	// Confirm comes right before the action, and fences again if that write was long ago.
	Confirm(ctx context.Context) error
	// Repairs reports whether the boot may repair drift, with a channel that is closed when that may
	// have changed.
	Repairs() (bool, <-chan struct{})
}

// Boot is whom a client acts for.
type Boot struct {
	ID, Revision string
	// Purpose is empty for an undo.
	Purpose runner.Purpose
	Account Account
	// Loops is the application's.
	Loops *Loops
	// Event tells people what was done to an object. The text follows its description.
	Event func(reason string, record effects.Record, what string)
}

// Client is the cluster as one boot sees it. It is safe for concurrent use.
type Client struct {
	cluster  *Cluster
	app      types.NamespacedName
	boot     Boot
	ledger   Ledger
	accounts accounts
	// slots are for single objects, and listSlots for what selectors match.
	slots, listSlots chan struct{}
}

// Client returns the client for one boot of an application.
func (c *Cluster) Client(app types.NamespacedName, ledger Ledger, boot Boot) *Client {
	return &Client{
		cluster: c, app: app, boot: boot, ledger: ledger,
		accounts: accounts{live: c.live, namespace: app.Namespace},
		slots:    make(chan struct{}, slotsPerBoot), listSlots: make(chan struct{}, 1),
	}
}

// Object is one declared object. Its methods are called one at a time.
type Object struct {
	*Client
	api             dynamic.ResourceInterface
	slot            slot
	resource        schema.GroupVersionResource
	kind            schema.GroupVersionKind
	namespace, name string
	// desired stays JSON, which takes a fraction of the memory for as long as it is followed.
	desired        []byte
	digest         string
	adopt, replace bool
	kept           []effects.KeptField
	// nameOrigin is set if the name is generated, and expires for a Job with a time to live.
	nameOrigin string
	expires    bool

	// These are what following it has shown. lastOfJob is such a Job as it ended or was deleted.
	remembered []keptValue
	fight      fight
	lastOfJob  atomic.Pointer[unstructured.Unstructured]
}

// ID returns that of its effect.
func (o *Object) ID() string { return o.effectID(o.Key()) }

func (c *Client) effectID(key string) string {
	return runner.EffectID(c.app.Namespace, c.app.Name, "object/"+key)
}

// Key leaves out the version, since every version serves the same object.
func (o *Object) Key() string { return keyOf(o.kind, o.namespace, o.name) }

func keyOf(kind schema.GroupVersionKind, namespace, name string) string {
	return fmt.Sprintf("%s/%s/%s", kind.GroupKind(), namespace, name)
}

// Description names it for people.
func (o *Object) Description() string {
	return o.kind.Kind + " " + path.Join(o.namespace, o.name)
}

// Read returns the object as it is.
func (o *Object) Read(ctx context.Context) (runner.Observation, error) {
	defer o.slot.release()
	live, err := o.get(ctx)
	if err != nil {
		return runner.Observation{}, err
	}
	return o.observe(ctx, live)
}

// get returns nil for an object that does not exist. It comes before every write, and takes the slot.
func (o *Object) get(ctx context.Context) (*unstructured.Unstructured, error) {
	if err := o.slot.take(ctx); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	if err := o.accounts.admit(ctx, o.boot.Account); err != nil {
		return nil, err
	}
	live, err := o.api.Get(ctx, o.name, metav1.GetOptions{})
	if !apierrors.IsNotFound(err) {
		return live, err
	}
	if apierrors.IsUnexpectedServerError(err) {
		o.cluster.kinds.known.Delete(o.kind)
	}
	if o.expires {
		o.recallJob(ctx)
	}
	return nil, nil //nolint:nilnil // Absence is an ordinary answer here.
}

func kindOf(record *effects.ObjectRecord) schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(record.APIVersion, record.Kind)
}
