package controllers

import (
	"encoding/json"
	"reflect"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/telo-operator/telo-operator/internal/plan"
)

// outputStatuses leaves a value that is the same as it is stored, however the API server has spelled it.
func outputStatuses(old map[string]apiextensionsv1.JSON, next plan.Outputs) map[string]apiextensionsv1.JSON {
	if !next.Known {
		return old
	}
	statuses := make(map[string]apiextensionsv1.JSON, len(next.Values))
	for name, data := range next.Values {
		statuses[name] = apiextensionsv1.JSON{Raw: data}
		if isSameJSON(old[name].Raw, data) {
			statuses[name] = old[name]
		}
	}
	return statuses
}

func isSameJSON(stored, reported json.RawMessage) bool {
	var a, b any
	return utiljson.Unmarshal(stored, &a) == nil && utiljson.Unmarshal(reported, &b) == nil && reflect.DeepEqual(a, b)
}
