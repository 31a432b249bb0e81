package analysis

import (
	"cmp"

	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const (
	projectionKeyword = "x-telo-schema-projection"
	schemaMapKeyword  = "x-telo-schema-map"
)

// projection says how the entries of a resource, such as the columns of a table, make a schema.
type projection struct {
	*value.Map
	// entries is the slot of the collection, and key that of the field that selects a schema.
	entries, key *program.Slot
}

func projectionNode(kind *program.Kind) *manifest.Node {
	return cmp.Or(kind.Node.Get(projectionKeyword), kind.Node.Get("schema").Get(projectionKeyword))
}

func projectionOf(kind *program.Kind) projection {
	p := projection{Map: projectionNode(kind).Object(), entries: kind.Slots()}
	for _, key := range segments(p.Text("entries")) {
		p.entries = p.entries.Field(key)
	}
	if p.entries != nil {
		p.key = cmp.Or(p.entries.Rest, p.entries.Items).Field(p.Text("key"))
	}
	return p
}

func (p projection) schemas() *value.Map {
	schemas, _ := p.key.Annotation(schemaMapKeyword)
	return asMap(schemas)
}

func (c *checker) checkProjection(kind *program.Kind) {
	const invalid = "SCHEMA_PROJECTION_INVALID"
	if projectionNode(kind) == nil {
		return
	}
	report, at, p := c.aboutOwnKind(kind), kind.Node.Locate(projectionKeyword), projectionOf(kind)
	if kind.Node.Get(projectionKeyword) == nil {
		at = kind.Node.Locate("schema", projectionKeyword)
		report.fail(invalid, at, "'%s' describes the whole kind: move it up, beside 'schema:'", projectionKeyword)
	}
	missing := without([]string{"entries", "key"}, func(field string) bool { return p.Text(field) != "" })
	switch {
	case p.Map == nil:
		report.fail(invalid, at, "'%s' must be an object with 'entries' and 'key'", projectionKeyword)
	case len(missing) > 0:
		report.fail(invalid, at, "'%s' is missing %s: 'entries' points to a collection, and 'key' is the field that selects an entry's schema", projectionKeyword, quoted(missing))
	case p.entries.Item() != nil && p.Text("name") == "":
		report.fail(invalid, at, "'%s' is an array, so '%s' needs 'name': the field that names each entry", p.Text("entries"), projectionKeyword)
	case p.schemas().Len() == 0:
		report.fail(invalid, at, "the field '%s' of '%s' carries no '%s', which gives the schema for each of its values", p.Text("key"), p.Text("entries"), schemaMapKeyword)
	default:
		allowed, _ := p.key.Annotation("enum")
		if unmapped := without(asTexts(allowed), p.schemas().Has); len(unmapped) > 0 {
			report.fail("SCHEMA_MAP_INCOMPLETE", at, "'%s' has no entry for %s", schemaMapKeyword, quoted(unmapped))
		}
	}
}
