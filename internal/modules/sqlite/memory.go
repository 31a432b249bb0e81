package sqlite

import (
	"sync/atomic"

	"github.com/ncruces/go-sqlite3"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

const (
	// maxMemory is what one connection can address.
	maxMemory = 2 << 30
	// minMemory is enough to open one.
	minMemory = 1 << 20
	pageBytes = 4096
	// blockBytes is the unit in which a connection's memory grows.
	blockBytes = 64 << 10
)

// capacity returns the most memory that a connection may ever have.
func capacity(r *kernel.Resource) int64 {
	if limit := r.Host().Limits.StoreBytes; limit > 0 {
		return min(max(limit, minMemory), maxMemory)
	}
	return maxMemory
}

// maxPages bounds a database in memory, or is 0. It leaves room for a copy of every page, which a
// transaction may need: so a full database can still be emptied.
func maxPages(r *kernel.Resource) int64 {
	return r.Host().Limits.StoreBytes * 2 / 5 / pageBytes
}

// memory counts all that a connection holds, which never shrinks, against the application's limit.
type memory struct {
	resource *kernel.Resource
	// heap is nil if there is no limit.
	heap *sqlite3.ExtEnv
	// total is the size of all the application's connections.
	total          *totalSize
	size, reserved int64
}

type totalSize struct{ atomic.Int64 }

// probe is an extension that does nothing: the library shows a connection's memory only to those.
type probe struct{}

//nolint:revive // The library sets the name.
func (probe) Xsqlite3_extension_init(_, _, _ int32) int32 { return 0 }

func (m *memory) attach(conn *sqlite3.Conn) error {
	r := m.resource
	if r.Host().Limits.StoreBytes == 0 {
		return nil
	}
	m.total = kernel.Shared(r, func() *totalSize { return &totalSize{} })
	//nolint:staticcheck // Its successor needs Go 1.27.
	err := sqlite3.ExtensionInit(conn, func(heap *sqlite3.ExtEnv) probe {
		m.heap = heap
		return probe{}
	}, func() (_, _, _, _ int64) { return 0, 0, 0, 0 })
	if err != nil {
		return err
	}
	if !m.settle() {
		return m.exhausted()
	}
	return nil
}

// settle reserves what the connection has taken, and lets it take no more than is left. It reports
// whether all could be reserved.
func (m *memory) settle() bool {
	if m.heap == nil {
		return true
	}
	size := int64(len(m.heap.Buf))
	room := capacity(m.resource) - m.total.Add(size-m.size)
	m.size = size
	if size > m.reserved && m.resource.Reserve(size-m.reserved) == nil {
		m.reserved = size
	}
	if room = min(room, m.resource.Room()); size > m.reserved || room < 0 {
		room = 0
	}
	m.heap.Max = (size + room) / blockBytes
	return size == m.reserved
}

func (m *memory) release() {
	if m.heap != nil {
		m.total.Add(-m.size)
		_ = m.resource.Reserve(-m.reserved) // Giving back cannot fail.
		m.heap = nil
	}
}

func (m *memory) exhausted() error {
	return fault.Limit("an application's in-memory stores and databases may take %d MiB, or less while others fill the runner", capacity(m.resource)>>20)
}
