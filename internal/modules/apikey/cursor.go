package apikey

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"

	"github.com/google/uuid"

	"github.com/telo-operator/telo-operator/kernel/fault"
)

// cursorAfter returns an id with a hash that ties it to an owner. The hash finds mix-ups, and need not
// be secret: whatever its cursor, a list has only the keys of the owner that it asks for.
func cursorAfter(owner Owner, id uuid.UUID) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %s %s", id, owner.Type, owner.ID))
	return base64.RawURLEncoding.EncodeToString(append(id[:], sum[:8]...))
}

// readCursor returns the id after which a page starts.
func readCursor(owner Owner, cursor *string) (after uuid.UUID, _ error) {
	if cursor == nil {
		return uuid.Nil, nil
	}
	decoded, err := base64.RawURLEncoding.DecodeString(*cursor)
	copy(after[:], decoded)
	if err != nil || cursorAfter(owner, after) != *cursor {
		return after, fault.Throw("ERR_API_KEY_CURSOR_INVALID", "the cursor is not from a list of this owner's keys")
	}
	return after, nil
}
