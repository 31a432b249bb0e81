package remote

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
	"github.com/telo-operator/telo-operator/kernel/manifest"
)

// publishedText makes the telo.yaml of an artifact. That differs from its source in two ways: it lists
// the layers, and its partial files follow it, since Telo reads no `include` from a registry. Only the
// header is written anew, and only if it must be.
type publishedText struct {
	entry    manifest.Source
	header   *manifest.Node
	partials []manifest.Source
}

// layerEntry is an item of `layers`.
type layerEntry struct {
	Role      string `yaml:"role"`
	Blob      string `yaml:"blob"`
	Integrity string `yaml:"integrity"`
}

func readPublished(entry manifest.Source) (*publishedText, error) {
	documents, err := new(manifest.Parser).Parse(entry.String(), []byte(strings.Join(entry.Lines(), "\n")))
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(documents, isHeader)
	if at < 0 {
		return nil, fmt.Errorf("%s has no Telo.Library", entry)
	}
	t := &publishedText{entry: entry, header: documents[at]}
	included, err := entry.Select(textsOf(t.header.Get("include")))
	for _, file := range included {
		if file != entry && !slices.Contains(t.partials, file) {
			t.partials = append(t.partials, file)
		}
	}
	return t, err
}

func textsOf(list *manifest.Node) (texts []string) {
	for _, item := range list.Elements() {
		texts = append(texts, item.Text())
	}
	return texts
}

func (t *publishedText) isPartial(name string) bool {
	return slices.Contains(t.partials, manifest.Source{Bundle: t.entry.Bundle, Path: path.Join(path.Dir(t.entry.Path), name)})
}

// documentMarker can mean nothing else, not even inside a scalar.
var documentMarker = lazy.Regexp(`^(---|\.\.\.)(\s|$)`)

func (t *publishedText) render(layers []layerEntry) ([]byte, error) {
	lines := t.entry.Lines()
	if layers == nil && t.header.Get("include") == nil && t.header.Get("layers") == nil {
		return []byte(strings.Join(lines, "\n")), nil
	}
	start, end := t.header.At.Line-1, t.header.At.Line
	for start > 0 && !documentMarker().MatchString(lines[start]) {
		start--
	}
	for end < len(lines) && !documentMarker().MatchString(lines[end]) {
		end++
	}
	header, err := rewriteHeader(strings.Join(lines[start:end], "\n")+"\n", layers)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", t.header.At, err)
	}
	if start > 0 {
		header = "---\n" + header
	}
	text := strings.Join(slices.Concat(lines[:start], []string{strings.TrimSuffix(header, "\n")}, lines[end:]), "\n")
	for _, partial := range t.partials {
		text = strings.TrimSuffix(text, "\n") + "\n---\n" + strings.TrimPrefix(strings.Join(partial.Lines(), "\n"), "---\n")
	}
	return []byte(strings.TrimSuffix(text, "\n") + "\n"), nil
}

func rewriteHeader(text string, layers []layerEntry) (string, error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		return "", err
	}
	header := document.Content[0]
	var kept []*yaml.Node
	for field := range slices.Chunk(header.Content, 2) {
		if key := field[0].Value; key != "include" && key != "layers" {
			kept = append(kept, field...)
		}
	}
	if layers != nil {
		var index yaml.Node
		if err := index.Encode(map[string][]layerEntry{"layers": layers}); err != nil {
			return "", err
		}
		kept = append(kept, index.Content...)
	}
	header.Content = kept
	var written bytes.Buffer
	encoder := yaml.NewEncoder(&written)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(&document), encoder.Close())
	return written.String(), err
}
