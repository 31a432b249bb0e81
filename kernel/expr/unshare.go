package expr

import (
	"slices"
	"strings"
)

// unshare copies a result that is a small slice of a large value. The slice would keep the whole value
// alive, while the budget counts only its own size.
func (f *frame) unshare(part, whole any) (any, error) {
	const large = 4 << 10
	switch whole := whole.(type) {
	case string:
		if len(whole) >= large {
			return f.unshareText(part, len(whole))
		}
	case []byte:
		if part := as[[]byte](part); len(whole) >= large && len(part) < len(whole)/2 {
			return slices.Clone(part), f.makeText(len(part))
		}
	case []any:
		if part := as[[]any](part); len(whole) >= large/bytesPerItem && len(part) < len(whole)/2 {
			return append(make([]any, 0, len(part)), part...), f.makeList(len(part))
		}
	}
	return part, nil
}

// unshareText copies a text, or each text of a new list.
func (f *frame) unshareText(part any, wholeLength int) (_ any, err error) {
	if text, isText := part.(string); isText && len(text) < wholeLength/2 {
		return strings.Clone(text), f.makeText(len(text))
	}
	pieces := as[[]any](part)
	for i := 0; i < len(pieces) && err == nil; i++ {
		pieces[i], err = f.unshareText(pieces[i], wholeLength)
	}
	return part, err
}
