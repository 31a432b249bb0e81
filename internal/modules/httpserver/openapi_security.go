package httpserver

import (
	"net/http"
	"strconv"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
	"github.com/telo-operator/telo-operator/kernel/value"
)

var unfitForComponent = lazy.Regexp(`[^\w.-]`)

// describe adds to an operation what its access asks for and may answer, and to schemes what that refers to.
func (a *access) describe(operation, schemes *value.Map) {
	if a == nil {
		return
	}
	var security []any
	for _, entry := range a.verifiers {
		if described := entry.source.OpenAPI; described != nil && len(entry.source.Schemes) > 0 {
			security = append(security, value.MapOf(addScheme(schemes, entry.source.Schemes[0], described), []any{}))
		}
	}
	if security != nil {
		if !a.deniesAnonymous() {
			security = append(security, value.NewMap(0))
		}
		operation.Set("security", security)
	}
	responses := operation.Map("responses")
	mayAnswer := func(status int, may bool) {
		if key := strconv.Itoa(status); may && !responses.Has(key) {
			responses.Set(key, value.MapOf("description", http.StatusText(status)))
		}
	}
	mayAnswer(http.StatusUnauthorized, a.verifiers != nil)
	mayAnswer(http.StatusForbidden, a.policy != nil)
	mayAnswer(http.StatusTooManyRequests, a.throttle != nil)
}

// addScheme returns the name under which schemes has a description. It numbers a name that is another's.
func addScheme(schemes *value.Map, wanted string, described *value.Map) string {
	wanted = unfitForComponent().ReplaceAllString(wanted, "_")
	name := wanted
	for number := 2; schemes.Has(name) && !value.Equal(schemes.At(name), described); number++ {
		name = wanted + strconv.Itoa(number)
	}
	schemes.Set(name, described)
	return name
}
