package standard

import (
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/modules/assert"
	"github.com/telo-operator/telo-operator/modules/config"
	"github.com/telo-operator/telo-operator/modules/console"
	"github.com/telo-operator/telo-operator/modules/test"
	"github.com/telo-operator/telo-operator/modules/types"
)

func tools() []kernel.Module {
	return []kernel.Module{console.Module, assert.Module, test.Module, types.Module, config.Module}
}
