package postgres

import (
	"context"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/telo-operator/telo-operator/internal/modules/sql"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

type encoded struct {
	values  [][]byte
	formats []int16
}

func (s *session) encodeAll(ctx context.Context, statement sql.Statement) (encoded, error) {
	// A list is an array unless the server wants JSON there, which takes a round trip to learn.
	var types []uint32
	if slices.ContainsFunc(statement.Args, isList) {
		described, err := s.conn.Prepare(ctx, "", statement.Text, nil)
		if err != nil {
			return encoded{}, err
		}
		types = described.ParamOIDs
	}
	params := encoded{values: make([][]byte, len(statement.Args)), formats: make([]int16, len(statement.Args))}
	for i, arg := range statement.Args {
		if raw, isBytes := arg.([]byte); isBytes {
			params.values[i], params.formats[i] = append([]byte{}, raw...), pgtype.BinaryFormatCode
		} else if arg != nil {
			text, err := encode(arg, i < len(types) && (types[i] == pgtype.JSONOID || types[i] == pgtype.JSONBOID))
			if err != nil {
				return encoded{}, fmt.Errorf("value %d: %w", i+1, err)
			}
			params.values[i] = append([]byte{}, text...)
		}
	}
	return params, nil
}

func isList(v any) bool {
	_, is := v.([]any)
	return is
}

// encode returns a value that is not null as the server reads it. An object is JSON.
func encode(v any, asJSON bool) (string, error) {
	switch v := v.(type) {
	case []any:
		if !asJSON {
			return encodeArray(v)
		}
	case []byte:
		return `\x` + hex.EncodeToString(v), nil
	case time.Time:
		return v.UTC().Format(time.RFC3339Nano), nil
	}
	return value.Text(v)
}

func encodeArray(items []any) (string, error) {
	elements, size := make([]string, len(items)), 0
	for i, item := range items {
		text, err := encode(item, false)
		switch size += len(text); {
		case err != nil:
			return "", err
		case size > value.MaxBytes:
			return "", fault.Limit("one value may hold %d MiB", value.MaxBytes>>20)
		case item == nil:
			elements[i] = "NULL"
		case isList(item):
			elements[i] = text
		default:
			elements[i] = `"` + strings.ReplaceAll(strings.ReplaceAll(text, `\`, `\\`), `"`, `\"`) + `"`
		}
	}
	return "{" + strings.Join(elements, ",") + "}", nil
}

// quoteText returns a literal that means the same whatever standard_conforming_strings is.
func quoteText(text string) string {
	return "E'" + strings.ReplaceAll(strings.ReplaceAll(text, `\`, `\\`), "'", "''") + "'"
}
