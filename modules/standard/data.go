package standard

import "github.com/telo-operator/telo-operator/kernel"

func data() []kernel.Module {
	return nil
}
