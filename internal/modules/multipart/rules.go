package multipart

import (
	"cmp"
	"fmt"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const (
	defaultMaxParts = 1000
	// A Decoder holds what it reads, so it has defaults for the other limits too.
	defaultDecodedPartBytes  = 8 << 20
	defaultDecodedTotalBytes = 16 << 20
)

// rules say what one call refuses, and how. A limit of zero is none.
type rules struct {
	MaxPartBytes, MaxParts, MaxTotalBytes int64
	// bodyBytes is what `maxPartBytes` meant to a Decoder before codedRefusals.
	bodyBytes int64
	coded     bool
}

func readingRules(inputs *value.Map, coded bool) (rules, error) {
	r := rules{coded: coded}
	if coded {
		r.MaxParts = defaultMaxParts
	}
	err := value.Decode(inputs, &r)
	return r, err
}

func decodingRules(inputs *value.Map, coded bool) (rules, error) {
	r, err := readingRules(inputs, coded)
	r.MaxPartBytes = cmp.Or(r.MaxPartBytes, defaultDecodedPartBytes)
	if coded {
		r.MaxTotalBytes = cmp.Or(r.MaxTotalBytes, defaultDecodedTotalBytes)
	} else {
		r.bodyBytes, r.MaxPartBytes = r.MaxPartBytes, 0
	}
	return r, err
}

// checkTotal judges how much of the body has been read.
func (r rules) checkTotal(bytes int64) error {
	switch {
	case r.bodyBytes > 0 && bytes > r.bodyBytes:
		return fmt.Errorf("the payload exceeds maxPartBytes (%d)", r.bodyBytes)
	case r.MaxTotalBytes > 0 && bytes > r.MaxTotalBytes:
		return exceeded("maxTotalBytes", r.MaxTotalBytes, nil)
	}
	return nil
}

// malformed gives a cause its code, if the version has that.
func (r rules) malformed(reason string, cause error) error {
	if !r.coded {
		return cause
	}
	return fault.Throw("ERR_MULTIPART_MALFORMED", "%s", cause.Error()).WithData(value.MapOf("reason", reason))
}

// exceeded returns the error for a limit. where, which may be nil, names the part.
func exceeded(limit string, most int64, where *value.Map) error {
	return fault.Throw("ERR_MULTIPART_LIMIT_EXCEEDED", "the payload exceeds %s (%d)", limit, most).
		WithData(value.MapOf("limit", limit, "max", most).Merge(where))
}
