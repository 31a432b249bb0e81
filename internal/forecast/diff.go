package forecast

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"github.com/pmezard/go-difflib/difflib"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/telo-operator/telo-operator/internal/objects"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const (
	mask        = "***"
	unknownText = "(known after apply)"
)

// change is an object before and after a step. Either may be nil.
type change struct {
	before, after *unstructured.Unstructured
	// isGiven is set for one that the user has written.
	isGiven bool
}

// content returns an object without what the API server and kubectl keep for themselves.
func content(object *unstructured.Unstructured) map[string]any {
	if object == nil {
		return nil
	}
	object = object.DeepCopy()
	delete(object.Object, "status")
	for _, field := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"} {
		unstructured.RemoveNestedField(object.Object, "metadata", field)
	}
	unstructured.RemoveNestedField(object.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	if annotations, _, _ := unstructured.NestedMap(object.Object, "metadata", "annotations"); len(annotations) == 0 {
		unstructured.RemoveNestedField(object.Object, "metadata", "annotations")
	}
	return object.Object
}

func differ(before, after *unstructured.Unstructured) bool {
	return !reflect.DeepEqual(content(before), content(after))
}

// secrets keeps all that a forecast has learnt to be secret out of what it shows.
type secrets struct {
	// own has those that were read outside a kernel.
	own     kernel.Redactor
	ofBoots []*kernel.Redactor
}

func (s *secrets) learnObject(object *unstructured.Unstructured) {
	if placeOf(object).Kind == secretKind {
		s.own.Add(value.FromNative([]any{object.Object["stringData"], withStringData(object)["stringData"]}))
	}
}

func (s *secrets) hide(text string) string {
	for _, redactor := range slices.Concat(s.ofBoots, []*kernel.Redactor{&s.own}) {
		text = redactor.Text(text)
	}
	return text
}

func (s *secrets) hideIn(err error) error { return errors.New(s.hide(err.Error())) }

// isIn quotes a value, since a redactor takes a short secret for a common word otherwise.
func (s *secrets) isIn(leaf any) bool {
	text, err := value.Text(value.FromNative(leaf))
	if _, isBool := leaf.(bool); isBool || leaf == nil || err != nil || kernel.IsUnknown(leaf) {
		return false
	}
	if _, isText := leaf.(string); isText {
		text = `"` + text + `"`
	}
	return s.hide(text) != text
}

// show makes a step fit to be printed.
func (s *secrets) show(step *Step) {
	if step.change != nil {
		step.Diff, step.change = s.diff(step.change), nil
	}
	for _, field := range []*string{&step.Subject, &step.Resource, &step.Reason} {
		*field = printable(s.hide(kernel.NameUnknowns(*field, unknownText)))
	}
}

// printable keeps a text from steering the terminal of whoever reads it.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

func (s *secrets) diff(c *change) string {
	before, after := s.lines(c, c.before, c.after, "before"), s.lines(c, c.after, c.before, "after")
	const context = 3
	diff, _ := difflib.GetUnifiedDiffString(difflib.UnifiedDiff{A: before, B: after, Context: context}) // It writes to memory.
	return diff
}

// lines returns the YAML of one side of a change. A value is masked if either side has a secret in its
// place, since the other may be that secret's earlier value.
func (s *secrets) lines(c *change, side, other *unstructured.Unstructured, when string) []string {
	if side == nil {
		return nil
	}
	fields, others := content(objects.WithoutDigests(side)), content(other)
	masked := func(leaf, counterpart any) any {
		switch {
		case kernel.IsUnknown(leaf):
			return unknownText
		case counterpart == nil || reflect.DeepEqual(leaf, counterpart):
			return mask
		}
		return mask + " (" + when + ")"
	}
	shown, _ := rebuild(fields, others, func(leaf, counterpart any) any {
		text, _ := leaf.(string)
		switch {
		case !kernel.IsUnknown(leaf) && !s.isIn(leaf) && !s.isIn(counterpart):
			return leaf
		case c.isGiven && strings.Contains(text, "\n"):
			// The rest of a manifest is what the user has come to see.
			return s.hide(text)
		}
		return masked(leaf, counterpart)
	}).(map[string]any)
	for _, field := range []string{"data", "stringData"} {
		if placeOf(side).Kind == secretKind && fields[field] != nil {
			shown[field] = rebuild(fields[field], others[field], masked)
		}
	}
	written, _ := yaml.Marshal(shown) // It was decoded from JSON.
	// A key may be a secret too.
	return slices.Collect(strings.Lines(s.hide(string(written))))
}
