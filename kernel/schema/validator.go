package schema

import "github.com/telo-operator/telo-operator/kernel/value"

// Validator is a compiled schema. It is immutable and safe for concurrent use.
//
// Its methods fail with Violations, or with a fault.Limit if the schema asks for too much work.
type Validator struct {
	// nodes starts with the root.
	nodes []*node
	features
	// version is the packed version of the schema's module.
	version uint64
	// versioned is set if a value type depends on that version.
	versioned bool
}

func newValidator(nodes []*node) *Validator {
	v := &Validator{nodes: nodes}
	for _, n := range nodes {
		if n.value != nil {
			v.note(n.value.name)
			v.versioned = v.versioned || n.value.since > 0
		}
	}
	return v
}

// At returns the validator as it applies to a pinned version of a built-in module, where a field may not
// have had its value type yet. See [SinceKeyword].
func (v *Validator) At(version string) *Validator {
	if !v.versioned || version == "" {
		return v
	}
	pinned := *v
	pinned.version = packVersion(version)
	return &pinned
}

// HasURLs reports whether a valid value may hold a URL that Apply has built.
func (v *Validator) HasURLs() bool { return v.urls }

func (v *Validator) walker(x any, o options) walker {
	w := newWalker(x, o)
	w.version = v.version
	return w
}

// Check returns nil if x is valid, or might be once its value.Pending parts are known.
func (v *Validator) Check(x any) error {
	w := v.walker(x, options{})
	if _, result := w.visit(v.nodes[0], x); w.err != nil || result != no {
		return w.err
	}
	return v.explain(x, options{})
}

// Apply checks x and returns it with the defaults of absent properties appended, and with its URLs
// built. It never changes x.
func (v *Validator) Apply(x any) (any, error) { return v.apply(x, nil) }

func (v *Validator) apply(x any, charge value.Charge) (any, error) {
	filled, err := v.fill(x, charge)
	if err != nil || !v.urls {
		return filled, err
	}
	return v.convert(filled, charge, (*converter).buildURL)
}

// fill checks x and fills in its defaults.
func (v *Validator) fill(x any, charge value.Charge) (any, error) {
	w := v.walker(x, options{fill: true})
	w.meter.Charge = charge
	filled, result := w.visit(v.nodes[0], x)
	if w.err != nil {
		return nil, w.err
	}
	if result != no {
		return filled, nil
	}
	// allOf and $ref are applied before the defaults beside them are filled, so one of them may have
	// required a property that has a default. Fill all defaults first, and judge the result again.
	w = v.walker(x, options{fill: true, thorough: true})
	w.meter.Charge = charge
	filled, _ = w.visit(v.nodes[0], x)
	if w.edits > 0 && w.probe(v.nodes[0], filled) != no && w.err == nil {
		return filled, nil
	}
	if w.err != nil {
		return nil, w.err
	}
	return nil, v.explain(x, options{fill: true})
}

// explain walks a value again, once it is known to be invalid, so that valid ones pay nothing for messages.
func (v *Validator) explain(x any, o options) error {
	o.thorough, o.explain = true, true
	w := v.walker(x, o)
	w.visit(v.nodes[0], x)
	if len(w.violations) == 0 {
		return Violations{{Message: "must match its schema", Value: x}}
	}
	return w.violations
}
