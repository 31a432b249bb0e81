package objects

import (
	"cmp"
	"context"
	"encoding/base64"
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
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// Ledger is a boot's ledger, which also tells whether the boot may repair drift.
type Ledger interface {
	effects.Ledger
	// Repairs returns a channel too, which is closed when the answer may have changed.
	Repairs() (bool, <-chan struct{})
}

// Client is the cluster as one boot sees it. It implements kernel.Objects.
type Client struct {
	cluster *Cluster
	app     types.NamespacedName
	account Account
	ledger  Ledger
}

// Client returns the client for one boot of an application.
func (c *Cluster) Client(app types.NamespacedName, account Account, ledger Ledger) *Client {
	return &Client{cluster: c, app: app, account: account, ledger: ledger}
}

// object implements kernel.Object.
type object struct {
	*Client
	api     dynamic.ResourceInterface
	desired *unstructured.Unstructured
	digest  string
	adopt   bool
}

// Resolve finds the place of a declared object.
func (c *Client) Resolve(_ context.Context, declared *value.Map, adopt bool) (kernel.Object, error) {
	desired := &unstructured.Unstructured{}
	data, err := value.AppendJSON(nil, foldStringData(declared))
	if err == nil {
		err = desired.UnmarshalJSON(data)
	}
	if err != nil {
		return nil, err
	}
	served, err := c.cluster.kinds.find(desired.GroupVersionKind())
	if err != nil {
		return nil, err
	}
	namespace := ""
	if served.namespaced {
		namespace = cmp.Or(desired.GetNamespace(), c.app.Namespace)
	}
	desired.SetNamespace(namespace)
	stripServerFields(desired)
	if annotations, _, _ := unstructured.NestedFieldNoCopy(desired.Object, "metadata", "annotations"); annotations == nil {
		desired.SetAnnotations(nil)
	}
	if err := unstructured.SetNestedField(desired.Object, c.app.String(), "metadata", "annotations", OwnerAnnotation); err != nil {
		return nil, err
	}
	if data, err = desired.MarshalJSON(); err != nil {
		return nil, err
	}
	api, err := c.cluster.impersonate(c.app.Namespace, c.account)
	if err != nil {
		return nil, err
	}
	return &object{Client: c, api: api.Resource(served.resource).Namespace(namespace), desired: desired, digest: digest(data), adopt: adopt}, nil
}

// foldStringData writes a Secret's stringData as data, which is where an edit to it would show.
func foldStringData(declared *value.Map) *value.Map {
	if declared.Text("apiVersion") != "v1" || declared.Text("kind") != "Secret" || declared.Map("stringData") == nil {
		return declared
	}
	data := declared.Map("data").Clone()
	for key, written := range declared.Map("stringData").All() {
		text, isText := written.(string)
		if !isText {
			return declared // The API server says what is wrong.
		}
		data.Set(key, base64.StdEncoding.EncodeToString([]byte(text)))
	}
	return declared.Without("stringData").With("data", data)
}

func stripServerFields(object *unstructured.Unstructured) {
	for _, field := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"} {
		unstructured.RemoveNestedField(object.Object, "metadata", field)
	}
}

// Key leaves out the version, since every version serves the same object.
func (o *object) Key() string {
	return fmt.Sprintf("%s/%s/%s", o.desired.GroupVersionKind().GroupKind(), o.desired.GetNamespace(), o.desired.GetName())
}

func (o *object) Description() string {
	return o.desired.GetKind() + " " + path.Join(o.desired.GetNamespace(), o.desired.GetName())
}

func (o *object) Read(ctx context.Context) (kernel.Observation, error) {
	live, err := o.get(ctx)
	return observe(live), err
}

// get returns nil for an object that does not exist. It comes before every write.
func (o *object) get(ctx context.Context) (*unstructured.Unstructured, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	if err := o.cluster.admit(ctx, o.app.Namespace, o.account); err != nil {
		return nil, err
	}
	live, err := o.api.Get(ctx, o.desired.GetName(), metav1.GetOptions{})
	if !apierrors.IsNotFound(err) {
		return live, err
	}
	if apierrors.IsUnexpectedServerError(err) {
		o.cluster.kinds.known.Delete(o.desired.GroupVersionKind())
	}
	return nil, nil //nolint:nilnil // Absence is an ordinary answer here.
}

func observe(live *unstructured.Unstructured) kernel.Observation {
	if live == nil {
		return kernel.Observation{}
	}
	seen := kernel.Observation{Leaving: live.GetDeletionTimestamp() != nil}
	if verdict, err := status.Compute(live); err != nil {
		seen.Progress = err.Error()
	} else if verdict.Status != status.CurrentStatus {
		seen.Progress = cmp.Or(verdict.Message, verdict.Status.String())
	}
	live.SetManagedFields(nil)
	seen.Object, _ = value.FromNative(live.Object).(*value.Map)
	return seen
}

func kindOf(record *effects.ObjectRecord) schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(record.APIVersion, record.Kind)
}
