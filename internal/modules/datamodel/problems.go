package datamodel

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
)

// Problems are the rules that a collection breaks. `check` and the controller find them with the same code.
type Problems []problem

type problem struct {
	rule, message string
	path          []string
}

// Add notes a broken rule, at a path in the collection's configuration.
func (ps *Problems) Add(rule string, path []string, format string, args ...any) {
	*ps = append(*ps, problem{rule: rule, path: path, message: "at '" + program.DottedPath(path) + "': " + fmt.Sprintf(format, args...)})
}

// Diagnostics returns the problems as a check reports them.
func (ps Problems) Diagnostics(declared *program.Resource) error {
	all := make([]error, len(ps))
	for i, p := range ps {
		all[i] = fault.Locate(fault.New("RESOURCE_RULE_VIOLATED", "%s (rule %s)", p.message, p.rule), "", declared.Node.Locate(p.path...))
	}
	return errors.Join(all...)
}

// Refusal returns the first problem as a controller reports it.
func (ps Problems) Refusal(declared *program.Resource) error {
	if len(ps) == 0 {
		return nil
	}
	return fault.Locate(fault.New("ERR_"+ps[0].rule, "%s", ps[0].message), "", declared.Node.Locate(ps[0].path...))
}

// IsReserved reports whether a name in a list's query string is no filter.
func IsReserved(parameter string) bool {
	return slices.Contains([]string{"limit", "cursor", "sort", "facet", "search"}, parameter) || strings.HasPrefix(parameter, "_telo")
}

// Problems compares the key, the query and the relations with the model.
func (c *Collection) Problems() Problems {
	var found Problems
	if key, _ := c.Model.Property(c.Key); !key.Required {
		found.Add("DATA_MODEL_KEY_UNDECLARED", []string{"model"}, "the key '%s' must be among the model's properties, and required", c.Key)
	}
	found = append(found, c.Query.Problems(c.Model)...)
	for _, name := range c.Relations() {
		c.checkRelation(&found, name)
	}
	return found
}

// Problems compares the query with a model.
func (q Query) Problems(model Shape) Problems {
	var found Problems
	for i, filter := range q.Filters {
		path := []string{"query", "filters", strconv.Itoa(i)}
		if property, known := found.lookUp(model, filter.Property, "FILTER", path); known && !fits(filter.Operator, property) {
			found.Add("DATA_MODEL_FILTER_OPERATOR_UNSUPPORTED", path, "the operator '%s' does not apply to '%s', as the model declares it", filter.Operator, filter.Property)
		}
		if IsReserved(filter.Property) {
			found.Add("DATA_MODEL_FILTER_RESERVED_NAME", path, "'%s' has another meaning in a list's query string, so it cannot be a filter", filter.Property)
		}
	}
	for i, name := range q.Search.Properties {
		path := []string{"query", "search", "properties", strconv.Itoa(i)}
		if property, known := found.lookUp(model, name, "SEARCH", path); known && !property.Takes(String) {
			found.Add("DATA_MODEL_SEARCH_UNSUPPORTED", path, "only text can be searched, and '%s' is none", name)
		}
	}
	found.checkChoices(model, q.Sort, "sort", "SORT")
	found.checkChoices(model, q.Facets, "facets", "FACET")
	return found
}

func (ps *Problems) checkChoices(model Shape, choices []Choice, field, use string) {
	for i, choice := range choices {
		path := []string{"query", field, strconv.Itoa(i)}
		if property, known := ps.lookUp(model, choice.Property, use, path); known && !property.Takes(String, Integer, Number, Boolean) {
			ps.Add("DATA_MODEL_"+use+"_UNSUPPORTED", path, "'%s' is a list or an object, which has no order", choice.Property)
		}
	}
}

// lookUp finds a property, and notes a problem if the model lacks it.
func (ps *Problems) lookUp(model Shape, name, use string, path []string) (Property, bool) {
	property, known := model.Property(name)
	if !known {
		ps.Add("DATA_MODEL_"+use+"_UNKNOWN_PROPERTY", path, "the model has no property '%s'%s", name, fault.Hint(name, model.Document.Map("properties").Keys()))
	}
	return property, known
}

func fits(operator string, property Property) bool {
	switch operator {
	case "absent":
		return !property.Required || property.Nullable
	case "contains":
		return property.Takes(String)
	case "eq", "in":
		return property.Takes(String, Integer, Number, Boolean)
	}
	return property.Takes(String, Integer, Number)
}

func (c *Collection) checkRelation(found *Problems, name string) {
	path := []string{"relations", name}
	property, known := found.lookUp(c.Model, name, "RELATION", path)
	target := c.Related(name)
	if !known || target == nil {
		return
	}
	held := property.Types
	if slices.Equal(held, []string{Array}) {
		held = property.Items
	}
	if key, _ := target.Model.Property(target.Key); !SameTypes(held, key.Types) {
		found.Add("DATA_MODEL_RELATION_VALUE_MISMATCH", path, "'%s' holds %s, and the key that it points at is %s", name, strings.Join(held, " or "), strings.Join(key.Types, " or "))
	}
	if !slices.Contains(target.Query.Filters, Filter{target.Key, "in"}) {
		found.Add("DATA_MODEL_RELATION_KEY_NOT_FILTERABLE", path, "the collection that it points into needs the filter { property: %s, operator: in }, to fetch related records at once", target.Key)
	}
}
