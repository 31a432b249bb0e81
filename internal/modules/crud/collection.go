package crud

import (
	"context"
	"slices"

	"github.com/telo-operator/telo-operator/internal/modules/datamodel"
	"github.com/telo-operator/telo-operator/internal/modules/sql/declared"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// collection is the instance of a Crud.Collection.
type collection struct {
	*datamodel.Collection
	table *declared.Table
}

func newCollection(_ context.Context, r *kernel.Resource) (kernel.Instance, error) {
	described, err := datamodel.Read(r.Config(), r.Program().Resolve)
	if err != nil {
		return nil, err
	}
	var config struct{ Table *kernel.Ref }
	if err := value.Decode(r.Config(), &config); err != nil {
		return nil, err
	}
	table, err := kernel.As[*declared.Table](config.Table)
	if err != nil {
		return nil, err
	}
	keyed := map[string]bool{}
	for _, name := range table.RowColumns() {
		column, _ := table.Column(name)
		keyed[name] = column.PrimaryKey
	}
	return &collection{described, table}, problemsOf(described, keyed).Refusal(r.Declaration())
}

func checkCollection(written *program.Resource) error {
	described := datamodel.ReadWritten(written)
	if described == nil {
		return nil
	}
	return problemsOf(described, writtenColumns(tableOf(described))).Diagnostics(written)
}

// tableOf returns the fields of a collection's table as they are written, or nil if they are not known.
func tableOf(c *datamodel.Collection) *value.Map { return tableFields(c.Field("table")) }

func tableFields(reference any) *value.Map {
	if table := datamodel.Declaration(reference); table != nil && table.Kind.Is("builtin.sql/Table") && table.Kind.Body == nil {
		return table.Config
	}
	return nil
}

// writtenColumns says of each column whether it is the primary key. It returns nil if some of that is computed.
func writtenColumns(table *value.Map) map[string]bool {
	columns := table.Map("columns")
	if columns == nil {
		return nil
	}
	keyed := map[string]bool{}
	for name := range columns.All() {
		if columns.Map(name) == nil || !program.IsWrittenOut(columns.Map(name).At("primaryKey")) {
			return nil
		}
		keyed[name] = columns.Map(name).At("primaryKey") == true
	}
	return keyed
}

// problemsOf adds to the rules of the data model those of the shapes and the table. keyed is as
// writtenColumns gives it.
func problemsOf(c *datamodel.Collection, keyed map[string]bool) datamodel.Problems {
	found := c.Problems()
	for _, name := range []string{"list", "create", "update"} {
		checkShape(&found, c, name)
	}
	if keyed == nil {
		return found
	}
	for _, property := range c.Model.Properties {
		if _, stored := keyed[columnOf(property.Name)]; !stored {
			found.Add("CRUD_COLLECTION_PROPERTY_UNKNOWN_COLUMN", []string{"model"}, "the table's `columns` lack '%s', for the property '%s'", columnOf(property.Name), property.Name)
		}
	}
	if !keyed[idColumn] {
		found.Add("CRUD_COLLECTION_TABLE_KEY_NOT_PRIMARY", []string{"table"}, "the table needs the column `id` as its primaryKey")
	}
	for _, name := range c.Relations() {
		checkForeignKeys(&found, c, name)
	}
	return found
}

func checkShape(found *datamodel.Problems, c *datamodel.Collection, name string) {
	shape, path := c.Shape(name), []string{"schemas", name}
	key, hasKey := shape.Property(idColumn)
	if name == "list" && !key.Required {
		found.Add("CRUD_COLLECTION_KEY_UNDECLARED", path, "a row must have `id` among its properties, and required")
	}
	if name != "list" && hasKey {
		found.Add("CRUD_COLLECTION_KEY_WRITABLE", path, "a body may not have `id`, which the table gives and the path names")
	}
	if name != "list" && shape.Document.At("additionalProperties") != false {
		found.Add("CRUD_COLLECTION_WRITE_SHAPE_OPEN", path, "a body needs `additionalProperties: false`")
	}
	for _, property := range shape.Properties {
		read, known := c.Model.Property(property.Name)
		switch {
		case !known:
			found.Add("CRUD_COLLECTION_PROPERTY_NOT_READABLE", path, "the model has no property '%s'", property.Name)
		case isTyped(shape, property.Name) && isTyped(c.Model, property.Name) && !datamodel.SameTypes(property.Types, read.Types):
			found.Add("CRUD_COLLECTION_PROPERTY_TYPE_DIFFERS", path, "'%s' has another type in the model", property.Name)
		case name == "update" && property.Required && !read.Required:
			found.Add("CRUD_COLLECTION_UPDATE_REQUIRES_OPTIONAL", path, "'%s' is required here and not in the model, so a record that was read could be refused when sent back", property.Name)
		}
	}
}

// isTyped tells a written `type` from one that follows from listed values, where 1 may be an integer or a number.
func isTyped(shape datamodel.Shape, property string) bool {
	return shape.Document.Map("properties").Map(property).Has("type")
}

// checkForeignKeys compares a relation with each foreign key that its column is in, by the tables' own names.
func checkForeignKeys(found *datamodel.Problems, c *datamodel.Collection, property string) {
	target := c.Related(property)
	if target == nil {
		return
	}
	wanted, keys := tableOf(target).Text("table"), tableOf(c).Map("foreignKeys")
	for name := range keys.All() {
		references := keys.Map(name).Map("references")
		table, columns := tableFields(references.At("table")).Text("table"), references.List("columns")
		position := slices.Index(keys.Map(name).List("columns"), any(columnOf(property)))
		if wanted == "" || table == "" || position < 0 || position >= len(columns) || !program.IsWrittenOut(columns) {
			continue
		}
		if table != wanted || columns[position] != columnOf(target.Key) {
			found.Add("CRUD_COLLECTION_RELATION_FOREIGN_KEY_MISMATCH", []string{"relations", property},
				"it points at %s.%s, and the foreign key '%s' at %s.%v", wanted, columnOf(target.Key), name, table, columns[position])
		}
	}
}
