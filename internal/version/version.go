// Package version says which build of the project a binary is.
package version

import "runtime/debug"

const shortCommit = 12

// String returns the module's version, and the commit if the binary was built in a checkout. A
// binary from `go install` has its commit in the version, or has a tag for one.
func String() string {
	info, found := debug.ReadBuildInfo()
	if !found {
		return "unknown"
	}
	return describe(info)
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
