// Package text bounds and joins the messages that end up in status.
package text

import (
	"fmt"
	"strings"
	"unicode"
)

// Bounds on what status holds, in entries and bytes.
const (
	MaxListed    = 100
	MaxName      = 256
	MaxMessage   = 1024
	MaxCondition = 16 << 10

	maxDescribed = 5
)

// Clip cuts text to at most limit bytes of valid UTF-8.
func Clip(text string, limit int) string {
	const ellipsis = "…"
	text = strings.ToValidUTF8(text, "?")
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len(ellipsis)], "") + ellipsis
}

// Printable is Clip for text from a runner, which must not steer the terminal of whoever reads it.
func Printable(text string, limit int) string {
	return Clip(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' {
			return ' '
		}
		return r
	}, text), limit)
}

// First returns the items that status has room for.
func First[T any](items []T) []T { return items[:min(len(items), MaxListed)] }

// Describe describes the first few items, and counts the rest.
func Describe[T any](items []T, describe func(T) string) string {
	return join(items, "; ", func(item T) string { return Clip(describe(item), 3*MaxMessage) })
}

// Join is Describe for items that are text already.
func Join(items []string) string { return Describe(items, func(item string) string { return item }) }

// Names lists the first few names, and counts the rest.
func Names(names []string) string { return join(names, ", ", func(name string) string { return name }) }

func join[T any](items []T, separator string, describe func(T) string) string {
	var described []string
	for _, item := range items[:min(len(items), maxDescribed)] {
		described = append(described, describe(item))
	}
	if more := len(items) - len(described); more > 0 {
		described = append(described, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(described, separator)
}
