package objects

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/internal/runner"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

// LookupFailed is the code for a query that has no answer.
const LookupFailed = "ERR_LOOKUP_FAILED"

// What one query may match, in objects and in the bytes that the API server sends for them.
const maxMatches, maxMatchedBytes = effects.MaxRecords, 4 << 20

// Lookup is one query of a boot's. Its methods are called one at a time.
type Lookup struct {
	*Client
	query effects.Query
	kind  schema.GroupVersionKind
	slot  slot
}

// Lookup returns the query as the boot's ServiceAccount makes it.
func (c *Client) Lookup(query effects.Query) *Lookup {
	l := &Lookup{Client: c, query: query, kind: schema.FromAPIVersionAndKind(query.APIVersion, query.Kind), slot: slot{of: c.slots}}
	if query.Selector != nil {
		l.slot.of = c.listSlots
	}
	return l
}

// Read hands what matches to answer. The boot's other lookups may have to wait until that has returned,
// which bounds the memory for answers that a runner is slow to take.
func (l *Lookup) Read(ctx context.Context, answer func(runner.Found)) error {
	defer l.slot.release()
	found, _, err := l.find(ctx)
	if err == nil {
		answer(found)
	}
	return err
}

// Follow reports what matches, and again each time that it has changed, until ctx is done. It reports an
// error that trying again would not mend, or has not.
func (l *Lookup) Follow(ctx context.Context, report func(runner.Found, error)) {
	var (
		failures failureCount
		reported string
	)
	follow(ctx, l.watch, nil, func(ctx context.Context, _ bool) look {
		defer l.slot.release()
		found, version, err := l.find(ctx)
		if failures.isWorthTelling(err) && ctx.Err() == nil {
			if next := digest(fmt.Append(encode(found), err)); next != reported {
				reported = next
				report(found, err)
			}
		}
		return look{version: version, settled: err == nil}
	})
}

// locate returns what there is to watch, or to read.
func (l *Lookup) locate() (watchKey, error) {
	key := watchKey{account: l.accountKey()}
	if (l.query.Name == "") == (l.query.Selector == nil) {
		return key, errors.New("it must have either a name or a selector")
	}
	served, err := l.cluster.kinds.find(l.kind)
	if err != nil {
		return key, err
	}
	key.resource = served.resource
	if served.namespaced {
		key.namespace = cmp.Or(l.query.Namespace, l.app.Namespace)
	}
	if l.query.Selector != nil {
		selector, err := ParseSelector(l.query.Selector)
		if err != nil {
			return key, err
		}
		key.selector = selector.String()
	}
	return key, nil
}

// ParseSelector refuses a key or a value that is not a label's, so none can add to the query.
func ParseSelector(written *effects.Selector) (labels.Selector, error) {
	declared := &metav1.LabelSelector{MatchLabels: written.MatchLabels}
	for _, r := range written.MatchExpressions {
		declared.MatchExpressions = append(declared.MatchExpressions,
			metav1.LabelSelectorRequirement{Key: r.Key, Operator: metav1.LabelSelectorOperator(r.Operator), Values: r.Values})
	}
	selector, err := metav1.LabelSelectorAsSelector(declared)
	if err != nil {
		return nil, fmt.Errorf("its selector is not valid: %w", err)
	}
	return selector, nil
}

func (l *Lookup) describe(at watchKey) string {
	if l.query.Selector == nil {
		return l.query.Kind + " " + path.Join(at.namespace, l.query.Name)
	}
	description := "every " + l.query.Kind
	if at.namespace != "" {
		description += " in " + at.namespace
	}
	if at.selector != "" {
		description += " with " + at.selector
	}
	return description
}

func (l *Lookup) watch(ctx context.Context) (*subscription, error) {
	key, err := l.locate()
	if err != nil {
		return nil, err
	}
	if err := l.accounts.admit(ctx, l.boot.Account); err != nil {
		return nil, err
	}
	return l.cluster.subscribe(ctx, key, l.query.Name)
}

