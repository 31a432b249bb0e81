package crud

import (
	"net/http"

	"github.com/telo-operator/telo-operator/internal/modules/httpdispatch"
	"github.com/telo-operator/telo-operator/internal/modules/sql"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// answer is what a route of an Api renders. Its status is 200 for any success.
type answer struct {
	status int
	body   *value.Map
	etag   string
}

func problem(status int, code, detail string, data any) answer {
	body, _ := httpdispatch.Problem{Status: status, Code: code, Detail: detail, Data: data}.Response().Body.(*value.Map)
	return answer{status: status, body: body}
}

// under returns the issues as a problem's data, with their pointers inside a part of the request.
func (all issues) under(part string) *value.Map {
	moved := make([]any, len(all))
	for i, found := range all {
		issue, _ := found.(*value.Map)
		moved[i] = issue.With("pointer", part+issue.Text("pointer"))
	}
	return value.MapOf("issues", moved)
}

// invalidBody answers as the server does for a body that its schema refuses.
func invalidBody(refused issues) answer {
	return problem(http.StatusBadRequest, fault.InputInvalid, "The request is not valid.", refused.under("/body"))
}

// refusedWrite tells a client what sort of rule its write broke, and no name from the database.
func (s *records) refusedWrite(status int, err error) answer {
	if status == http.StatusConflict {
		return problem(status, "ERR_CRUD_CONFLICT", "The change conflicts with another record.", value.MapOf("violation", sql.Violated(err)))
	}
	violation, _ := fault.From(err).Data.(*value.Map)
	var refused issues
	for _, property := range s.model.Properties {
		if sql.Violated(err) == sql.NotNull && violation.Text("column") == columnOf(property.Name) {
			refused.add(property.Name, "required", "missingProperty", property.Name)
			return invalidBody(refused)
		}
	}
	return invalidBody(issues{value.MapOf("pointer", "", "keyword", "invalid", "params", value.NewMap(0))})
}
