package sqlite

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/internal/modules/sql"
	"github.com/telo-operator/telo-operator/internal/modules/sql/declared"
)

// link is a foreign key from the table Child to the table Parent.
type link struct {
	ID                 int64 `telo:"id"`
	Child, Parent      string
	Columns            string
	OnDelete, OnUpdate string
}

const linksQuery = `
SELECT k.id, s.name AS child, k."table" AS parent, group_concat(k."from", ',' ORDER BY k.seq) AS columns,
	k.on_delete AS onDelete, k.on_update AS onUpdate
FROM sqlite_schema s, pragma_foreign_key_list(s.name) k WHERE s.type = 'table' GROUP BY s.name, k.id`

// findForeignKey finds the key that a statement violated, of which SQLite says nothing. Mostly only one
// concerns the tables that the statement writes. Among several, a trial run tells.
func (d *database) findForeignKey(ctx context.Context, statement sql.Statement) sql.Violation {
	violation := sql.Violation{Sort: sql.ForeignKey}
	links, err := declared.Read[link](ctx, d, linksQuery)
	if err != nil {
		return violation
	}
	if statement.Text == commitText {
		// The key is a deferred one, and the transaction is still open.
		links = d.violated(ctx, links)
	} else if links = d.suspects(ctx, links, statement.Text); len(links) > 1 {
		links = d.tryOut(ctx, links, statement)
	}
	if len(links) > 0 {
		columns := strings.Split(links[0].Columns, ",")
		violation.Table = links[0].Child
		violation.Constraint = cmp.Or(d.writtenName(ctx, violation.Table, "foreign", columns), defaultName(violation.Table, columns, "fkey"))
	}
	return violation
}

// suspects returns the keys that a statement can violate: first those that hold on to a parent.
func (d *database) suspects(ctx context.Context, links []link, text string) []link {
	var planned intent
	err := d.guard(ctx, func() error {
		stmt, _, err := d.prepare(text, &planned)
		discard(stmt)
		return err
	})
	if err != nil {
		return nil
	}
	if strings.Contains(strings.ToUpper(text), "REPLACE") {
		planned.deletes = append(planned.deletes, planned.inserts...)
	}
	among := func(tables []string, table string) bool {
		return slices.ContainsFunc(tables, func(other string) bool { return strings.EqualFold(other, table) })
	}
	holds := func(action string) bool { return action == "NO ACTION" || action == "RESTRICT" }
	var ofParents, ofChildren []link
	for _, key := range links {
		switch {
		case among(planned.deletes, key.Parent) && holds(key.OnDelete), among(planned.updates, key.Parent) && holds(key.OnUpdate):
			ofParents = append(ofParents, key)
		case among(planned.inserts, key.Child), among(planned.updates, key.Child):
			ofChildren = append(ofChildren, key)
		}
	}
	return append(ofParents, ofChildren...)
}

var errTrialOver = errors.New("the trial is over")

// tryOut runs a statement without foreign keys, sees which of them do not hold then, and rolls it back.
func (d *database) tryOut(ctx context.Context, links []link, statement sql.Statement) (violated []link) {
	d.enforceForeignKeys(false)
	defer d.enforceForeignKeys(true)
	_ = d.Atomically(ctx, func() error {
		if _, err := d.execute(ctx, statement); err == nil {
			violated = d.violated(ctx, links)
		}
		return errTrialOver
	})
	return violated
}

// violated returns the first of the keys that some row does not satisfy, if any.
func (d *database) violated(ctx context.Context, links []link) []link {
	for _, key := range links {
		if d.lookUpText(ctx, "SELECT parent AS text FROM pragma_foreign_key_check(?) WHERE fkid = ? LIMIT 1", key.Child, key.ID) != "" {
			return []link{key}
		}
	}
	return nil
}
