package httpserver

import (
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/program"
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
	converted := c.convert(document, document)
	if name, refers := strings.CutPrefix(converted.Text("$ref"), componentPrefix); refers {
		return c.named.Map(name).Merge(converted.Without("$ref"))
	}
	return converted
}

// convert rewrites a schema whose local references point into root.
func (c *components) convert(node *value.Map, root any) *value.Map {
	converted := value.NewMap(node.Len())
	for keyword, v := range node.All() {
		switch keyword {
		case "$id", "$schema", "$defs", "definitions":
		case "$ref":
			setIfGiven(converted, keyword, c.refer(program.Subschema{Node: node, Root: root}))
		case "const":
			converted.Set("enum", []any{v})
		case "examples":
			if examples := node.List(keyword); len(examples) > 0 {
				converted.Set("example", examples[0])
			}
		case "properties", "patternProperties", "dependentSchemas":
			members := node.Map(keyword)
			converted.Set(keyword, members.Refill(c.convertEach(members.Values(), root)))
		case "items", "prefixItems", "additionalItems", "contains", "additionalProperties", "propertyNames",
			"unevaluatedItems", "unevaluatedProperties", "allOf", "anyOf", "oneOf", "not", "if", "then", "else":
			converted.Set(keyword, c.convertEach([]any{v}, root)[0])
		default:
			if !strings.HasPrefix(keyword, "x-telo-") {
				converted.Set(keyword, v)
			}
		}
	}
	return converted
}

func (c *components) convertEach(members []any, root any) []any {
	converted := make([]any, len(members))
	for i, member := range members {
		switch member := member.(type) {
		case *value.Map:
			converted[i] = c.convert(member, root)
		case []any:
			converted[i] = c.convertEach(member, root)
		default:
			converted[i] = member
		}
	}
	return converted
}

var notInComponentName = regexp.MustCompile(`[^\w.-]+`)

// refer returns a reference to the component that a schema's `$ref` names, or nil if it names none.
func (c *components) refer(from program.Subschema) any {
	target, found := from.Follow(c.resolve)
	if !found {
		return nil
	}
	if c.names[target.Node] == "" {
		base := notInComponentName.ReplaceAllString(path.Base(from.Node.Text("$ref")), "_")
		name := base
		for n := 2; c.named.Has(name); n++ {
			name = base + strconv.Itoa(n)
		}
		// The name is taken first, because the schema may refer to itself.
		c.names[target.Node] = name
		c.named.Set(name, nil)
		c.named.Set(name, c.convert(target.Node, target.Root))
	}
	return componentPrefix + c.names[target.Node]
}
