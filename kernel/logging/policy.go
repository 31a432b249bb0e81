package logging

import (
	"cmp"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// Policy is the `logging:` configuration that applies in one module. The zero Policy is the default.
type Policy struct {
	Level      slog.Level
	Attributes *value.Map
	redaction  redaction
	sampler    *sampler
}

// Narrow returns the policy that results from a `logging:` block under this one. What the block leaves out
// is inherited. Its redacted paths are added to the inherited ones, so a library cannot reveal what its
// importer hides.
func (p *Policy) Narrow(block *value.Map) (*Policy, error) {
	if block.Len() == 0 {
		return p, nil
	}
	var written struct {
		Level      *Level
		Attributes *value.Map
		Sampling   *sampler
		Redact     struct {
			Paths  []string
			Censor string
			Remove *bool
		}
	}
	if err := value.Decode(block, &written); err != nil {
		return nil, fmt.Errorf("logging: %w", err)
	}
	narrowed := &Policy{
		Level:      slog.Level(*cmp.Or(written.Level, new(Level(p.Level)))),
		Attributes: p.Attributes.Merge(written.Attributes),
		sampler:    cmp.Or(written.Sampling, p.sampler),
		redaction: redaction{
			paths:  slices.Clone(p.redaction.paths),
			censor: cmp.Or(written.Redact.Censor, p.redaction.censor, "[redacted]"),
			remove: *cmp.Or(written.Redact.Remove, &p.redaction.remove),
		},
	}
	for _, text := range written.Redact.Paths {
		path, err := ParsePath(text)
		if err != nil {
			return nil, err
		}
		narrowed.redaction.paths = append(narrowed.redaction.paths, path)
	}
	return narrowed, nil
}

var pathSegment = lazy.Regexp(`^(?:\.([^.\[\]\s"']+)|\[(\d+|\*)\]|\["([^"]*)"\]|\['([^']*)'\])`)

// ParsePath reads a redaction path such as items[*].token or a["b-c"]. The segment * matches any key.
func ParsePath(text string) ([]string, error) {
	rest := text
	if rest == "" || rest[0] != '[' {
		rest = "." + rest
	}
	var path []string
	for rest != "" {
		match := pathSegment().FindStringSubmatch(rest)
		if match == nil {
			return nil, fmt.Errorf(`invalid redaction path '%s': write it like a.b, a["b-c"] or items[*].token`, text)
		}
		path, rest = append(path, cmp.Or(match[1:]...)), rest[len(match[0]):]
	}
	return path, nil
}

type redaction struct {
	paths  [][]string
	censor string
	remove bool
}

func (r redaction) apply(v any) any {
	for _, path := range r.paths {
		v = r.hide(v, path)
	}
	return v
}

func (r redaction) hide(v any, path []string) any {
	switch v := v.(type) {
	case *value.Map:
		hidden := value.NewMap(v.Len())
		for key, member := range v.All() {
			switch rest, matches := consume(path, key); {
			case !matches:
				hidden.Set(key, member)
			case len(rest) > 0:
				hidden.Set(key, r.hide(member, rest))
			case !r.remove:
				hidden.Set(key, r.censor)
			}
		}
		return hidden
	case []any:
		hidden := slices.Clone(v)
		for i, item := range v {
			if rest, matches := consume(path, strconv.Itoa(i)); matches && len(rest) > 0 {
				hidden[i] = r.hide(item, rest)
			} else if matches {
				hidden[i] = r.censor
			}
		}
		return hidden
	}
	return v
}

// consume matches a key against the start of a path. A dotted key such as url.path takes as many
// segments as it has parts.
func consume(path []string, key string) (rest []string, matches bool) {
	if path[0] == "*" {
		return path[1:], true
	}
	for taken := 1; taken <= len(path); taken++ {
		if strings.Join(path[:taken], ".") == key {
			return path[taken:], true
		}
	}
	return nil, false
}

// sampler thins out a message that repeats within a window. A nil sampler admits everything.
type sampler struct {
	First, Thereafter int
	Tick              time.Duration
	SampleErrors      bool

	mu     sync.Mutex
	opened time.Time
	seen   map[sampleKey]int
}

type sampleKey struct {
	level   slog.Level
	message string
}

// maxSampledMessages bounds a window's memory. Messages past it are admitted.
const maxSampledMessages = 4096

func (s *sampler) admits(record Record) bool {
	if s == nil || (record.Level >= slog.LevelError && !s.SampleErrors) {
		return true
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.seen == nil || record.Time.Sub(s.opened) >= cmp.Or(s.Tick, time.Second) {
		s.opened, s.seen = record.Time, map[sampleKey]int{}
	}
	key := sampleKey{record.Level, record.Message}
	if s.seen[key] == 0 && len(s.seen) >= maxSampledMessages {
		return true
	}
	s.seen[key]++
	beyond := s.seen[key] - s.First
	return beyond <= 0 || (s.Thereafter > 0 && beyond%s.Thereafter == 0)
}
