package objects

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/retry"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/internal/owned"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/runner"
)

// Conflict is the code for an object that exists and is not the application's.
const Conflict = "ERR_OBJECT_CONFLICT"

// absentVersion is the version of no object. An apply with it creates one, and conflicts if somebody
// has done so first.
const absentVersion = "1"

// Apply writes nothing if the object is as the ledger recorded it.
func (o *Object) Apply(ctx context.Context, declared effects.Record) (runner.Observation, error) {
	end, err := o.ledger.Begin(ctx, declared.ID)
	if err != nil {
		return runner.Observation{}, err
	}
	defer end()
	defer o.slot.release()
	var live *unstructured.Unstructured
	err = retry.RetryOnConflict(retry.DefaultBackoff, func() (err error) {
		if live, err = o.get(ctx); err == nil && o.drifted(declared, live) {
			live, err = o.converge(ctx, declared, live)
		}
		return err
	})
	return observe(live), err
}

// drifted needs no request: whoever changes or removes a field takes it out of those that we own.
func (o *Object) drifted(declared effects.Record, live *unstructured.Unstructured) bool {
	record, _ := o.ledger.Lookup(declared.ID)
	return live == nil || !o.isRecorded(declared, record) ||
		record.Object.UID != string(live.GetUID()) || record.Object.Fields != ownedFields(live)
}

// isRecorded counts `retain` too, which must protect the object even if its revision never becomes ready.
func (o *Object) isRecorded(declared, record effects.Record) bool {
	return record.State == effects.Done && record.Object.Digest == o.digest && (record.Retain || !declared.Retain)
}

func (o *Object) converge(ctx context.Context, declared effects.Record, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	known, _ := o.ledger.Lookup(declared.ID)
	record, err := o.claim(ctx, declared, known, live)
	if err != nil || live != nil && live.GetDeletionTimestamp() != nil {
		return live, err
	}
	err = o.announce(ctx, live, func() error {
		if o.isRecorded(declared, known) {
			return o.ledger.Fence(ctx)
		}
		return o.ledger.Put(ctx, record)
	})
	desired := &unstructured.Unstructured{}
	if err := cmp.Or(err, desired.UnmarshalJSON(o.desired)); err != nil {
		return nil, err
	}
	// An apply that was cancelled could still land, after an undo had found nothing.
	applied, err := apply(context.WithoutCancel(ctx), o.api, desired, live)
	if err != nil {
		return nil, err
	}
	done := *record.Object
	done.UID, done.Digest, done.Fields = string(applied.GetUID()), o.digest, ownedFields(applied)
	record.State, record.Object = effects.Done, &done
	if o.isSmall(applied) {
		o.slot.release()
	}
	return applied, o.ledger.Put(ctx, record)
}

// claim returns the record to write before applying, if the object is the application's to write.
func (o *Object) claim(ctx context.Context, declared, known effects.Record, live *unstructured.Unstructured) (_ effects.Record, err error) {
	record, place := declared, *cmp.Or(known.Object, &effects.ObjectRecord{})
	place.APIVersion, place.Kind = o.kind.ToAPIVersionAndKind()
	place.Namespace, place.Name = o.namespace, o.name
	// Only a revision that becomes ready can take `retain` away.
	record.State, record.Retain, record.Object = effects.Pending, declared.Retain || known.Retain, &place
	switch {
	case live == nil:
		place.Previous = nil
		return record, nil
	case owns(o.app.String(), &place, live):
		if record.Inherited = known.Object == nil; place.Previous != nil {
			place.Previous, err = noteTouched(place.Previous, live)
		}
		return record, err
	}
	if err := o.checkAdoption(ctx, live); err != nil {
		return record, err
	}
	place.Previous, err = asFound(live)
	return record, err
}

func (o *Object) checkAdoption(ctx context.Context, live *unstructured.Unstructured) error {
	owner := live.GetAnnotations()[OwnerAnnotation]
	if name := live.GetLabels()[owned.Label]; name != "" {
		owner = live.GetNamespace() + "/" + name
	}
	switch taken, err := o.cluster.exists(ctx, owner); {
	case err != nil:
		return err
	case taken:
		return fault.New(Conflict, "%s belongs to the application %s", o.Description(), owner)
	case !o.adopt:
		return fault.New(Conflict, "%s exists and is not this application's; set `adopt: true` to take it over", o.Description())
	}
	return nil
}

// owns goes by the mark, or by the UID if somebody has removed the mark.
func owns(app string, record *effects.ObjectRecord, live *unstructured.Unstructured) bool {
	owner := live.GetAnnotations()[OwnerAnnotation]
	return owner == app || owner == "" && record.UID == string(live.GetUID())
}

// apply conflicts unless the object is still the one whose ownership was checked.
func apply(ctx context.Context, api dynamic.ResourceInterface, desired, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	desired.SetResourceVersion(absentVersion)
	if live != nil {
		desired.SetUID(live.GetUID())
		desired.SetResourceVersion(live.GetResourceVersion())
	}
	return api.Apply(ctx, desired.GetName(), desired, metav1.ApplyOptions{FieldManager: fieldManager, Force: true})
}

func ownedFields(live *unstructured.Unstructured) string {
	if entries := ownEntries(live); len(entries) > 0 {
		return digest(entries[0].FieldsV1.GetRawBytes())
	}
	return ""
}

// ownEntries returns the entry of managedFields that our applies keep, if there is one.
func ownEntries(object *unstructured.Unstructured) []metav1.ManagedFieldsEntry {
	return slices.DeleteFunc(object.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager != fieldManager || entry.Operation != metav1.ManagedFieldsOperationApply || entry.FieldsV1 == nil
	})
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:12])
}
