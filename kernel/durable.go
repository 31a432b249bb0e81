package kernel

// Durable is the part of a host that effects which outlive the process need.
type Durable struct{}
