package expr

// Member returns the type of a list's items or of a map's values, and whether t is sure to be a map.
func (t Type) Member(env Env) (member Type, isMap bool) {
	t = env.follow(t)
	switch schema := t.schema(); {
	case schema.Text("type") == "array":
		return t.Item(), false
	case schema.Text("type") != "object":
		return Type{}, false
	case schema.Map("additionalProperties") == nil || schema.Has("properties") || schema.Has("patternProperties"):
		return Type{}, true
	default:
		return t.child(schema.At("additionalProperties")), true
	}
}
