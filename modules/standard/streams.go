package standard

import "github.com/telo-operator/telo-operator/kernel"

func streams() []kernel.Module {
	return nil
}
