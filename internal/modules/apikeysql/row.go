package apikeysql

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/telo-operator/telo-operator/internal/modules/apikey"
	"github.com/telo-operator/telo-operator/internal/modules/sql"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const rowColumns = "key_id, digest, owner_type, owner_id, scopes, label, created_at, expires_at, revoked_at, revoked_by, last_used_at, rotated_from"

// row is a stored format, and Telo's.
type row struct {
	KeyID       string     `telo:"key_id"`
	Digest      string     `telo:"digest"`
	OwnerType   string     `telo:"owner_type"`
	OwnerID     string     `telo:"owner_id"`
	Scopes      string     `telo:"scopes"`
	Label       *string    `telo:"label"`
	CreatedAt   time.Time  `telo:"created_at"`
	ExpiresAt   *time.Time `telo:"expires_at"`
	RevokedAt   *time.Time `telo:"revoked_at"`
	RevokedBy   *string    `telo:"revoked_by"`
	LastUsedAt  *time.Time `telo:"last_used_at"`
	RotatedFrom *string    `telo:"rotated_from"`
	// Now is no column, but is read with them.
	Now time.Time `telo:"now"`
}

func recordOf(cells *value.Map) (record apikey.Record, err error) {
	damaged := func(what any) (apikey.Record, error) {
		return apikey.Record{}, fmt.Errorf("%w: in the row with key_id %q, %v", apikey.ErrDamaged, cells.Text("key_id"), what)
	}
	var r row
	if err := value.Decode(cells, &r); err != nil {
		return damaged(err)
	}
	record = apikey.Record{
		Digest: r.Digest, Owner: apikey.Owner{Type: r.OwnerType, ID: r.OwnerID}, Label: r.Label, CreatedAt: r.CreatedAt,
		ExpiresAt: r.ExpiresAt, RevokedAt: r.RevokedAt, RevokedBy: r.RevokedBy, LastUsedAt: r.LastUsedAt, ReadAt: r.Now,
	}
	if record.ID, err = uuid.Parse(r.KeyID); err != nil {
		return damaged("key_id is no UUID")
	}
	if r.OwnerID == "" || !slices.Contains([]string{apikey.User, apikey.Service, apikey.Organization}, r.OwnerType) {
		return damaged("owner_type and owner_id name no owner")
	}
	if json.Unmarshal([]byte(r.Scopes), &record.Scopes) != nil {
		return damaged("scopes is no JSON array of texts")
	}
	if r.RotatedFrom != nil {
		predecessor, err := uuid.Parse(*r.RotatedFrom)
		if err != nil {
			return damaged("rotated_from is no UUID")
		}
		record.RotatedFrom = &predecessor
	}
	return record, nil
}

// cellsOf returns the row of a new key, but for the columns that it is found by.
func cellsOf(record apikey.Record) (*value.Map, error) {
	scopes, err := value.Text(value.List(record.Scopes))
	cells := value.MapOf("digest", record.Digest, "owner_type", record.Owner.Type, "owner_id", record.Owner.ID, "scopes", scopes,
		"label", textCell(record.Label), "created_at", sql.Timestamp(record.CreatedAt))
	if record.RotatedFrom != nil {
		cells.Set("rotated_from", record.RotatedFrom.String())
	}
	return cells.Merge(endingCells(record)), err
}

// endingCells returns the columns that say how a key ends. They are written together, so that ends_at stays true.
func endingCells(record apikey.Record) *value.Map {
	return value.MapOf("expires_at", timeCell(record.ExpiresAt), "revoked_at", timeCell(record.RevokedAt),
		"revoked_by", textCell(record.RevokedBy), "ends_at", timeCell(endOf(record)))
}

func endOf(record apikey.Record) *time.Time { return earlier(record.ExpiresAt, record.RevokedAt) }

// earlier takes nil as never.
func earlier(a, b *time.Time) *time.Time {
	if a == nil || (b != nil && b.Before(*a)) {
		return b
	}
	return a
}

func textCell(text *string) any {
	if text == nil {
		return nil
	}
	return *text
}

func timeCell(at *time.Time) any {
	if at == nil {
		return nil
	}
	return sql.Timestamp(*at)
}
