package resolve

import (
	"regexp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/runner"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

// maxEnvironment bounds the values, which references to each other could double again and again.
const maxEnvironment = 4 << 20

// Environment is resolved as a container's is.
type Environment struct {
	Values map[string][]byte
	// Sensitive has the variables that are made from a Secret.
	Sensitive map[string]bool
	size      int
}

// selector is a source of the environment: a whole object, or one key of it.
type selector struct {
	Reference
	key      string
	optional bool
}

func wholeSources(from corev1.EnvFromSource) (selectors []selector) {
	if ref := from.ConfigMapRef; ref != nil {
		selectors = append(selectors, selector{Reference: Reference{ConfigMapKind, ref.Name}, optional: ptr.Deref(ref.Optional, false)})
	}
	if ref := from.SecretRef; ref != nil {
		selectors = append(selectors, selector{Reference: Reference{SecretKind, ref.Name}, optional: ptr.Deref(ref.Optional, false)})
	}
	return selectors
}

func keySource(from *v1alpha1.EnvVarSource) selector {
	if ref := from.SecretKeyRef; ref != nil {
		return selector{Reference{SecretKind, ref.Name}, ref.Key, ptr.Deref(ref.Optional, false)}
	}
	ref := ptr.Deref(from.ConfigMapKeyRef, corev1.ConfigMapKeySelector{})
	return selector{Reference{ConfigMapKind, ref.Name}, ref.Key, ptr.Deref(ref.Optional, false)}
}

// NewEnvironment resolves that of a spec.
func NewEnvironment(spec *v1alpha1.TeloApplicationSpec, read Sources) (*Environment, *runner.Problem) {
	env := &Environment{Values: map[string][]byte{}, Sensitive: map[string]bool{}}
	for _, from := range spec.EnvFrom {
		for _, whole := range wholeSources(from) {
			found, exists := read[whole.Reference]
			if !exists && !whole.optional {
				return nil, retryable(v1alpha1.SourceUnavailableReason, "the %s, which spec.envFrom names, does not exist", whole.Reference)
			}
			for key, data := range found.data {
				env.set(from.Prefix+key, data, whole.Kind == SecretKind)
				if env.size > maxEnvironment {
					return nil, environmentTooLarge()
				}
			}
		}
	}
	for _, variable := range spec.Env {
		if trouble := env.define(variable, read); trouble != nil {
			return nil, trouble
		}
	}
	if env.size > maxEnvironment {
		return nil, environmentTooLarge()
	}
	return env, nil
}

func environmentTooLarge() *runner.Problem {
	return final(v1alpha1.InvalidSpecReason, "%s", fault.Describe(fault.Limit("the environment may take %d MiB", maxEnvironment>>20)))
}

func (e *Environment) define(variable v1alpha1.EnvVar, read Sources) *runner.Problem {
	if variable.ValueFrom == nil {
		e.expand(variable.Name, variable.Value)
		return nil
	}
	from := keySource(variable.ValueFrom)
	found, exists := read[from.Reference]
	switch data, has := found.data[from.key]; {
	case has:
		e.set(variable.Name, data, from.Kind == SecretKind)
	case from.optional:
	case exists:
		return retryable(v1alpha1.SourceUnavailableReason, "the %s has no key %q, which the variable %s needs", from.Reference, from.key, variable.Name)
	default:
		return retryable(v1alpha1.SourceUnavailableReason, "the %s, which the variable %s needs, does not exist", from.Reference, variable.Name)
	}
	return nil
}

var expansion = regexp.MustCompile(`\$\$|\$\([^)]*\)`)

// expand leaves a reference to an unknown variable as it is written.
func (e *Environment) expand(name, text string) {
	sensitive, size := false, e.size
	expanded := expansion.ReplaceAllFunc([]byte(text), func(match []byte) []byte {
		if string(match) == "$$" {
			return match[:1]
		}
		other := string(match[2 : len(match)-1])
		data, known := e.Values[other]
		if !known || size > maxEnvironment {
			return match
		}
		sensitive, size = sensitive || e.Sensitive[other], size+len(data)
		return data
	})
	e.set(name, expanded, sensitive)
}

func (e *Environment) set(name string, data []byte, sensitive bool) {
	e.Values[name], e.size = data, e.size+len(name)+len(data)
	delete(e.Sensitive, name)
	if sensitive {
		e.Sensitive[name] = true
	}
}
