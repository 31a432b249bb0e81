package analysis

import (
	"slices"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/schema"
)

// typeParameters has every value type, with the names of its parameters.
var typeParameters = map[string][]string{
	schema.BytesType: nil, schema.DurationType: nil, schema.TimestampType: nil, schema.Uint64Type: nil,
	schema.TCPPortType: nil, schema.UDPPortType: nil,
	schema.StreamType: {"of"}, schema.HostPathType: {"entry"}, schema.URLType: {"scheme"},
}

func (a annotation) checkTypeArguments() {
	const invalid = "X_TELO_TYPE_ARGUMENT_INVALID"
	name, entries := a.Value.Get("name").Text(), []string{"file", "directory"}
	for _, argument := range a.Value.Without("name").Fields {
		switch text, parameters := argument.Value.Text(), typeParameters[name]; {
		case !slices.Contains(parameters, argument.Key):
			has := "it has none"
			if parameters != nil {
				has = "it has " + quoted(parameters)
			}
			a.fail("X_TELO_TYPE_ARGUMENT_UNKNOWN", argument.At, "%s: '%s' declares no type parameter '%s'; %s", a, name, argument.Key, has)
		case argument.Key == "of" && text != "":
			a.checkValueTypeName(text, argument.Value.At)
		case argument.Key == "entry" && !slices.Contains(entries, text):
			a.fixedBy(fault.Nearest(text, entries)).fail(invalid, argument.Value.At, "%s: 'entry' is one of %s%s", a, quoted(entries), fault.Hint(text, entries))
		case argument.Key == "scheme" && argument.Value.Shape != manifest.Map:
			a.fail(invalid, argument.Value.At, "%s: 'scheme' is a schema, such as { enum: [http, https] }", a)
		}
	}
}
