package kvstorememory

import (
	"time"

	"github.com/telo-operator/telo-operator/internal/modules/kvstore"
)

type cell struct {
	kvstore.Record
	key     string
	expires time.Time
	// index is the cell's place among the expiries.
	index int
}

// expiries is a heap with the cell that expires first on top.
type expiries []*cell

func (e *expiries) Len() int { return len(*e) }

func (e *expiries) Less(i, j int) bool { return (*e)[i].expires.Before((*e)[j].expires) }

func (e *expiries) Swap(i, j int) {
	cells := *e
	cells[i], cells[j] = cells[j], cells[i]
	cells[i].index, cells[j].index = i, j
}

func (e *expiries) Push(item any) {
	added, _ := item.(*cell)
	added.index = len(*e)
	*e = append(*e, added)
}

func (e *expiries) Pop() any {
	cells, last := *e, len(*e)-1
	removed := cells[last]
	cells[last], *e = nil, cells[:last]
	return removed
}
