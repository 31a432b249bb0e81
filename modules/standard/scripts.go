package standard

import (
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/modules/collection"
	"github.com/telo-operator/telo-operator/modules/fs"
	"github.com/telo-operator/telo-operator/modules/javascript"
	"github.com/telo-operator/telo-operator/modules/shell"
	"github.com/telo-operator/telo-operator/modules/starlark"
	"github.com/telo-operator/telo-operator/modules/yaml"
)

func scripts() []kernel.Module {
	return []kernel.Module{javascript.Module, starlark.Module, fs.Module, shell.Module, yaml.Module, collection.Module}
}
