package httpsignature

import (
	"cmp"
	"errors"
	"net/url"
	"strings"

	"github.com/dunglas/httpsfv"
)

const maxComponents = 64

var errComponent = errors.New("the signature covers a component that the request lacks, or that is not supported")

// component returns a covered component as a manifest names it, and its value.
func component(request Request, item httpsfv.Item) (name, text string, _ error) {
	name, _ = item.Value.(string)
	scheme, rest, _ := strings.Cut(request.TargetURI, "://")
	authority, target, _ := strings.Cut(rest, "/")
	path, query, _ := strings.Cut("/"+target, "?")

	parameter, _ := item.Params.Get("name")
	if key, isNamed := parameter.(string); name == "@query-param" && isNamed && len(item.Params.Names()) == 1 {
		text, err := queryParameter(query, key)
		return name + `;name="` + key + `"`, text, err
	}
	if len(item.Params.Names()) > 0 {
		return "", "", errComponent
	}
	defaultPort := map[string]string{"http": ":80", "https": ":443"}[scheme]
	text, isDerived := map[string]string{
		"@method": request.Method, "@target-uri": request.TargetURI, "@scheme": scheme, "@request-target": "/" + target,
		"@authority": strings.TrimSuffix(strings.ToLower(authority), defaultPort), "@path": path, "@query": "?" + query,
	}[name]
	if !isDerived && !request.Headers.Has(name) {
		return "", "", errComponent
	}
	return name, cmp.Or(text, request.Headers.Text(name)), nil
}

// queryParameter follows section 2.2.8, in which a name and a value are decoded and then encoded anew.
func queryParameter(query, encodedName string) (string, error) {
	fields, queryErr := url.ParseQuery(query)
	name, nameErr := url.QueryUnescape(encodedName)
	if queryErr != nil || nameErr != nil || len(fields[name]) != 1 {
		return "", errComponent
	}
	return strings.NewReplacer("+", "%20", "%2A", "*", "~", "%7E").Replace(url.QueryEscape(fields[name][0])), nil
}
