package postgres

import (
	"context"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/telo-operator/telo-operator/internal/modules/sql"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// decoding makes values of one statement's rows.
type decoding struct {
	types *pgtype.Map
	// declared is as in sql.Statement.
	declared bool
	// charge counts parsed JSON, which takes many times its text, against the call's budget.
	charge value.Charge
	// unknown holds the types of the last result's columns that were left as text, because pgx lacks them.
	unknown map[string]uint32
}

func (d *decoding) readResult(ctx context.Context, reader *pgconn.ResultReader) (result sql.Result, _ error) {
	d.unknown = nil
	fields := reader.FieldDescriptions()
	names, decoders := make([]string, len(fields)), make([]decoder, len(fields))
	for i, field := range fields {
		names[i], decoders[i] = field.Name, d.decoderOf(field.DataTypeOID)
		// Of the columns that share a name, a row keeps the last.
		delete(d.unknown, field.Name)
		if _, known := d.types.TypeForOID(field.DataTypeOID); !known {
			if d.unknown == nil {
				d.unknown = map[string]uint32{}
			}
			d.unknown[field.Name] = field.DataTypeOID
		}
	}
	columns, cells := sql.NewColumns(names), make([]any, len(names))
	for reader.NextRow() {
		clear(cells)
		size := 0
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
func (d *decoding) decoderOf(oid uint32) decoder {
	if array := d.arrayCodec(oid); array != nil {
		elements := *d
		elements.declared = d.declared || array.ElementType.OID == pgtype.NumericOID
		return d.array(array.Delimiter, elements.decoderOf(array.ElementType.OID))
	}
	switch oid {
	case pgtype.BoolOID:
		return func(text string) (any, error) { return text == "t", nil }
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.OIDOID, pgtype.Float4OID, pgtype.Float8OID:
		return decodeNumber
	case pgtype.JSONOID, pgtype.JSONBOID:
		return func(text string) (any, error) { return value.ParseJSONCharged([]byte(text), d.charge) }
	case pgtype.ByteaOID:
		return d.bytes
	case pgtype.PointOID:
		return d.point
	case pgtype.CircleOID:
		return d.circle
	case pgtype.Int8OID, pgtype.NumericOID:
		if d.declared {
			return decodeDecimal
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

func (d *decoding) arrayCodec(oid uint32) *pgtype.ArrayCodec {
	known, found := d.types.TypeForOID(oid)
	if !found {
		return nil
	}
	array, _ := known.Codec.(*pgtype.ArrayCodec)
	return array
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

// decodeDecimal gives a number if that prints with the same digits, and otherwise keeps the text.
func decodeDecimal(text string) (any, error) {
	number, err := decodeNumber(text)
	if err != nil {
		return text, nil //nolint:nilerr // It is past the largest double.
	}
	printed, err := value.Text(number)
	exact, isFinite := new(big.Rat).SetString(text)
	if kept, _ := new(big.Rat).SetString(printed); isFinite && kept.Cmp(exact) != 0 {
		return text, err
	}
	return number, err
}

// bytes also reads the format of bytea_output=escape, which pgx does not. Its escapes are Go's.
func (d *decoding) bytes(text string) (any, error) {
	if strings.HasPrefix(text, `\x`) {
		return scan[[]byte](d.types, pgtype.ByteaOID, text)
	}
	unescaped, err := strconv.Unquote(`"` + strings.ReplaceAll(text, `"`, `\"`) + `"`)
	return []byte(unescaped), err
}

// instant takes a time without a zone as UTC. What is no time, such as infinity, stays text.
func (d *decoding) instant(oid uint32, text string) any {
	instant, err := scan[time.Time](d.types, oid, text)
	switch {
	case err != nil:
		return text
	case d.declared:
		return value.FormatTimestamp(instant)
	}
	return instant.UTC()
}

// interval gives the parts that are not zero.
func (d *decoding) interval(text string) (any, error) {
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

func (d *decoding) point(text string) (any, error) {
	point, err := scan[pgtype.Point](d.types, pgtype.PointOID, text)
	return value.MapOf("x", point.P.X, "y", point.P.Y), err
}

func (d *decoding) circle(text string) (any, error) {
	circle, err := scan[pgtype.Circle](d.types, pgtype.CircleOID, text)
	return value.MapOf("x", circle.P.X, "y", circle.P.Y, "radius", circle.R), err
}

// array has pgx split the text, and then decodes each element as a column of its type would be.
func (d *decoding) array(delimiter byte, decode decoder) decoder {
	texts := &pgtype.ArrayCodec{ElementType: &pgtype.Type{OID: pgtype.TextOID, Codec: pgtype.TextCodec{}}, Delimiter: delimiter}
	return func(text string) (any, error) {
		var array pgtype.Array[pgtype.Text]
		err := texts.PlanScan(d.types, pgtype.TextArrayOID, pgtype.TextFormatCode, &array).Scan([]byte(text), &array)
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
}
