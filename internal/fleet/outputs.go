package fleet

import (
	"encoding/json"

	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/telo-operator/telo-operator/effects"
)

// outputs leaves each value as the API server will give it back, so that status can tell whether it is news.
func (c *cleaner) outputs(outputs map[string]json.RawMessage) {
	size := 0
	for name, data := range outputs {
		size += len(name) + len(data)
	}
	c.require(size <= 2*effects.MaxOutputBytes)
	if c.invalid {
		return
	}
	for name, data := range outputs {
		var decoded any
		// The API server would drop a null.
		c.require(utiljson.Unmarshal(data, &decoded) == nil && decoded != nil && nestsWithin(decoded, effects.MaxOutputDepth))
		outputs[name], _ = json.Marshal(decoded) // It was decoded from JSON.
		c.size += itemCost/4 + len(name) + len(outputs[name])
	}
}

func nestsWithin(v any, depth int) bool {
	members, _ := v.([]any)
	fields, _ := v.(map[string]any)
	for _, field := range fields {
		members = append(members, field)
	}
	for _, member := range members {
		if depth == 0 || !nestsWithin(member, depth-1) {
			return false
		}
	}
	return true
}
