package controllers

import (
	"reflect"

	"github.com/telo-operator/telo-operator/internal/inventory"
	"github.com/telo-operator/telo-operator/internal/ledger"
)

// stocktaker keeps status.inventory, which goes along with the writes of status that are made anyway.
type stocktaker struct {
	// encoded is the inventory of this head, with the salt of this revision.
	head     *ledger.Head
	revision string
	encoded  []byte
}

// inventory returns the published one while the ledger cannot be read.
func (s *stocktaker) inventory(published []byte, head *ledger.Head, from *resolver) []byte {
	desired := ""
	if from.revision != nil {
		desired = from.revision.ID
	}
	if s.head == nil {
		s.encoded = published
	}
	if head == nil || head == s.head && desired == s.revision {
		return s.encoded
	}
	last, err := inventory.Decode(s.encoded)
	if err != nil {
		last = &inventory.Inventory{}
	}
	// Another release may compress the same inventory otherwise, which would be no reason for a write.
	if taken := inventory.Take(head, desired, from.salt, last); !reflect.DeepEqual(taken, last) {
		s.encoded = taken.Encode()
	}
	s.head, s.revision = head, desired
	return s.encoded
}
