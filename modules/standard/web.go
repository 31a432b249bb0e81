package standard

import "github.com/telo-operator/telo-operator/kernel"

func web() []kernel.Module {
	return nil
}
