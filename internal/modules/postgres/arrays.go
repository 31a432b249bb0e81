package postgres

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/telo-operator/telo-operator/internal/modules/sql"
)

// elementQuery finds the element of an array type. That of a domain is its base type.
const elementQuery = `
SELECT coalesce(nullif(element.typbasetype, 0), element.oid), ascii(element.typdelim::text)
FROM pg_catalog.pg_type t JOIN pg_catalog.pg_type element ON element.oid = t.typelem AND element.typarray = t.oid
WHERE t.oid = $1`

// decodeLate makes lists of the columns that are arrays of a type that pgx did not know, such as an
// enum or citext. The server can be asked about a type only once the result has been read.
func (s *session) decodeLate(ctx context.Context, rows *decoding, result sql.Result) error {
	for column, oid := range rows.unknown {
		if err := s.learnType(ctx, rows.types, oid); err != nil {
			return err
		}
		decode := rows.decoderOf(oid)
		for row := range result.All() {
			if text, isText := row.At(column).(string); isText {
				decoded, err := decode(text)
				if err != nil {
					return fmt.Errorf("column '%s': %w", column, err)
				}
				row.Set(column, decoded)
			}
		}
	}
	return nil
}

// learnType registers a type with the connection: as an array, or else as text.
func (s *session) learnType(ctx context.Context, types *pgtype.Map, oid uint32) error {
	var element struct {
		oid       uint32
		delimiter byte
	}
	learned := &pgtype.Type{Name: fmt.Sprint(oid), OID: oid, Codec: pgtype.TextCodec{}}
	err := s.lent.QueryRow(ctx, elementQuery, pgx.QueryExecModeExec, oid).Scan(&element.oid, &element.delimiter)
	if err == nil {
		learned.Codec = &pgtype.ArrayCodec{ElementType: &pgtype.Type{OID: element.oid, Codec: pgtype.TextCodec{}}, Delimiter: element.delimiter}
	} else if !errors.Is(err, pgx.ErrNoRows) {
		return err
	}
	types.RegisterType(learned)
	return nil
}
