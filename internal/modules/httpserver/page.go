package httpserver

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/json"
	"html/template"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/value"
)

//go:embed page.html
var pageTemplate string

// page renders the document for people. It has no script, and loads nothing from elsewhere.
func (r *reference) page(document *value.Map) ([]byte, error) {
	parsed, err := template.New("page").Funcs(template.FuncMap{"json": indentedJSON, "upper": strings.ToUpper}).Parse(pageTemplate)
	if err != nil {
		return nil, err
	}
	var page bytes.Buffer
	err = parsed.Execute(&page, struct {
		Title, Theme string
		Document     *value.Map
	}{cmp.Or(r.Title, document.Map("info").Text("title")), r.Theme, document})
	return page.Bytes(), err
}

func indentedJSON(v any) (string, error) {
	compact, err := value.AppendJSON(nil, v)
	if err != nil {
		return "", err
	}
	var indented bytes.Buffer
	err = json.Indent(&indented, compact, "", "  ")
	return indented.String(), err
}
