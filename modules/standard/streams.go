package standard

import (
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/modules/gzip"
	"github.com/telo-operator/telo-operator/modules/multipart"
	"github.com/telo-operator/telo-operator/modules/ndjsoncodec"
	"github.com/telo-operator/telo-operator/modules/octetcodec"
	"github.com/telo-operator/telo-operator/modules/plaintextcodec"
	"github.com/telo-operator/telo-operator/modules/recordstream"
	"github.com/telo-operator/telo-operator/modules/ssecodec"
	"github.com/telo-operator/telo-operator/modules/stream"
	"github.com/telo-operator/telo-operator/modules/tar"
)

func streams() []kernel.Module {
	return []kernel.Module{
		stream.Module, recordstream.Module,
		plaintextcodec.Module, ndjsoncodec.Module, ssecodec.Module, octetcodec.Module,
		gzip.Module, tar.Module, multipart.Module,
	}
}
