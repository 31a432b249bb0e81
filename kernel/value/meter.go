package value

// Estimates of the memory that Go takes for the parts of a value.
const (
	// MemberBytes is the place of a value in a list or a map, and also the head of a text.
	MemberBytes = 16
	ListBytes   = 24
	MapBytes    = 64
	numberBytes = 8
	// indexedKeyBytes is an entry in the index of a large map.
	indexedKeyBytes = 48

	chargeBatch = 16 << 10
)

// Charge is called with the bytes that building a value takes, and returns an error once they are too many.
// expr.Charge returns the one for a call's budget. A nil Charge counts nothing.
type Charge func(bytes int64) error

// Meter passes many small allocations on to a Charge in batches, so that building stops soon after
// a limit is reached.
type Meter struct {
	Charge Charge
	owed   int64
}

// Add counts bytes.
func (m *Meter) Add(bytes int) error {
	m.owed += int64(bytes)
	if m.owed < chargeBatch {
		return nil
	}
	return m.Flush()
}

// Flush charges what has been counted since the last batch.
func (m *Meter) Flush() error {
	owed := m.owed
	m.owed = 0
	if m.Charge == nil || owed == 0 {
		return nil
	}
	return m.Charge(owed)
}
