package analysis

import (
	"strings"

	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/schema"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// checkDependentSchema checks a field whose schema comes from the resource that another field refers
// to, as in `x-telo-schema-from: driver/$defs/Options`. The compiler handles the form that names a kind.
func (c *checker) checkDependentSchema(p *place) {
	from := p.annotationText("x-telo-schema-from")
	anchor, pointer, complete := strings.Cut(strings.TrimPrefix(from, "/"), "/")
	if from == "" || p.value == nil || strings.Contains(anchor, ".") {
		return
	}
	report := c.about(p.owner, documents).enforcedIf(!p.behindRef)
	if !complete {
		report.fail("INVALID_SCHEMA_FROM", p.position(), "x-telo-schema-from \"%s\" at '%s' must be a field, a \"/\" and a JSON Pointer", from, p)
		return
	}
	holder := p.enclosing()
	if strings.HasPrefix(from, "/") {
		holder = p.owner.root
	}
	source := c.subjects[holder.at(anchor).target()]
	if source == nil || source.Given != nil {
		return
	}
	against, origin, found := c.schemaFrom(source, pointer)
	if !found {
		report.fail("SCHEMA_FROM_MISSING_PATH", p.position(), "x-telo-schema-from at '%s' → kind '%s' has no schema path '/%s'", p, source.KindName, pointer)
	}
	for _, m := range c.mismatches(p, against) {
		report.enforcedIf(!against.Loose).fixedBy(m.Fix).fail("DEPENDENT_SCHEMA_MISMATCH", m.place.position(), "'%s' does not match %s: %s", p, origin, m.Violation)
	}
}

// schemaFrom finds a type in a resource's configuration, or else a part of its kind's schema.
func (c *checker) schemaFrom(source *subject, pointer string) (against contract, origin string, found bool) {
	written := source.root.at(segments(pointer)...).value
	if declared, isType := written.(*program.Type); isType {
		against = c.contractFor(declared)
		against.Loose = against.Loose || source.standing&documents == 0
	} else if t := c.typeIn(written); t.Schema != nil {
		against.validator, against.Loose = c.derived(t.Schema), source.standing&documents == 0
	}
	if written != nil {
		return against, "the schema '" + source.Name + "' declares at '/" + pointer + "'", true
	}
	reference := value.MapOf("$ref", "telo://"+source.Kind.ID+"#/"+pointer)
	_, found = schema.Root(reference).Follow(c.program.Resolve)
	if found {
		against.validator = c.anchors.get(reference.Text("$ref"), func() *schema.Validator { return c.derived(reference) })
	}
	return against, "schema from '" + source.KindName + "/" + pointer + "'", found
}
