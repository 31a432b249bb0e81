package kernel

import (
	"iter"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const (
	redacted = "[REDACTED]"
	// A secret shorter than minEmbedded counts only as a word of its own, because it also occurs by
	// chance inside others. One shorter than minDistinct could be any count or abbreviation.
	minEmbedded = 6
	minDistinct = 4
	// maxSharedPhrase is the longest text that a secret may have in common with a manifest by chance.
	maxSharedPhrase = 24
)

// Redactor removes secrets from text that others wrote: libraries, servers, scripts and manifests. The
// kernel's own errors do not quote values, so this is the last line of defence and not the first.
//
// Searching for whole secrets would miss most leaks, because messages truncate, escape and encode what they
// quote. So each secret is expanded into its likely spellings (escaped for JSON, URLs, HTML or SQL, in
// base64 or hex, and so on), and every run of eight bytes in those is indexed as a piece. Wherever a text
// holds a piece, in either case, the whole word around it is replaced with [REDACTED].
//
// That alone would make messages unreadable, so there are two exceptions. A piece that the manifests spell
// out, such as "postgres" or "/api/v1/", is public and stays. And a secret as common as `1` or `true` is
// hidden only where a message quotes it.
//
// The zero value knows no secret. It is safe for concurrent use.
type Redactor struct {
	// inManifests reports whether the manifests hold a text, which is in lower case. It may be nil.
	inManifests func(text string) bool
	// knowsAny spares an application without secrets the lock.
	knowsAny atomic.Bool

	mu    sync.RWMutex
	added map[string]bool
	// lowered holds each secret in lower case.
	lowered []string
	pieces  pieceSet
}

// Add makes secrets of all the text, bytes and numbers in a value, and of those inside text that is JSON.
func (r *Redactor) Add(secret any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.add(secret, false)
}

// add indexes a secret, and then the secrets inside it. The parts of a large secret are indexed as sparsely
// as it is (inBulk), because there may be many thousands.
func (r *Redactor) add(secret any, inBulk bool) {
	for leaf := range value.Leaves(secret) {
		text := strings.TrimSpace(scalarText(leaf))
		if text == "" || r.added[text] || IsUnknown(text) {
			continue
		}
		if r.added == nil {
			r.added = map[string]bool{}
		}
		r.added[text] = true
		r.lowered = append(r.lowered, strings.ToLower(text))
		bulky := inBulk || len(text) > maxPlainBytes
		r.pieces.addSecret(text, bulky)
		r.knowsAny.Store(true)
		r.add(partsOf(text), bulky)
	}
}

// scalarText returns the text of a string, bytes, a number or a URL, and "" for any other value.
func scalarText(v any) string {
	switch v := v.(type) {
	case string:
		return v
	case []byte:
		return string(v)
	case float64, int64, uint64, *value.URL:
		text, _ := value.Text(v)
		return text
	}
	return ""
}

// Text returns text without the secrets.
func (r *Redactor) Text(text string) string {
	if !r.knowsAny.Load() {
		return text
	}
	r.mu.RLock()
	defer r.mu.RUnlock()
	var clean strings.Builder
	done := 0
	for _, found := range r.pieces.find(text) {
		if r.isCoincidence(text, found) {
			continue
		}
		word := found.widened(text)
		if word.start >= done {
			clean.WriteString(text[done:word.start])
			clean.WriteString(redacted)
		}
		done = word.end
	}
	if done == 0 {
		return text
	}
	return clean.String() + text[done:]
}

// isCoincidence reports whether a match is more likely a part of the message than of a secret.
func (r *Redactor) isCoincidence(text string, found textRange) bool {
	piece := strings.ToLower(text[found.start:found.end])
	switch {
	case len(piece) > maxSharedPhrase:
		return false
	case len(piece) < minEmbedded:
		return (len(piece) < minDistinct || r.isPublic(piece)) && !found.isQuotedIn(text)
	}
	// That a manifest holds a piece says nothing if it holds the very secret, as a default does.
	return r.isPublic(strings.TrimFunc(piece, isSeparator)) && !slices.ContainsFunc(r.lowered, func(secret string) bool {
		return strings.Contains(secret, piece) && r.isPublic(secret)
	})
}

// stockWords are words that occur in many secrets, and also in the messages of the kernel and of Go. They
// count as public.
const stockWords = "[redacted] true false null password username database postgresql internal certificate connection authentication"

// isPublic reports whether a text, in lower case, occurs in the manifests or among the stock words.
func (r *Redactor) isPublic(lowered string) bool {
	return strings.Contains(stockWords, lowered) || (r.inManifests != nil && r.inManifests(lowered))
}

// Reveals reports whether showing a value's text could give away something of a secret. It errs on the
// side of yes, so it suits an error that can do without the text.
func (r *Redactor) Reveals(text string) bool {
	if !r.knowsAny.Load() || text == "" {
		return false
	}
	if r.Text(text) != text {
		return true
	}
	r.mu.RLock()
	defer r.mu.RUnlock()
	lowered := strings.ToLower(text)
	return slices.ContainsFunc(r.lowered, func(secret string) bool {
		for found := range occurrences(secret, lowered) {
			if len(lowered) >= minDistinct || found.isWordIn(secret) {
				return true
			}
		}
		return false
	})
}

// occurrences yields every range of text that equals part, including those that overlap.
func occurrences(text, part string) iter.Seq[textRange] {
	return func(yield func(textRange) bool) {
		for from := 0; ; from++ {
			offset := strings.Index(text[from:], part)
			from += offset
			if offset < 0 || !yield(textRange{from, from + len(part)}) {
				return
			}
		}
	}
}

// Value returns v without the secrets in its text, bytes, numbers and keys.
func (r *Redactor) Value(v any) any {
	if !r.knowsAny.Load() && !holdsPassword(v) {
		return v
	}
	walk := redaction{Redactor: r}
	clean, _ := walk.value(v, 0)
	return clean
}

// Error returns err without secrets, and without its causes, which may hold them.
func (r *Redactor) Error(err error) *fault.Error {
	clean := fault.From(err)
	clean.Message, clean.Data, clean.Cause = r.Text(clean.Message), r.Value(clean.Data), nil
	if clean.Thrown {
		clean.Code = r.code(clean.Code)
	}
	return clean
}

// code redacts the code of a thrown error. A code that the manifests spell out is left alone, because
// clients and `catches` match on it. Any other was computed, possibly from a secret.
func (r *Redactor) code(code string) string {
	clean := r.Text(code)
	if clean != code && len(code) >= minDistinct && code == strings.ToUpper(code) && r.isPublic(strings.ToLower(code)) {
		return code
	}
	return clean
}
