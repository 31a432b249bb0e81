package kernel

import (
	"cmp"
	"encoding/base64"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const (
	redacted = "[REDACTED]"
	// minEncodedLength keeps fragments of base64 that could be any word out of the patterns.
	minEncodedLength = 6
)

// Redactor removes secrets from text, also where they are quoted, URL-encoded or base64-encoded. The
// zero value knows none. It is safe for concurrent use.
type Redactor struct {
	mu       sync.Mutex
	forms    map[string]bool
	replacer *strings.Replacer
	// knowsAny spares an application without secrets the lock.
	knowsAny atomic.Bool
}

// Add makes secrets of all the text, bytes and numbers in a value.
func (r *Redactor) Add(secret any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for leaf := range value.Leaves(secret) {
		var text string
		switch leaf := leaf.(type) {
		case []byte:
			text = string(leaf)
		case string, float64, int64, uint64:
			text, _ = value.Text(leaf)
		}
		if strings.TrimSpace(text) == "" || r.forms[text] {
			continue
		}
		if r.forms == nil {
			r.forms = map[string]bool{}
		}
		for _, form := range formsOf(text) {
			r.forms[form] = true
		}
		r.replacer = nil
		r.knowsAny.Store(true)
	}
}

func formsOf(secret string) []string {
	unquote := func(quoted string) string { return quoted[1 : len(quoted)-1] }
	asJSON, _ := value.AppendJSON(nil, secret)
	forms := []string{
		secret, strings.TrimSpace(secret), unquote(strconv.Quote(secret)), unquote(string(asJSON)),
		strings.ReplaceAll(secret, "'", "''"), url.QueryEscape(secret), url.PathEscape(secret),
		strings.ReplaceAll(url.QueryEscape(secret), "+", "%20"),
	}
	// A driver may quote just the password of a connection string.
	if address, err := url.Parse(secret); err == nil {
		if password, _ := address.User.Password(); password != "" {
			forms = append(forms, formsOf(password)...)
		}
	}
	// Inside a longer base64 text, a secret has one of three spellings, by where it starts.
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		encoded := []string{encoding.EncodeToString([]byte(secret))}
		for skipped := range min(3, len(secret)) {
			rest := secret[skipped:]
			encoded = append(encoded, encoding.EncodeToString([]byte(rest[:len(rest)-len(rest)%3])))
		}
		forms = append(forms, slices.DeleteFunc(encoded, func(form string) bool { return len(form) < minEncodedLength })...)
	}
	return forms
}

// Text returns text without the secrets.
func (r *Redactor) Text(text string) string {
	if !r.knowsAny.Load() {
		return text
	}
	r.mu.Lock()
	if r.replacer == nil {
		// The marker maps to itself, so that redacting twice changes nothing.
		pairs := []string{redacted, redacted}
		for _, form := range slices.SortedFunc(maps.Keys(r.forms), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
			pairs = append(pairs, form, redacted)
		}
		r.replacer = strings.NewReplacer(pairs...)
	}
	replacer := r.replacer
	r.mu.Unlock()
	return replacer.Replace(text)
}

// Value returns v without the secrets in its text.
func (r *Redactor) Value(v any) any {
	clean, _ := value.Rewrite(v, func(leaf any) (any, bool, error) {
		text, isText := leaf.(string)
		if !isText {
			return nil, false, nil
		}
		if replaced := r.Text(text); replaced != text {
			return replaced, true, nil
		}
		return nil, false, nil
	})
	return clean
}

// Error returns err without secrets, and without its causes, which may hold them.
func (r *Redactor) Error(err error) *fault.Error {
	clean := fault.From(err)
	clean.Code, clean.Message, clean.Data, clean.Cause = r.code(clean.Code), r.Text(clean.Message), r.Value(clean.Data), nil
	return clean
}

// code redacts a code only if it is a secret as a whole, so that a short secret cannot garble the
// codes that programs go by.
func (r *Redactor) code(code string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.forms[code] {
		return redacted
	}
	return code
}
