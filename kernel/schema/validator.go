package schema

import "github.com/telo-operator/telo-operator/kernel/value"

// Validator is a compiled schema. It is immutable and safe for concurrent use.
//
// Its methods fail with Violations, or with a fault.Limit if the schema asks for too much work.
type Validator struct {
	// nodes starts with the root.
	nodes []*node
}

// Check returns nil if x is valid, or might be once its value.Pending parts are known.
func (v *Validator) Check(x any) error {
	w := newWalker(x, options{})
	if _, result := w.visit(v.nodes[0], x); w.err != nil || result != no {
		return w.err
	}
	return v.explain(x, options{})
}

// Apply checks x and returns it with the defaults of absent properties appended. It never changes x.
func (v *Validator) Apply(x any) (any, error) { return v.apply(x, nil) }

func (v *Validator) apply(x any, charge value.Charge) (any, error) {
	w := newWalker(x, options{fill: true})
	w.meter.Charge = charge
	filled, result := w.visit(v.nodes[0], x)
	if w.err != nil {
		return nil, w.err
	}
	if result != no {
		return filled, nil
	}
	// Subschemas apply before the defaults beside them, and one may have required such a property.
	w = newWalker(x, options{fill: true, thorough: true})
	w.meter.Charge = charge
	if filled, _ = w.visit(v.nodes[0], x); w.edits > 0 && w.probe(v.nodes[0], filled) != no && w.err == nil {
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
	w := newWalker(x, o)
	w.visit(v.nodes[0], x)
	if len(w.violations) == 0 {
		return Violations{{Message: "must match its schema", Value: x}}
	}
	return w.violations
}
