package httpserver

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/telo-operator/telo-operator/internal/modules/httpdispatch"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// languages chooses the language of each request among those that the application serves.
type languages struct {
	// served has the application's own first.
	served []string
	// preferred is `preferredLanguages`, and intake makes its `request`.
	preferred kernel.Template
	intake    *intake
	// vary names the request headers that the choice depends on.
	vary string
}

func newLanguages(r *kernel.Resource) languages {
	written := r.Config().At("preferredLanguages")
	return languages{served: r.Languages(), preferred: kernel.NewTemplate(written), intake: headIntake(r, written), vary: varyOf(written)}
}

func varyOf(preferred any) string {
	headers := []string{"Accept-Language"}
	for _, path := range httpdispatch.Paths(preferred) {
		switch {
		case path[0] != "request":
		case len(path) == 1 || len(path) == 2 && path[1] == "headers":
			return "*"
		case path[1] == "headers":
			headers = append(headers, http.CanonicalHeaderKey(path[2]))
		case path[1] == "cookies":
			headers = append(headers, "Cookie")
		}
	}
	slices.Sort(headers)
	return strings.Join(slices.Compact(headers), ", ")
}

// readPreferences evaluates `preferredLanguages`, which comes before Accept-Language.
func readPreferences(ctx context.Context, x *exchange) error {
	l := &x.server.languages
	request, err := l.intake.read(ctx, x)
	if err != nil {
		return err
	}
	result, err := l.preferred.Eval(ctx, x.server.r.Scope().With("request", request))
	if err != nil {
		return err
	}
	tags, isList := result.([]any)
	for _, tag := range tags {
		text, isText := tag.(string)
		isList, x.lang = isList && isText, cmp.Or(x.lang, l.lookUp(text))
	}
	if !isList {
		return fault.New("ERR_PREFERRED_LANGUAGES_INVALID", "preferredLanguages must give a list of text, and gave %s", value.TypeName(result))
	}
	return nil
}

// lookUp returns the served language that is nearest to a tag (RFC 4647, 3.4), or "".
func (l *languages) lookUp(tag string) (nearest string) {
	for _, served := range l.served {
		covers := len(tag) >= len(served) && strings.EqualFold(tag[:len(served)], served) && (len(tag) == len(served) || tag[len(served)] == '-')
		if covers && len(served) > len(nearest) {
			nearest = served
		}
	}
	return nearest
}

// accepted returns the served language that an Accept-Language header likes best, or "".
func (l *languages) accepted(header string) (best string) {
	highest := 0.0
	for entry := range strings.SplitSeq(header, ",") {
		tag, weight, isWeighted := strings.Cut(strings.ToLower(strings.ReplaceAll(entry, " ", "")), ";q=")
		quality := 1.0
		if isWeighted {
			// A malformed weight is zero, which leaves its entry out.
			quality, _ = strconv.ParseFloat(weight, 64)
		}
		if served := l.lookUp(tag); served != "" && quality > highest && quality <= 1 {
			best, highest = served, quality
		}
	}
	return best
}

// language returns the request's language. Asking for it is what makes the response vary by it.
func (x *exchange) language() string {
	l := &x.server.languages
	if len(l.served) == 1 {
		return l.served[0]
	}
	if header := x.Header(); header["Content-Language"] == nil {
		x.lang = cmp.Or(x.lang, l.accepted(x.header("Accept-Language")), l.served[0])
		header.Set("Content-Language", x.lang)
		header.Add("Vary", l.vary)
	}
	return x.lang
}

// detailOf returns the text that a person is shown for a failure, in the request's language, or "".
func (x *exchange) detailOf(failure *fault.Error) string {
	r, own := x.server.r, x.server.languages.served[0]
	text, has := r.DisplayMessage(failure, own)
	if has && x.language() != own {
		text, _ = r.DisplayMessage(failure, x.lang)
	}
	return text
}
