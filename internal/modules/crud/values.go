package crud

import (
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/internal/modules/datamodel"
	"github.com/telo-operator/telo-operator/internal/modules/sql"
	"github.com/telo-operator/telo-operator/internal/modules/sql/declared"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// selectList returns the SQL that reads some properties under their own names.
func selectList(properties []datamodel.Property, column func(property string) string) string {
	parts := make([]string, len(properties))
	for i, property := range properties {
		parts[i] = column(property.Name) + " AS " + sql.Quote(property.Name)
	}
	return strings.Join(parts, ", ")
}

func tableColumn(property string) string { return sql.Quote(columnOf(property)) }

// recordOf gives a row the types of a shape. A null that the shape does not admit is left out, or becomes
// an empty value if the property is required.
func recordOf(row *value.Map, shape datamodel.Shape) *value.Map {
	record := value.NewMap(len(shape.Properties))
	for _, property := range shape.Properties {
		switch stored := row.At(property.Name); {
		case stored != nil:
			record.Set(property.Name, fromStored(stored, property))
		case property.Nullable:
			record.Set(property.Name, nil)
		case property.Required:
			record.Set(property.Name, emptyValue(property.Types[0]))
		}
	}
	return record
}

func emptyValue(jsonType string) any {
	return map[string]any{
		datamodel.String: "", datamodel.Integer: 0.0, datamodel.Number: 0.0, datamodel.Boolean: false,
		datamodel.Array: []any{}, datamodel.Object: value.NewMap(0),
	}[jsonType]
}

// fromStored reads what a column cannot hold as it is: a boolean in a number, and JSON in text.
func fromStored(stored any, property datamodel.Property) any {
	if number, isNumber := value.AsFloat(stored); isNumber && property.Takes(datamodel.Boolean) && !property.Takes(datamodel.Integer, datamodel.Number) {
		return number != 0
	}
	if text, isText := stored.(string); isText && !property.Takes(datamodel.String) && property.Takes(datamodel.Array, datamodel.Object) {
		if parsed, err := value.ParseJSON([]byte(text)); err == nil {
			return parsed
		}
	}
	return stored
}

// toStored returns what to bind for a column.
func toStored(v any, column declared.Column) (any, error) {
	_, isList := v.([]any)
	_, isObject := v.(*value.Map)
	switch {
	case v == nil || column.Array:
		return v, nil
	case isList || isObject || column.Type == "json" || column.Type == "jsonb":
		text, err := value.AppendJSON(nil, v)
		return string(text), err
	case v == true && slices.Contains([]string{"smallint", "integer", "bigint"}, column.Type):
		return int64(1), nil
	case v == false && slices.Contains([]string{"smallint", "integer", "bigint"}, column.Type):
		return int64(0), nil
	}
	return v, nil
}

// asProperty reads a filter's value, which a query string gives as text, as one of a property's types.
func asProperty(v any, property datamodel.Property) (any, bool) {
	if text, isText := v.(string); isText && !property.Takes(datamodel.String) {
		parsed, err := value.ParseJSON([]byte(text))
		if err != nil {
			return nil, false
		}
		v = parsed
	}
	switch v.(type) {
	case string:
		return v, property.Takes(datamodel.String)
	case bool:
		return v, property.Takes(datamodel.Boolean)
	}
	if whole, isWhole := value.AsInt(v); isWhole {
		return whole, property.Takes(datamodel.Integer, datamodel.Number)
	}
	_, isNumber := value.AsFloat(v)
	return v, isNumber && property.Takes(datamodel.Number)
}

// mergePatch applies a JSON Merge Patch (RFC 7396).
func mergePatch(target, patch any) any {
	changes, isObject := patch.(*value.Map)
	if !isObject {
		return patch
	}
	original, _ := target.(*value.Map)
	merged := value.NewMap(0).Merge(original).Clone()
	var cleared []string
	for name, change := range changes.All() {
		if change == nil {
			cleared = append(cleared, name)
		} else {
			merged.Set(name, mergePatch(original.At(name), change))
		}
	}
	return merged.Without(cleared...)
}
