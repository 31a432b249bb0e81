package expr

import (
	"crypto/rand"
	"errors"

	"github.com/google/uuid"
)

const uuidLength = 36

func uuidFunctions() []overload {
	generate := func(name string, next func() (uuid.UUID, error)) overload {
		return overload{signature: name + "(): string", varies: true, run: func(*frame, []any) (any, error) {
			id, err := next()
			return id.String(), err
		}}
	}
	return []overload{
		generate("uuidv1", anonymous(uuid.NewUUID)),
		generate("uuidv4", uuid.NewRandom),
		generate("uuidv6", anonymous(newOrderedUUID)),
		generate("uuidv7", uuid.NewV7),
		{signature: "uuidv3(string, string): string", run: nameBased(uuid.NewMD5)},
		{signature: "uuidv5(string, string): string", run: nameBased(uuid.NewSHA1)},
		{signature: "uuidValidate(string): bool", run: pure1(func(text string) bool {
			_, err := parseUUID(text)
			return err == nil
		})},
		{signature: "uuidVersion(string): int", run: fallible(func(text string) (int64, error) {
			id, err := parseUUID(text)
			return int64(id.Version()), err
		})},
	}
}

// anonymous replaces the host's hardware address with a random one.
func anonymous(next func() (uuid.UUID, error)) func() (uuid.UUID, error) {
	return func() (uuid.UUID, error) {
		id, err := next()
		_, _ = rand.Read(id[10:]) // It never fails.
		id[10] |= 1
		return id, err
	}
}

// newOrderedUUID lays out version 6 as RFC 9562 does. The library's NewV6 overwrites four bits of
// the time, so that its results do not sort.
func newOrderedUUID() (uuid.UUID, error) {
	id, err := uuid.NewUUID()
	ticks := uint64(id.Time())
	high := ticks>>12<<16 | 0x6000 | ticks&0xfff
	for i := range 8 {
		id[i] = byte(high >> (56 - 8*i))
	}
	return id, err
}

func nameBased(derive func(uuid.UUID, []byte) uuid.UUID) implementation {
	return func(_ *frame, args []any) (any, error) {
		namespace, err := parseUUID(as[string](args[1]))
		return derive(namespace, []byte(as[string](args[0]))).String(), err
	}
}

func parseUUID(text string) (uuid.UUID, error) {
	id, err := uuid.Parse(text)
	versioned := id.Variant() == uuid.RFC4122 && 1 <= id.Version() && id.Version() <= 8
	if err != nil || len(text) != uuidLength || (!versioned && id != uuid.Nil && id != uuid.Max) {
		return id, errors.New("invalid UUID")
	}
	return id, nil
}
