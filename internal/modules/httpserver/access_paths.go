package httpserver

import (
	"slices"
	"strings"
)

// Mounts and policies tell requests apart by their paths. This file keeps a second spelling of a path, or a
// second route to a file, from getting round them.

func (m mountConfig) isRestricted() bool {
	isOpen := m.Authentication == nil || m.Authentication.Text("anonymous") == "allow"
	return !isOff(m.When) && (!isOpen || m.Authorization != nil || m.Guard != nil)
}

func (s *server) hasRestrictedMount() bool {
	return slices.ContainsFunc(s.Mounts, mountConfig.isRestricted)
}

// leavesToInnerMount reports whether a path lies under a restricted mount that lies under this one.
func (at *mountPoint) leavesToInnerMount(path string) bool {
	return slices.ContainsFunc(at.server.Mounts, func(other mountConfig) bool {
		prefix := mountPrefix(other.Path)
		return other.isRestricted() && len(prefix) > len(at.prefix) && strings.HasPrefix(path, prefix+"/")
	})
}

// isSecondSpelling reports whether an escaped path has what a file system ignores or splits at, and a router does not.
func isSecondSpelling(escaped string) bool {
	return strings.Contains(escaped, "//") || slices.ContainsFunc(strings.Split(escaped, "/"), func(segment string) bool {
		text := unescapePath(segment)
		return text == "." || strings.Contains(text, "/")
	})
}

// matchedPath returns the path as its route reads it. That is decoded, but a slash within one parameter
// stays %2F, or /public%2Fx/secrets would pass for a path under /public/.
func (x *exchange) matchedPath() string {
	segments := strings.Split(x.path, "/")
	wildcard := len(segments)
	if strings.HasSuffix(x.route.pattern, "*") {
		wildcard = strings.Count(x.route.pattern, "/")
	}
	for i, segment := range segments {
		if segments[i] = unescapePath(segment); i < wildcard {
			segments[i] = strings.ReplaceAll(segments[i], "/", "%2F")
		}
	}
	return strings.Join(segments, "/")
}
