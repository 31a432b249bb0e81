// Package queue hands messages to workers, and decides on retries and dead messages. Another module
// supplies the Store.
package queue

import (
	_ "embed"

	"github.com/telo-operator/telo-operator/kernel"
)

//go:embed telo.yaml
var manifest string

// Module is the module "queue".
var Module = kernel.Module{
	Name:     "queue",
	Versions: "<0.4.0",
	Manifest: manifest,
	Controllers: map[string]kernel.Controller{
		"Enqueue":     operation(Enqueue),
		"EnqueueMany": operation(EnqueueMany),
		"Worker":      kernel.Configured(newWorker),
		"Stats":       operation(stats),
		"Status":      operation(status),
		"List":        operation(list),
		"Cancel":      operation(cancel),
		"Requeue":     operation(requeue),
	},
}
