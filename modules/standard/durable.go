package standard

import "github.com/telo-operator/telo-operator/kernel"

func durable() []kernel.Module {
	return nil
}
