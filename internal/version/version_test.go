package version

import (
	"runtime/debug"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestVersionNamesTheCommit(t *testing.T) {
	info := &debug.BuildInfo{Main: debug.Module{Version: "v0.1.0"}}
	assert.Equal(t, "v0.1.0", describe(info))

	info.Settings = []debug.BuildSetting{{Key: "vcs.revision", Value: "0123456789abcdef0123"}}
	assert.Equal(t, "v0.1.0 (commit 0123456789ab)", describe(info))

	info.Settings = append(info.Settings, debug.BuildSetting{Key: "vcs.modified", Value: "true"})
	assert.Equal(t, "v0.1.0 (commit 0123456789ab, modified)", describe(info))
}

func TestAnotherModulesBinaryNamesOurRelease(t *testing.T) {
	info := &debug.BuildInfo{Deps: []*debug.Module{{Path: "example.com/other", Version: "v9.0.0"}}}
	assert.Empty(t, release(info))

	info.Deps = append(info.Deps, &debug.Module{Path: module, Version: "v0.1.0"})
	assert.Equal(t, ", on telo-operator v0.1.0", release(info))
}
