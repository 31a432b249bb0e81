package effects

// The limits that a kernel refuses early, and that whoever stores its results holds it to.
const (
	// MaxRecords bounds an application's durable effects.
	MaxRecords = 1000
	// MaxOutputBytes bounds all its outputs together, as JSON, and MaxOutputDepth how deep they nest.
	MaxOutputBytes = 16 << 10
	MaxOutputDepth = 32
)
