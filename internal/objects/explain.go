package objects

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/internal/text"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

// dump matches a map, a list or a Go struct that the server quotes before it gives its reason.
var dump = regexp.MustCompile(`(?s)^Invalid value: [\w.&*]*[{\[].*[}\])]: `)

// goValue matches a value of the wrong type, as server-side apply prints it.
var goValue = regexp.MustCompile(`expected string, got &value\.valueUnstructured\{Value:[^}]*\}`)

func withoutGoValue(err error) error {
	refused, answered := errors.AsType[*apierrors.StatusError](err)
	if !answered || !goValue.MatchString(refused.ErrStatus.Message) {
		return err
	}
	plain := *refused
	plain.ErrStatus.Message = goValue.ReplaceAllLiteralString(plain.ErrStatus.Message, "it must be text: quote it, or convert it with string()")
	return &plain
}

// describeCauses returns the fields of an object that the server calls invalid, with its reasons, or "".
func describeCauses(err error) string {
	refused, answered := errors.AsType[*apierrors.StatusError](err)
	if !answered || !apierrors.IsInvalid(err) || refused.Status().Details == nil {
		return ""
	}
	var causes []string
	for _, cause := range refused.Status().Details.Causes {
		// An admission policy names no field.
		if cause.Field != "" {
			causes = append(causes, cause.Field+": "+dump.ReplaceAllString(cause.Message, ""))
		}
	}
	return text.Join(causes)
}

func isAllocated(err error) bool {
	return apierrors.IsInvalid(err) && strings.Contains(err.Error(), "already allocated")
}

// explain makes the refusal of an apply short enough for status to show its reason.
func (o *Object) explain(ctx context.Context, desired *unstructured.Unstructured, err error) error {
	causes := describeCauses(err)
	if causes == "" {
		return withoutGoValue(err)
	}
	if holder := o.holderOfAddress(ctx, desired, err); holder != nil {
		return fault.New(Conflict, "%s. This application's own %s holds it, and would be deleted only once this revision is ready. "+
			"Keep the old name, choose another value, or delete that Service by hand", causes, holder.Description)
	}
	status := apierrors.NewInvalid(o.kind.GroupKind(), o.name, nil)
	status.ErrStatus.Message = fmt.Sprintf("%s is invalid: %s", o.Description(), causes)
	return status
}

// holderOfAddress returns the application's other Service that has a port or an address which desired wants.
func (o *Object) holderOfAddress(ctx context.Context, desired *unstructured.Unstructured, refusal error) *effects.Record {
	if !isAllocated(refusal) {
		return nil
	}
	as, err := o.cluster.impersonate(o.app.Namespace, o.boot.Account)
	if err != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	wanted := addressesOf(desired)
	for _, record := range o.ledger.Head().Effects {
		other := record.Object
		if other == nil || kindOf(other) != o.kind || other.Name == o.name && other.Namespace == o.namespace {
			continue
		}
		live, err := as.Resource(o.resource).Namespace(other.Namespace).Get(ctx, other.Name, metav1.GetOptions{})
		if err == nil && slices.ContainsFunc(addressesOf(live), func(held string) bool { return slices.Contains(wanted, held) }) {
			return &record
		}
	}
	return nil
}

// addressesOf returns what a Service has to itself in the whole cluster.
func addressesOf(service *unstructured.Unstructured) (addresses []string) {
	spec := func(field string) any { return valueAt(service.Object, []string{"spec", field}) }
	values, _ := spec("clusterIPs").([]any)
	values = append(slices.Clip(values), spec("clusterIP"), spec("healthCheckNodePort"))
	ports, _ := spec("ports").([]any)
	for _, port := range ports {
		values = append(values, valueAt(port, []string{"nodePort"}))
	}
	for _, value := range values {
		if value != nil && value != "None" {
			addresses = append(addresses, fmt.Sprint(value))
		}
	}
	return addresses
}

// withWayOut completes the refusal of an undo that lacks a right. The server's own text names that.
func withWayOut(err error, account Account) error {
	if !apierrors.IsForbidden(err) || !strings.Contains(err.Error(), "cannot ") {
		return err
	}
	return fmt.Errorf("%w. Give the ServiceAccount %s that right, or name one that has it in spec.serviceAccountName", err, account.Name)
}
