package standard

import (
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/modules/kvstore"
)

func coordination() []kernel.Module {
	return []kernel.Module{kvstore.Module}
}
