package objects

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"path"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/runner"
)

// Ledger is one boot's view of its application's ledger.
type Ledger interface {
	Lookup(id string) (effects.Record, bool)
	// Begin waits until nobody else acts on an effect, and keeps them off until end is called. It
	// fails unless the boot may write.
	Begin(ctx context.Context, id string) (end func(), err error)
	Put(ctx context.Context, record effects.Record) error
	// Fence stands in for the write of a pending record, before a repair.
	Fence(ctx context.Context) error
	// Confirm comes right before the action, and fences again if that write was long ago.
	Confirm(ctx context.Context) error
	// Repairs reports whether the boot may repair drift, with a channel that is closed when that may
	// have changed.
	Repairs() (bool, <-chan struct{})
}

// Client is the cluster as one boot sees it. It is safe for concurrent use.
type Client struct {
	cluster  *Cluster
	app      types.NamespacedName
	account  Account
	ledger   Ledger
	accounts accounts
	slots    chan struct{}
}

// Client returns the client for one boot of an application.
func (c *Cluster) Client(app types.NamespacedName, account Account, ledger Ledger) *Client {
	return &Client{
		cluster: c, app: app, account: account, ledger: ledger,
		accounts: accounts{live: c.live, namespace: app.Namespace}, slots: make(chan struct{}, slotsPerBoot),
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
	desired []byte
	digest  string
	adopt   bool
}

// Resolve finds the place of a declared object.
func (c *Client) Resolve(declared []byte, adopt bool) (*Object, error) {
	desired := &unstructured.Unstructured{}
	if err := desired.UnmarshalJSON(declared); err != nil {
		return nil, err
	}
	o := &Object{Client: c, slot: slot{of: c.slots}, kind: desired.GroupVersionKind(), name: desired.GetName(), adopt: adopt}
	served, err := c.cluster.kinds.find(o.kind)
	if err != nil {
		return nil, err
	}
	if served.namespaced {
		o.namespace = cmp.Or(desired.GetNamespace(), c.app.Namespace)
	}
	desired.SetNamespace(o.namespace)
	stripServerFields(desired)
	foldStringData(desired)
	if annotations, _, _ := unstructured.NestedFieldNoCopy(desired.Object, "metadata", "annotations"); annotations == nil {
		desired.SetAnnotations(nil)
	}
	if err := unstructured.SetNestedField(desired.Object, c.app.String(), "metadata", "annotations", OwnerAnnotation); err != nil {
		return nil, err
	}
	if o.desired, err = desired.MarshalJSON(); err != nil {
		return nil, err
	}
	api, err := c.cluster.impersonate(c.app.Namespace, c.account)
	if err != nil {
		return nil, err
	}
	o.resource = served.resource
	o.api, o.digest = api.Resource(served.resource).Namespace(o.namespace), digest(o.desired)
	return o, nil
}

// foldStringData writes a Secret's stringData as data, which is where an edit to it would show.
func foldStringData(object *unstructured.Unstructured) {
	// If a value is not text, the API server says what is wrong.
	written, found, _ := unstructured.NestedStringMap(object.Object, "stringData")
	if object.GetAPIVersion() != "v1" || object.GetKind() != "Secret" || !found {
		return
	}
	data, isMap := object.Object["data"].(map[string]any)
	if !isMap {
		data = map[string]any{}
	}
	for key, text := range written {
		data[key] = base64.StdEncoding.EncodeToString([]byte(text))
	}
	object.Object["data"] = data
	delete(object.Object, "stringData")
}

func stripServerFields(object *unstructured.Unstructured) {
	for _, field := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"} {
		unstructured.RemoveNestedField(object.Object, "metadata", field)
	}
}

// Key leaves out the version, since every version serves the same object.
func (o *Object) Key() string {
	return fmt.Sprintf("%s/%s/%s", o.kind.GroupKind(), o.namespace, o.name)
}

// Description names it for people.
func (o *Object) Description() string {
	return o.kind.Kind + " " + path.Join(o.namespace, o.name)
}

// Read returns the object as it is.
func (o *Object) Read(ctx context.Context) (runner.Observation, error) {
	defer o.slot.release()
	live, err := o.get(ctx)
	return observe(live), err
}

// get returns nil for an object that does not exist. It comes before every write, and takes the slot.
func (o *Object) get(ctx context.Context) (*unstructured.Unstructured, error) {
	if err := o.slot.take(ctx); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	if err := o.accounts.admit(ctx, o.account); err != nil {
		return nil, err
	}
	live, err := o.api.Get(ctx, o.name, metav1.GetOptions{})
	if !apierrors.IsNotFound(err) {
		return live, err
	}
	if apierrors.IsUnexpectedServerError(err) {
		o.cluster.kinds.known.Delete(o.kind)
	}
	return nil, nil //nolint:nilnil // Absence is an ordinary answer here.
}

func observe(live *unstructured.Unstructured) runner.Observation {
	if live == nil {
		return runner.Observation{}
	}
	seen := runner.Observation{Leaving: live.GetDeletionTimestamp() != nil}
	if verdict, err := status.Compute(live); err != nil {
		seen.Progress = err.Error()
	} else if verdict.Status != status.CurrentStatus {
		seen.Progress = cmp.Or(verdict.Message, verdict.Status.String())
	}
	live.SetManagedFields(nil)
	seen.Object, _ = json.Marshal(live.Object) // It was decoded from JSON.
	return seen
}

func kindOf(record *effects.ObjectRecord) schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(record.APIVersion, record.Kind)
}
