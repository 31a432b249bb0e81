package postgres

import (
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
	"github.com/telo-operator/telo-operator/internal/modules/internal/netfault"
	"github.com/telo-operator/telo-operator/internal/modules/sql"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// violations are keyed by SQLSTATE.
var violations = map[string]string{
	"23505": sql.Unique, "23503": sql.ForeignKey, "23001": sql.ForeignKey, "23502": sql.NotNull, "23514": sql.Check, "23P01": sql.Exclusion,
}

// dataException is the class of SQLSTATE whose messages quote the value at fault.
const dataException = "22"

// quoted reaches from the first quotation mark to the last, because the server escapes none between them.
var quoted = lazy.Regexp(`(?s)["«»].*["«»]`)

func withoutQuoted(message string) string {
	return quoted().ReplaceAllLiteralString(message, `"`+sql.Omitted+`"`)
}

// explain gives the server's own message, which manifests match on, without values. It never gives the
// DETAIL, which lists a key or a whole row.
func explain(err error, args []any) error {
	if _, found := errors.AsType[*pgproto3.ExceededMaxBodyLenErr](err); found {
		return fault.Limit("one row may hold %d MiB", value.MaxBytes>>20)
	}
	refusal, found := errors.AsType[*pgconn.PgError](err)
	switch {
	case !found:
		return netfault.Cause(err)
	case violations[refusal.Code] != "":
		message := refusal.Message
		if refusal.ConstraintName == "" && refusal.ColumnName == "" {
			// A function has raised it, in words of its own.
			message = sql.Refusal(message, args).Error()
		}
		violation := sql.Violation{Sort: violations[refusal.Code], Constraint: refusal.ConstraintName, Table: refusal.TableName, Column: refusal.ColumnName}
		return violation.Failure(message)
	case strings.HasPrefix(refusal.Code, dataException):
		return explainData(refusal, args)
	}
	return sql.Refusal(refusal.Message, args)
}

// boundValue finds the parameter in the context of an error, which the server gives if it could not read one.
var boundValue = lazy.Regexp(`^[^\n"]*\$\d`)

// explainData tells a value that does not fit from the other data exceptions, such as a division by zero.
func explainData(refusal *pgconn.PgError, args []any) error {
	const tooLong, outOfRange = "22001", "22003"
	err := sql.Refusal(withoutQuoted(refusal.Message), args)
	context := refusal.Where[strings.LastIndexByte(refusal.Where, '\n')+1:]
	if refusal.Code == tooLong || refusal.Code == outOfRange || boundValue().MatchString(context) {
		return sql.Unfit(err)
	}
	return err
}

// explainConnecting says why the last attempt failed. pgx's own message, and often the server's, repeat
// the user, the database and the host.
func explainConnecting(err error) error {
	connecting, found := errors.AsType[*pgconn.ConnectError](err)
	if !found {
		return explain(err, nil)
	}
	last := connecting.Unwrap()
	if joined, isJoined := last.(interface{ Unwrap() []error }); isJoined {
		attempts := joined.Unwrap()
		last = attempts[len(attempts)-1]
	}
	if refusal, found := errors.AsType[*pgconn.PgError](last); found {
		message := sql.Refusal(refusal.Message, []any{connecting.Config.Database}).Error()
		return fmt.Errorf("cannot connect to PostgreSQL: %s", withoutQuoted(message))
	}
	// The outermost error of an attempt adds only its address.
	if inner := errors.Unwrap(last); inner != nil {
		last = inner
	}
	return fmt.Errorf("cannot connect to PostgreSQL: %w", netfault.Cause(last))
}
