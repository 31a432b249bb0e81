package program

import (
	"sync"

	"github.com/telo-operator/telo-operator/kernel/schema"
)

// kindTables are what is made of a kind's document.
type kindTables struct {
	schema func() *schema.Schema
	slots  func() *Slot
}

// Schema returns the kind's document as a schema, or nil if that is broken.
func (k *Kind) Schema() *schema.Schema {
	if k.tables == nil {
		return nil
	}
	return k.tables.schema()
}

// Slots returns the slot of a whole configuration. It is nil until the kind has been compiled.
func (k *Kind) Slots() *Slot {
	if k.tables == nil {
		return nil
	}
	return k.tables.slots()
}

func (m *moduleCompiler) tablesOf(kind *Kind) *kindTables {
	isBuiltin := m.module.Builtin != nil
	switch parent := kind.Parent; {
	case isBuiltin && parent != nil && parent.ID == Sequence && kind.Node.Get("schema") == nil:
		// The table for a list of steps is large, and most applications would build it twice as they start.
		return parent.tables
	case isBuiltin && m.Validators == nil:
		return tablesOnDemand(kind, m.resolve)
	}
	prepared := m.newSchema(kind.Document, kind.Name, kind.Node.Locate("schema"))
	slots := m.buildSlots(kind)
	return &kindTables{schema: func() *schema.Schema { return prepared }, slots: func() *Slot { return slots }}
}

// tablesOnDemand is for a built-in module that is imported, since an application uses few of its kinds. No
// problem can be reported that late. [Compiler.CompileBuiltin] makes every table at once, and finds them.
func tablesOnDemand(kind *Kind, resolve schema.Resolver) *kindTables {
	return &kindTables{
		schema: sync.OnceValue(func() *schema.Schema {
			prepared, _ := schema.New(kind.Document, resolve)
			return prepared
		}),
		slots: sync.OnceValue(func() *Slot { return newSlotBuilder(resolve).root(kind) }),
	}
}
