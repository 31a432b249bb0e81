package datamodel

import (
	"cmp"
	"errors"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/schema"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// Collection is the instance of a DataModel.Collection, and a part of those of the kinds that extend it.
type Collection struct {
	kernel.NoInit
	Model Shape
	Key   string
	Query Query

	written *value.Map
	resolve schema.Resolver
}

// Described is the instance of any kind that extends DataModel.Collection.
type Described interface{ Description() *Collection }

// Description returns the collection itself.
func (c *Collection) Description() *Collection { return c }

// Query is what a request for a list may use.
type Query struct {
	Filters      []Filter
	Sort, Facets []Choice
	Search       struct{ Properties []string }
}

// Filter is a property with one way to compare it.
type Filter struct{ Property, Operator string }

// Choice is a property that a list may be sorted or counted by.
type Choice struct{ Property string }

// Read reads the fields of a collection. resolve finds the types that its shapes refer to.
func Read(config *value.Map, resolve schema.Resolver) (*Collection, error) {
	model, isType := config.At("model").(*program.Type)
	if !isType {
		return nil, errors.New("`model` must be a type")
	}
	c := &Collection{Model: NewShape(model, resolve), Key: cmp.Or(config.Text("key"), "id"), written: config, resolve: resolve}
	return c, value.Decode(config.At("query"), &c.Query)
}

// ReadWritten reads a collection before anything runs. It returns nil for one that only running will tell.
func ReadWritten(declared *program.Resource) *Collection {
	if declared == nil || !program.IsWrittenOut(declared.Config) {
		return nil
	}
	for leaf := range value.Leaves(declared.Config) {
		if written, isType := leaf.(*program.Type); isType && written.Schema == nil {
			return nil
		}
	}
	// A property that refers to another type counts as untyped here. The controller looks again.
	collection, err := Read(declared.Config, func(string) (any, bool) { return nil, false })
	if err != nil {
		return nil
	}
	return collection
}

// Field returns a part of the collection's configuration.
func (c *Collection) Field(path ...string) any { return schema.AtPointer(c.written, path...) }

// Shape returns one of the collection's `schemas`. It has no properties if it is not written.
func (c *Collection) Shape(name string) Shape {
	written, _ := c.Field("schemas", name).(*program.Type)
	return NewShape(written, c.resolve)
}

// Relations returns the properties that point at other records.
func (c *Collection) Relations() []string { return c.written.Map("relations").Keys() }

// Related returns the collection that a property points into, or nil if only running will tell it.
func (c *Collection) Related(property string) *Collection {
	return ReadWritten(Declaration(c.Field("relations", property, "collection")))
}

// Declaration returns the resource that a reference names, as a check or a controller sees the reference.
// It needs no instance, so collections may point at each other.
func Declaration(reference any) *program.Resource {
	switch reference := reference.(type) {
	case *program.Ref:
		return reference.Target
	case *kernel.Ref:
		return reference.Declaration()
	}
	return nil
}
