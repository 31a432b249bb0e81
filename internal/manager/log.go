package manager

import (
	"github.com/go-logr/logr"
	"github.com/go-logr/zapr"
	uberzap "go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
)

// newLogger is controller-runtime's logger without its sampling, which goes by the message alone: one
// application's flood of errors would hide the others'. Each application has a rate limit of its own.
func newLogger(options *zap.Options) logr.Logger {
	bypass := uberzap.WrapCore(func(core zapcore.Core) zapcore.Core { return unsampled{core} })
	return zapr.NewLogger(zap.NewRaw(zap.UseFlagOptions(options)).WithOptions(bypass))
}

// unsampled never asks the core's Check, which is where zap samples.
type unsampled struct{ zapcore.Core }

func (c unsampled) With(fields []zapcore.Field) zapcore.Core { return unsampled{c.Core.With(fields)} }

func (c unsampled) Check(entry zapcore.Entry, checked *zapcore.CheckedEntry) *zapcore.CheckedEntry {
	if c.Enabled(entry.Level) {
		return checked.AddCore(entry, c)
	}
	return checked
}
