package crud

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/internal/modules/datamodel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const (
	defaultLimit, maxLimit = 25, 100
	// maxListed bounds the values of an `in`, well below what a statement can bind.
	maxListed = 1000
)

// listRequest is a call for a page, as it was sent.
type listRequest struct {
	Filters               []filter
	Sort                  []order
	Facet, Search, Cursor *string
	Limit                 *int64
	Scope                 *value.Map
}

// filter has no operator for equality, until it is accepted.
type filter struct {
	Property, Operator string
	Value              any
	// typed holds the values of an accepted filter.
	typed []any
}

// parameter returns the filter's name in a query string.
func (f filter) parameter() string {
	if f.Operator == "" {
		return f.Property
	}
	return f.Property + "." + f.Operator
}

type order struct{ Property, Direction string }

// requestOf reads a query string, whose reserved parameters the route has checked.
func requestOf(query *value.Map) (listRequest, error) {
	var request listRequest
	if err := value.Decode(query.Without("filters", "sort", "scope"), &request); err != nil {
		return request, err
	}
	for parameter, v := range query.All() {
		if datamodel.IsReserved(parameter) {
			continue
		}
		sent := filter{Property: parameter, Value: v}
		if dot := strings.LastIndexByte(parameter, '.'); dot >= 0 && dot < len(parameter)-1 {
			sent.Property, sent.Operator = parameter[:dot], parameter[dot+1:]
		}
		request.Filters = append(request.Filters, sent)
	}
	if query.Has("sort") {
		for written := range strings.SplitSeq(query.Text("sort"), ",") {
			name, descends := strings.CutPrefix(written, "-")
			request.Sort = append(request.Sort, order{name, map[bool]string{true: "desc", false: "asc"}[descends]})
		}
	}
	return request, nil
}

// page is a request that has been accepted.
type page struct {
	filters []filter
	search  string
	// by is the property that orders the page. facet is set if its values are wanted.
	by              string
	descends, facet bool
	limit           int
	// after is where the page before ended: its last value, and for rows their last key too.
	after []any
}

// cursorOwner names the list that a cursor belongs to.
func (p page) cursorOwner() string {
	switch {
	case p.facet:
		return "#" + p.by
	case p.descends:
		return "-" + p.by
	}
	return "+" + p.by
}

func (p page) cursor(position ...any) (string, error) {
	text, err := value.AppendJSON(nil, append([]any{p.cursorOwner()}, position...))
	return base64.RawURLEncoding.EncodeToString(text), err
}

// readCursor returns nil for a cursor that this list has not issued.
func (p page) readCursor(cursor string) []any {
	text, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil {
		return nil
	}
	parsed, _ := value.ParseJSON(text)
	parts, _ := parsed.([]any)
	isNested := func(part any) bool {
		_, isList := part.([]any)
		_, isObject := part.(*value.Map)
		return isList || isObject
	}
	if len(parts) != map[bool]int{true: 2, false: 3}[p.facet] || slices.ContainsFunc(parts, isNested) || parts[0] != p.cursorOwner() || parts[len(parts)-1] == nil {
		return nil
	}
	return parts[1:]
}

// issues are the reasons why a request is refused, as a client is told of them.
type issues []any

func (all *issues) add(parameter, keyword string, params ...any) {
	pointer := "/" + strings.NewReplacer("~", "~0", "/", "~1").Replace(parameter)
	*all = append(*all, value.MapOf("pointer", pointer, "keyword", keyword, "params", value.MapOf(params...)))
}

func (all *issues) addUnknown(parameter string) {
	all.add(parameter, "additionalProperties", "additionalProperty", parameter)
}

// addUnlisted refuses a property that is not among the choices, which are listed after each of the prefixes.
func (all *issues) addUnlisted(parameter string, choices []datamodel.Choice, prefixes ...string) {
	var allowed []any
	for _, choice := range choices {
		for _, prefix := range prefixes {
			allowed = append(allowed, prefix+choice.Property)
		}
	}
	if allowed == nil {
		all.add(parameter, "invalid")
	} else {
		all.add(parameter, "enum", "allowedValues", allowed)
	}
}

// accept holds a request to the declared query, and finds all that is wrong with it.
func (l *lister) accept(request listRequest) (page, issues) {
	var refused issues
	accepted := page{by: l.key, limit: defaultLimit}
	for _, sent := range request.Filters {
		if typed, ok := l.acceptFilter(sent, request.Scope, &refused); ok {
			accepted.filters = append(accepted.filters, typed)
		}
	}
	if request.Search != nil {
		accepted.search = *request.Search
		if len(l.query.Search.Properties) == 0 {
			refused.addUnknown("search")
		}
	}
	switch limit := request.Limit; {
	case limit == nil:
	case *limit < 1:
		refused.add("limit", "minimum", "comparison", ">=", "limit", int64(1))
	case *limit > maxLimit:
		refused.add("limit", "maximum", "comparison", "<=", "limit", int64(maxLimit))
	default:
		accepted.limit = int(*limit)
	}
	before := len(refused)
	l.acceptOrder(request, &accepted, &refused)
	if request.Cursor != nil && len(refused) == before {
		if accepted.after = accepted.readCursor(*request.Cursor); accepted.after == nil {
			refused.add("cursor", "invalid")
		}
	}
	return accepted, refused
}

func (l *lister) acceptOrder(request listRequest, accepted *page, refused *issues) {
	switch {
	case request.Facet != nil:
		accepted.by, accepted.facet = *request.Facet, true
		if !slices.Contains(l.query.Facets, datamodel.Choice{Property: accepted.by}) {
			refused.addUnlisted("facet", l.query.Facets, "")
		}
		if len(request.Sort) > 0 {
			refused.addUnknown("sort")
		}
	case len(request.Sort) > 1:
		refused.add("sort", "maxItems", "limit", int64(1))
	case len(request.Sort) == 1:
		accepted.by, accepted.descends = request.Sort[0].Property, request.Sort[0].Direction == "desc"
		if !slices.Contains(l.query.Sort, datamodel.Choice{Property: accepted.by}) {
			refused.addUnlisted("sort", l.query.Sort, "", "-")
		}
	}
}

// acceptFilter returns the filter with its operator, and with a list of typed values.
func (l *lister) acceptFilter(sent filter, scope *value.Map, refused *issues) (filter, bool) {
	operator := cmp.Or(sent.Operator, "eq")
	if sent.Operator == "eq" || scope.Has(sent.Property) || !slices.Contains(l.query.Filters, datamodel.Filter{Property: sent.Property, Operator: operator}) {
		refused.addUnknown(sent.parameter())
		return filter{}, false
	}
	values, isList := sent.Value.([]any)
	if !isList {
		values = []any{sent.Value}
	}
	switch {
	case operator == "in" && len(values) > maxListed:
		refused.add(sent.parameter(), "maxItems", "limit", int64(maxListed))
		return filter{}, false
	case operator != "in" && len(values) != 1:
		refused.add(sent.parameter(), "maxItems", "limit", int64(1))
		return filter{}, false
	}
	property, _ := l.model.Property(sent.Property)
	if own := map[string]string{"absent": datamodel.Boolean, "contains": datamodel.String}[operator]; own != "" {
		property.Types = []string{own}
	}
	typed := make([]any, len(values))
	for i, v := range values {
		var fits bool
		if typed[i], fits = asProperty(v, property); !fits {
			refused.add(sent.parameter(), "type", "type", cmp.Or(strings.Join(property.Types, ","), datamodel.String))
			return filter{}, false
		}
	}
	return filter{Property: sent.Property, Operator: operator, typed: typed}, true
}
