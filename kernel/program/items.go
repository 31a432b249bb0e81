package program

import "slices"

// ItemVariable holds the item for which a field is evaluated.
const ItemVariable = "item"

// ItemsField is empty unless the kind makes something for each item of a list or a map. It then names
// the field that holds those. The kind's other startup fields are evaluated once for each item.
func (k *Kind) ItemsField() string {
	for ; k != nil && (k.Body == nil || k.Body.forwards()); k = k.Parent {
		if field := k.Document.Text("x-telo-each"); field != "" {
			return field
		}
	}
	return ""
}

// forwards reports whether an instance's configuration is that of its parent kind too.
func (b *Body) forwards() bool {
	return b.Inherits && len(b.Block.Resources) > 0 && b.Block.Resources[0].Forwards
}

// ReadsItem reports whether a part of a configuration is an expression that reads the item.
func ReadsItem(written any) bool {
	e, computed := written.(*Expr)
	return computed && slices.ContainsFunc(e.Reads(), func(chain []string) bool { return chain[0] == ItemVariable })
}
