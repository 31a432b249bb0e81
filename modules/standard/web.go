package standard

import (
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/modules/codec"
	"github.com/telo-operator/telo-operator/modules/httpclient"
	"github.com/telo-operator/telo-operator/modules/httpdispatch"
	"github.com/telo-operator/telo-operator/modules/httpserver"
)

func web() []kernel.Module {
	return []kernel.Module{codec.Module, httpdispatch.Module, httpserver.Module, httpclient.Module}
}
