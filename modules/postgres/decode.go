package postgres

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/telo-operator/telo-operator/kernel/value"
	"github.com/telo-operator/telo-operator/modules/sql"
)

// decoding makes values of one statement's rows.
type decoding struct {
	types *pgtype.Map
	// declared is as in sql.Statement.
	declared bool
}

func (d decoding) readResult(ctx context.Context, reader *pgconn.ResultReader) (result sql.Result, _ error) {
	fields := reader.FieldDescriptions()
	names, decoders := make([]string, len(fields)), make([]decoder, len(fields))
	for i, field := range fields {
		names[i], decoders[i] = field.Name, d.decoderOf(field.DataTypeOID)
	}
	columns := sql.NewColumns(names)
	for reader.NextRow() {
		cells, size := make([]any, len(names)), 0
		if len(reader.Values()) != len(cells) {
			return result, fmt.Errorf("the server sent a row of %d values for %d columns", len(reader.Values()), len(cells))
		}
		for i, raw := range reader.Values() {
			if raw == nil {
				continue
			}
			var err error
			if cells[i], err = decoders[i](string(raw)); err != nil {
				return result, fmt.Errorf("column '%s': %w", names[i], err)
			}
			size += len(raw)
		}
		if err := result.Add(ctx, columns, cells, size); err != nil {
			return result, err
		}
	}
	return result, nil
}

// decoder makes a value of the text that the server sends.
type decoder func(text string) (any, error)

// decoderOf follows Telo, in which bigint and numeric are text, unless a table's declaration says otherwise.
func (d decoding) decoderOf(oid uint32) decoder {
	if element, isArray := d.elementOf(oid); isArray {
		d.declared = d.declared || element == pgtype.NumericOID
		return func(text string) (any, error) { return d.array(text, d.decoderOf(element)) }
	}
	switch oid {
	case pgtype.BoolOID:
		return func(text string) (any, error) { return text == "t", nil }
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.OIDOID, pgtype.Float4OID, pgtype.Float8OID:
		return decodeNumber
	case pgtype.JSONOID, pgtype.JSONBOID:
		return func(text string) (any, error) { return value.ParseJSON([]byte(text)) }
	case pgtype.ByteaOID:
		return func(text string) (any, error) { return scan[[]byte](d.types, oid, text) }
	case pgtype.PointOID:
		return d.point
	case pgtype.CircleOID:
		return d.circle
	case pgtype.Int8OID, pgtype.NumericOID:
		if d.declared {
			return decodeNumber
		}
	case pgtype.DateOID, pgtype.TimestampOID, pgtype.TimestamptzOID:
		if !d.declared || oid != pgtype.DateOID {
			return func(text string) (any, error) { return d.instant(oid, text), nil }
		}
	case pgtype.IntervalOID:
		if !d.declared {
			return d.interval
		}
	}
	return func(text string) (any, error) { return text, nil }
}

func (d decoding) elementOf(oid uint32) (uint32, bool) {
	if known, found := d.types.TypeForOID(oid); found {
		if array, isArray := known.Codec.(*pgtype.ArrayCodec); isArray {
			return array.ElementType.OID, true
		}
	}
	return 0, false
}

func scan[T any](types *pgtype.Map, oid uint32, text string) (T, error) {
	var scanned T
	err := types.Scan(oid, pgtype.TextFormatCode, append([]byte{}, text...), &scanned)
	return scanned, err
}

func decodeNumber(text string) (any, error) {
	if whole, err := strconv.ParseInt(text, 10, 64); err == nil {
		return value.Whole(whole), nil
	}
	return strconv.ParseFloat(text, 64)
}

// instant takes a time without a zone as UTC. What is no time, such as infinity, stays text.
func (d decoding) instant(oid uint32, text string) any {
	instant, err := scan[time.Time](d.types, oid, text)
	switch {
	case err != nil:
		return text
	case d.declared:
		return sql.Timestamp(instant)
	}
	return instant.UTC()
}

// interval gives the parts that are not zero.
func (d decoding) interval(text string) (any, error) {
	interval, err := scan[pgtype.Interval](d.types, pgtype.IntervalOID, text)
	clock := time.Duration(interval.Microseconds) * time.Microsecond
	amounts := []float64{
		float64(interval.Months / 12), float64(interval.Months % 12), float64(interval.Days),
		float64(clock / time.Hour), float64(clock % time.Hour / time.Minute), float64(clock % time.Minute / time.Second),
		float64(clock%time.Second) / float64(time.Millisecond),
	}
	parts := value.NewMap(0)
	for i, unit := range []string{"years", "months", "days", "hours", "minutes", "seconds", "milliseconds"} {
		if amounts[i] != 0 {
			parts.Set(unit, amounts[i])
		}
	}
	return parts, err
}

func (d decoding) point(text string) (any, error) {
	point, err := scan[pgtype.Point](d.types, pgtype.PointOID, text)
	return value.MapOf("x", point.P.X, "y", point.P.Y), err
}

func (d decoding) circle(text string) (any, error) {
	circle, err := scan[pgtype.Circle](d.types, pgtype.CircleOID, text)
	return value.MapOf("x", circle.P.X, "y", circle.P.Y, "radius", circle.R), err
}

func (d decoding) array(text string, decode decoder) (any, error) {
	array, err := scan[pgtype.Array[pgtype.Text]](d.types, pgtype.TextArrayOID, text)
	items := make([]any, len(array.Elements))
	for i := 0; err == nil && i < len(items); i++ {
		if element := array.Elements[i]; element.Valid {
			items[i], err = decode(element.String)
		}
	}
	for depth := len(array.Dims) - 1; depth > 0; depth-- {
		items = value.List(slices.Collect(slices.Chunk(items, max(1, int(array.Dims[depth].Length)))))
	}
	return items, err
}
