package standard

import (
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/modules/assert"
	"github.com/telo-operator/telo-operator/modules/console"
	"github.com/telo-operator/telo-operator/modules/types"
)

func tools() []kernel.Module {
	return []kernel.Module{console.Module, assert.Module, types.Module}
}
