package standard

import "github.com/telo-operator/telo-operator/kernel"

func coordination() []kernel.Module {
	return nil
}
