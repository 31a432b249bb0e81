package forecast

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/internal/ledger"
	"github.com/telo-operator/telo-operator/internal/objects"
	"github.com/telo-operator/telo-operator/internal/runner"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// recallLedger makes a head of the inventory. An object whose name was generated tells itself which
// expression did so.
func (u *update) recallLedger(ctx context.Context) error {
	u.head = &ledger.Head{}
	client := u.cluster.DryClient(u.key, u.head)
	for _, entry := range u.inventory.Entries {
		record := effects.Record{ID: entry.ID, State: entry.State, Resource: entry.Resource, Description: entry.Description}
		if listed := entry.Object; listed != nil {
			record.Retain = listed.Retain
			record.Object = &effects.ObjectRecord{APIVersion: listed.APIVersion, Kind: listed.Kind, Namespace: listed.Namespace, Name: listed.Name, Holds: listed.Holds}
		}
		if entry.Object != nil && entry.Object.NameIsGenerated {
			var err error
			if record.Object.NameOrigin, err = client.NameOriginOf(ctx, record.Object); err != nil {
				u.namesInDoubt = append(u.namesInDoubt, entry.Object.Kind)
			}
		}
		u.head.Effects = append(u.head.Effects, record)
	}
	return ctx.Err()
}

// resolver is the kernel.Objects of a rehearsal.
type resolver struct {
	*update
	client *objects.Client
	apply  func(context.Context, *object, effects.Record) (kernel.Observation, error)
	// expect is that of the rehearsal.
	expect func(func(objects.Place) bool) bool
}

// object is the kernel.Object of a rehearsal.
type object struct {
	*objects.Object
	apply    func(context.Context, *object, effects.Record) (kernel.Observation, error)
	declared map[string]any
	kept     []effects.KeptField
}

func (r resolver) Resolve(_ context.Context, declared *value.Map, options kernel.ObjectOptions) (kernel.Object, error) {
	metadata := declared.Map("metadata")
	isDrawn := kernel.IsDrawn(metadata.At("name"))
	identity := []any{declared.At("apiVersion"), declared.At("kind"), declared.At("metadata"), metadata.At("namespace")}
	if slices.ContainsFunc(identity, kernel.IsUnknown) || kernel.IsUnknown(metadata.At("name")) && !isDrawn {
		return nil, errUnknown("which object it names depends on a value that is not known yet")
	}
	data, err := value.AppendJSON(nil, declared)
	if err != nil {
		return nil, err
	}
	o := &object{apply: r.apply, kept: options.Kept}
	if err := utiljson.Unmarshal(data, &o.declared); err != nil {
		return nil, err
	}
	o.Object, err = r.client.Resolve(runner.Object{Declared: data, Adopt: options.Adopt, Replace: options.Replace, Kept: options.Kept})
	switch {
	case objects.IsUnknownKind(err) && r.expect(isDefinition):
		return nil, errUnknown("%v, and a CRD that would be applied may bring it", err)
	case err != nil:
		return nil, err
	case kernel.IsUnknown(o.Place().Name) && slices.Contains(r.namesInDoubt, declared.Text("kind")):
		return nil, errUnknown("its name is generated, and whether an earlier %s has had it cannot be read", declared.Text("kind"))
	}
	return o, nil
}

func (o *object) Apply(ctx context.Context, declared effects.Record) (kernel.Observation, error) {
	return o.apply(ctx, o, declared)
}

// Read is for a boot that resumes, which a rehearsal is not.
func (*object) Read(context.Context) (kernel.Observation, error) {
	return kernel.Observation{}, errors.ErrUnsupported
}

func (*object) Follow(ctx context.Context, _ effects.Record, _ func(kernel.Observation, error)) {
	<-ctx.Done()
}

// outline is what readers see of an object of which nothing is known but its name.
func (o *object) outline(rest string) kernel.Observation {
	place := o.Place()
	metadata := map[string]any{"name": place.Name, kernel.UnknownFields: rest}
	if place.Namespace != "" {
		metadata["namespace"] = place.Namespace
	}
	return asReady(map[string]any{"apiVersion": o.declared["apiVersion"], "kind": o.declared["kind"], "metadata": metadata, kernel.UnknownFields: rest})
}

// asReady lets the readers of an object go on, as they would once it is ready.
func asReady(fields map[string]any) kernel.Observation {
	object, _ := value.FromNative(fields).(*value.Map)
	return kernel.Observation{Object: object, Established: true}
}

func forReaders(live *unstructured.Unstructured) map[string]any {
	live = live.DeepCopy()
	live.SetManagedFields(nil)
	return live.Object
}

func isDefinition(place objects.Place) bool { return place.Kind.Kind == "CustomResourceDefinition" }
