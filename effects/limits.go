package effects

// The limits on what an application may have stored. The kernel checks them first, to give a good error.
// The manager checks them again, because it does not trust a runner.
const (
	// MaxRecords bounds an application's durable effects.
	MaxRecords = 1000
	// MaxOutputBytes bounds all its outputs together, as JSON, and MaxOutputDepth how deep they nest.
	MaxOutputBytes = 16 << 10
	MaxOutputDepth = 32
)
