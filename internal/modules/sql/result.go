package sql

import (
	"context"
	"iter"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// About what a row and a cell take in memory, besides their text.
const rowBytes, cellBytes = 64, 24

var resultShape = value.MapOf("rows", nil, "rowCount", nil)

// Result is what a statement gave.
type Result struct {
	// Rows holds a *value.Map for each row.
	Rows []any
	// Count is the number of rows that it changed, or else that it returned.
	Count int64

	bytes, cells int
}

// All iterates over the rows.
func (r Result) All() iter.Seq[*value.Map] {
	return func(yield func(*value.Map) bool) {
		for _, row := range r.Rows {
			if object, _ := row.(*value.Map); !yield(object) {
				return
			}
		}
	}
}

// Value returns the result as manifests see it.
func (r Result) Value() *value.Map {
	if r.Rows == nil {
		r.Rows = []any{}
	}
	return resultShape.Fill(r.Rows, value.Whole(r.Count))
}

// Add appends a row whose cells hold so many bytes of text, within the limits of a value and of the
// call. It copies cells, so the caller may use them for the next row.
func (r *Result) Add(ctx context.Context, columns *Columns, cells []any, bytes int) error {
	r.bytes, r.cells = r.bytes+bytes, r.cells+len(cells)+1
	switch {
	case r.bytes > value.MaxBytes:
		return fault.Limit("the rows of one statement may hold %d MiB", value.MaxBytes>>20)
	case r.cells > value.MaxElements:
		return fault.Limit("the rows of one statement may hold %d values", value.MaxElements)
	}
	r.Rows, r.Count = append(r.Rows, columns.row(cells)), r.Count+1
	return expr.Spend(ctx, int64(len(cells)), int64(rowBytes+cellBytes*len(cells)+bytes))
}

// Columns are the names of a statement's columns, which its rows share.
type Columns struct {
	shape *value.Map
	names []string
}

// NewColumns takes the names in order. Of those that repeat, a row keeps the last one's value.
func NewColumns(names []string) *Columns {
	shape := value.NewMap(len(names))
	for _, name := range names {
		shape.Set(name, nil)
	}
	return &Columns{shape: shape, names: names}
}

// Len returns the number of cells in a row.
func (c *Columns) Len() int { return len(c.names) }

func (c *Columns) row(cells []any) *value.Map {
	if c.shape.Len() == len(cells) {
		return c.shape.Fill(cells...)
	}
	row := c.shape.Clone()
	for i, name := range c.names {
		row.Set(name, cells[i])
	}
	return row
}
