package httpserver

import (
	"path"
	"strconv"
	"strings"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
	"github.com/telo-operator/telo-operator/kernel/schema"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const componentPrefix = "#/components/schemas/"

// components converts JSON Schemas for an OpenAPI document, and collects by name those that they refer to.
type components struct {
	resolve schema.Resolver
	named   *value.Map
	names   map[*value.Map]string
}

func newComponents(resolve schema.Resolver) *components {
	return &components{resolve: resolve, named: value.NewMap(0), names: map[*value.Map]string{}}
}

// inline converts a schema, or the one that it refers to.
func (c *components) inline(document *value.Map) *value.Map {
	converted := c.convert(schema.Root(document))
	if name, refers := strings.CutPrefix(converted.Text("$ref"), componentPrefix); refers {
		return c.named.Map(name).Merge(converted.Without("$ref"))
	}
	return converted
}

func (c *components) convert(s schema.Subschema) *value.Map {
	// Definitions become components, and only if something refers to them.
	used := s
	used.Node = schema.AsText(s.Node).Without("$id", "$anchor", "$schema", "$defs", "definitions")
	converted := value.NewMap(used.Node.Len())
	for keyword, v := range used.Rewrite(c.convert).All() {
		switch {
		case keyword == "$ref":
			setIfGiven(converted, keyword, c.refer(s))
		case keyword == "const":
			converted.Set("enum", []any{v})
		case keyword == "examples":
			if examples := s.Node.List(keyword); len(examples) > 0 {
				converted.Set("example", examples[0])
			}
		case !strings.HasPrefix(keyword, "x-telo-"):
			converted.Set(keyword, v)
		}
	}
	return converted
}

var notInComponentName = lazy.Regexp(`[^\w.-]+`)

// refer returns a reference to the component that a schema's `$ref` names, or nil if it names none.
func (c *components) refer(from schema.Subschema) any {
	target, found := from.Follow(c.resolve)
	if !found {
		return nil
	}
	if c.names[target.Node] == "" {
		base := notInComponentName().ReplaceAllString(path.Base(from.Node.Text("$ref")), "_")
		name := base
		for n := 2; c.named.Has(name); n++ {
			name = base + strconv.Itoa(n)
		}
		// The name is taken first, because the schema may refer to itself.
		c.names[target.Node] = name
		c.named.Set(name, nil)
		c.named.Set(name, c.convert(target))
	}
	return componentPrefix + c.names[target.Node]
}
