package standard

import (
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/modules/console"
)

func tools() []kernel.Module {
	return []kernel.Module{console.Module}
}