// find takes the slot. It also returns the version up to which changes are in the answer, if it knows one.
func (l *Lookup) find(ctx context.Context) (found runner.Found, version string, err error) {
	at, err := l.locate()
	found.Description = l.describe(at)
	var matches []unstructured.Unstructured
	if err == nil {
		matches, version, err = l.fetch(ctx, at)
	}
	if apierrors.IsNotFound(err) {
		l.cluster.kinds.known.Delete(l.kind)
	}
	if err != nil {
		return runner.Found{}, "", fault.New(LookupFailed, "cannot look up %s: %w", found.Description, err)
	}
	slices.SortFunc(matches, func(a, b unstructured.Unstructured) int { return strings.Compare(a.GetName(), b.GetName()) })
	for _, match := range matches {
		l.noteOwn(&match)
		if l.query.IsSecret() {
			// kubectl keeps a copy of the data there, which nobody would take for secret.
			unstructured.RemoveNestedField(match.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
		}
		found.Objects = append(found.Objects, encode(withoutManagers(match.Object)))
	}
	return found, version, nil
}

func (l *Lookup) noteOwn(match *unstructured.Unstructured) {
	if match.GetAnnotations()[OwnerAnnotation] != l.app.String() || l.boot.Loops == nil {
		return
	}
	id := l.effectID(keyOf(l.kind, match.GetNamespace(), match.GetName()))
	if _, recorded := l.ledger.Lookup(id); recorded {
		l.boot.Loops.noteLookedUp(id)
	}
}

func (l *Lookup) fetch(ctx context.Context, at watchKey) (matches []unstructured.Unstructured, version string, _ error) {
	if err := l.slot.take(ctx); err != nil {
		return nil, "", err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	if err := l.accounts.admit(ctx, l.boot.Account); err != nil {
		return nil, "", err
	}
	as := *l.cluster.httpClient(l.app.Namespace, l.boot.Account)
	as.Transport = boundedAnswers{as.Transport}
	client, err := dynamic.NewForConfigAndClient(l.cluster.config, &as)
	if err != nil {
		return nil, "", err
	}
	api := client.Resource(at.resource).Namespace(at.namespace)
	if l.query.Selector == nil {
		return getMatch(ctx, api, l.query.Name)
	}
	list, err := api.List(ctx, metav1.ListOptions{LabelSelector: at.selector, Limit: maxMatches + 1})
	if _, isTooLarge := errors.AsType[*http.MaxBytesError](err); isTooLarge || err == nil && (len(list.Items) > maxMatches || list.GetContinue() != "") {
		return nil, "", fault.Limit("a selector may match %d objects, of %d MiB together; narrow it", maxMatches, maxMatchedBytes>>20)
	} else if err != nil {
		return nil, "", err
	}
	return list.Items, list.GetResourceVersion(), nil
}

// getMatch takes an object for absent only if the server says so of that very object. A 404 is also the
// answer for an API that is no longer served.
func getMatch(ctx context.Context, api dynamic.ResourceInterface, name string) (matches []unstructured.Unstructured, version string, _ error) {
	live, err := api.Get(ctx, name, metav1.GetOptions{})
	if err == nil {
		return []unstructured.Unstructured{*live}, live.GetResourceVersion(), nil
	}
	refused, answered := errors.AsType[*apierrors.StatusError](err)
	if answered && apierrors.IsNotFound(err) && !apierrors.IsUnexpectedServerError(err) && refused.Status().Details != nil && refused.Status().Details.Name != "" {
		return nil, "", nil
	}
	return nil, "", err
}

// boundedAnswers stops reading an answer that is larger than a query may match.
type boundedAnswers struct{ next http.RoundTripper }

func (b boundedAnswers) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := b.next.RoundTrip(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, maxMatchedBytes)
	}
	return response, err
}
