package standard

import "github.com/telo-operator/telo-operator/kernel"

func scripts() []kernel.Module {
	return nil
}
