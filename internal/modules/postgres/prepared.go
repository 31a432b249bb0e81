package postgres

import (
	"context"
	"errors"
	"hash/maphash"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
	"github.com/telo-operator/telo-operator/internal/modules/sql"
)

const (
	// A statement is prepared once a connection has run it hotRuns times, and used until hotPeriod after the first.
	hotRuns   = 8
	hotPeriod = time.Second

	maxPrepared, maxPreparedText = 128, 4096
)

// plannable matches one statement that the server has to plan.
var plannable = lazy.Regexp(`(?i)^\s*(SELECT|INSERT|UPDATE|DELETE|WITH)\b[^;]*(;\s*)?$`)

// losslessTypes refuse a value that they cannot hold. A `real` or a `date` would cut it short instead.
var losslessTypes = []uint32{
	pgtype.BoolOID, pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID, pgtype.NumericOID, pgtype.Float8OID, pgtype.TextOID,
	pgtype.VarcharOID, pgtype.ByteaOID, pgtype.UUIDOID, pgtype.TimestamptzOID, pgtype.JSONOID, pgtype.JSONBOID,
}

// hotStatements are those that one connection runs so often that the server is asked to keep their plans.
//
// A prepared statement keeps the types of its parameters and columns, even when a migration changes its tables.
// So it is used only briefly, only with lossless types, and only outside transactions, where one that the
// server refuses can be sent again as text.
type hotStatements struct {
	seed maphash.Seed
	// slots are found by the hash of a text. Their number bounds what the server keeps.
	slots map[uint64]*hotStatement
	// isDirect is nil until the server has been asked.
	isDirect *bool
}

// hotStatement counts the runs of the text that has its slot for a period.
type hotStatement struct {
	name, text string
	since      time.Time
	runs       int
	isPrepared bool
}

func hotStatementsOf(conn *pgconn.PgConn) *hotStatements {
	const key = "hot statements"
	hot, found := conn.CustomData()[key].(*hotStatements)
	if !found {
		hot = &hotStatements{seed: maphash.MakeSeed(), slots: map[uint64]*hotStatement{}}
		conn.CustomData()[key] = hot
	}
	return hot
}

// prepared counts a run of a statement. It returns nil unless that has been prepared.
func (s *session) prepared(ctx context.Context, statement sql.Statement) *hotStatement {
	text := statement.Text
	if s.depth > 0 || len(text) > maxPreparedText || slices.ContainsFunc(statement.Args, isList) {
		return nil
	}
	hot := hotStatementsOf(s.conn)
	slot := hot.slotOf(text)
	if slot.text != text {
		return nil
	}
	slot.runs++
	if slot.runs == hotRuns && plannable().MatchString(text) && hot.reachesServer(ctx, s.conn) {
		slot.prepare(ctx, s.conn)
	}
	if !slot.isPrepared {
		return nil
	}
	return slot
}

// slotOf gives a text its slot, unless another's period there is still running.
func (h *hotStatements) slotOf(text string) *hotStatement {
	number := maphash.String(h.seed, text) % maxPrepared
	slot := h.slots[number]
	if slot == nil {
		slot = &hotStatement{name: "telo_" + strconv.FormatUint(number, 10)}
		h.slots[number] = slot
	}
	if time.Since(slot.since) > hotPeriod {
		*slot = hotStatement{name: slot.name, text: text, since: time.Now()}
	}
	return slot
}

// reachesServer reports whether the connection ends at PostgreSQL itself. A pooler may give the next statement to
// another server, and so makes up the process id that it announces.
func (h *hotStatements) reachesServer(ctx context.Context, conn *pgconn.PgConn) bool {
	if h.isDirect == nil {
		answer := conn.ExecParams(ctx, "SELECT pg_catalog.pg_backend_pid()", nil, nil, nil, nil).Read()
		h.isDirect = new(len(answer.Rows) == 1 && string(answer.Rows[0][0]) == strconv.FormatUint(uint64(conn.PID()), 10))
	}
	return *h.isDirect
}

// prepare drops its errors, since the statement is then sent as text, which reports them.
func (h *hotStatement) prepare(ctx context.Context, conn *pgconn.PgConn) {
	if conn.Deallocate(ctx, h.name) != nil {
		return
	}
	described, err := conn.Prepare(ctx, h.name, h.text, nil)
	h.isPrepared = err == nil && !slices.ContainsFunc(described.ParamOIDs, func(oid uint32) bool { return !slices.Contains(losslessTypes, oid) })
}

// mayBeStale reports whether the server's refusal of a prepared statement may be due to a change since.
func mayBeStale(err error) bool {
	const resultTypeChanged, noSuchStatement, dataClass, analysisClass = "0A000", "26000", "22", "42"
	refusal, isRefusal := errors.AsType[*pgconn.PgError](err)
	return isRefusal && (refusal.Code == resultTypeChanged || refusal.Code == noSuchStatement ||
		strings.HasPrefix(refusal.Code, dataClass) || strings.HasPrefix(refusal.Code, analysisClass))
}
