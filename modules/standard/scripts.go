package standard

import (
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/modules/javascript"
)

func scripts() []kernel.Module {
	return []kernel.Module{javascript.Module}
}
