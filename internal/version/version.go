// Package version says which build of the project a binary is.
package version

import (
	"cmp"
	"runtime/debug"
)

const (
	shortCommit = 12
	module      = "github.com/telo-operator/telo-operator"
)

// String returns the module's version, and the commit if the binary was built in a checkout. A
// binary from `go install` has its commit in the version, or has a tag for one. One that is built in
// another module, with kinds of its own, also names the release of this project that it holds.
func String() string {
	info, found := debug.ReadBuildInfo()
	if !found {
		return "unknown"
	}
	return describe(info) + release(info)
}

func release(info *debug.BuildInfo) string {
	for _, dependency := range info.Deps {
		if dependency.Path == module {
			return ", on telo-operator " + cmp.Or(dependency.Replace, dependency).Version
		}
	}
	return ""
}

func describe(info *debug.BuildInfo) string {
	settings := map[string]string{}
	for _, setting := range info.Settings {
		settings[setting.Key] = setting.Value
	}
	commit := settings["vcs.revision"]
	if commit == "" {
		return info.Main.Version
	}
	commit = commit[:min(len(commit), shortCommit)]
	if settings["vcs.modified"] == "true" {
		commit += ", modified"
	}
	return info.Main.Version + " (commit " + commit + ")"
}
