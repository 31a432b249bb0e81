package analysis

import (
	"errors"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/schema"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// typeIndex records the types that Telo's checker cannot see into. A mistake against one of those is not
// held to be an error.
type typeIndex struct {
	// hidden holds the named types of scopes and the insides of libraries, those that a `base`
	// computes, and those that are only a reference to another.
	hidden map[*program.Type]bool
	// named holds the documents of named types, which a type that is only a reference shares.
	named map[*value.Map]bool
}

func (c *checker) indexTypes() typeIndex {
	index := typeIndex{hidden: map[*program.Type]bool{}, named: map[*value.Map]bool{}}
	for _, s := range c.checked {
		if s.Declares != nil {
			written := s.Node.Get("schema")
			index.hidden[s.Declares] = s.standing&(documents|exported) == 0 || written == nil || written.Get("$ref") != nil
			index.named[asMap(s.Declares.Document)] = true
		}
	}
	return index
}

// declaredType returns the type of an expression that reads data of a declared type.
func (c *checker) declaredType(t *program.Type) expr.Type {
	if t == nil || t.Computed || asMap(t.Document) == nil {
		return expr.Type{}
	}
	return expr.Type{Schema: t.Document, Loose: c.types.hidden[t] || (t.Name == "" && c.types.named[asMap(t.Document)])}
}

// contract is a type that values are checked against. The zero contract takes anything.
type contract struct {
	expr.Type
	validator *schema.Validator
}

// contractFor prepares a type on its own.
func (c *checker) contractFor(declared *program.Type) contract {
	return c.contracts.get(declared, func() contract {
		t := c.declaredType(declared)
		if t.Schema == nil || declared.Schema == nil {
			return contract{}
		}
		// The compiler reports a schema that does not compile.
		validator, _ := c.validators.Persisted(declared.Schema)
		return contract{Type: t, validator: validator}
	})
}

// contractOf prepares the input or the output type of a resource, as its callers see it.
func (c *checker) contractOf(resource *program.Resource, declared *program.Type) contract {
	s := c.subjects[resource]
	if s == nil || declared == nil {
		return contract{}
	}
	prepared := c.contractFor(declared)
	if prepared.validator != nil {
		prepared.validator = prepared.validator.At(resource.Version)
	}
	if isOwn := declared != s.Kind.Input && declared != s.Kind.Output; isOwn && s.standing&(documents|exported|inStep) == 0 {
		prepared.Loose = true
	}
	return prepared
}

// derived prepares a schema that no manifest holds as it is.
func (c *checker) derived(document any) *schema.Validator {
	prepared, err := schema.New(document, c.program.Resolve)
	if err != nil {
		return nil
	}
	validator, _ := c.validators.InMemory(prepared)
	return validator
}

// mismatch is one way in which a value breaks a contract.
type mismatch struct {
	schema.Violation
	// place is where it shows: the wrong value, the unknown field, or the object that lacks one.
	place *place
}

// mismatches checks the value at a place, and leaves out what the compiler has reported there.
func (c *checker) mismatches(p *place, against contract) []mismatch {
	if against.validator == nil {
		return nil
	}
	_, err := against.validator.Apply(p.value)
	violations, _ := errors.AsType[schema.Violations](err)
	var found []mismatch
	for _, violation := range violations {
		at := p.at(violation.Path...)
		if at.object().Has(violation.Property) {
			at = at.at(violation.Property)
		}
		if !c.brokenAt[at.position()] {
			found = append(found, mismatch{Violation: violation, place: at})
		}
	}
	return found
}

// checkValueType checks a field that must have the type that another field declares.
func (c *checker) checkValueType(p *place) {
	field := p.annotationText("x-telo-value-schema-from")
	if field == "" {
		return
	}
	declared, _ := p.owner.Config.At(field).(*program.Type)
	against := c.contractFor(declared)
	report := c.about(p.owner, documents|inStep)
	for _, m := range c.mismatches(p, against) {
		report.fixedBy(m.Fix).fail(program.ValueTypeCode(m.Violation, "SCHEMA_VIOLATION"), m.place.position(), "`%s` does not satisfy the type declared at `%s`: %s", p, field, m.Violation)
	}
}

// checkOwnContract checks how a resource declares its contract.
func (c *checker) checkOwnContract(s *subject) {
	if fields := s.Kind.Slots().Fields; s.Config.Map("inputs") != nil && fields["inputs"] == nil && fields["inputType"] != nil {
		c.about(s, documents).enforcedIf(!s.root.at("inputType").inherited).fail("CONTRACT_INPUTS_SCHEMA_FORM", s.Node.Locate("inputs"),
			"`inputs:` holds values and declares no contract; write the schema under `inputType:`")
	}
}
