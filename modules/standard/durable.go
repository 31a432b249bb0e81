package standard

import (
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/modules/effect"
	"github.com/telo-operator/telo-operator/modules/kube"
)

func durable() []kernel.Module {
	return []kernel.Module{effect.Module, kube.Module}
}
