package standard

import (
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/modules/codec"
)

func web() []kernel.Module {
	return []kernel.Module{codec.Module}
}
