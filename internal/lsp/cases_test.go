package lsp

import (
	"cmp"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.lsp.dev/protocol"
	"go.yaml.in/yaml/v4"
)

// editCase is an edit of one file of testdata/shop, and what the server must then answer.
type editCase struct {
	Name, File string
	// The edit replaces Old by New, appends a document, or replaces the whole file. Also is a second edit.
	Old, New, Append, Whole string
	Also                    *editCase

	// Completion must offer some labels and lack others, or offer only these, in order. Picking one writes a line.
	Offers, Lacks, Only []string
	Pick, Writes        string
	// Hover shows these texts. Definition leads to these files, each with the text that starts there.
	Shows, Leads []string
	Code, Fixed  string
}

func (c editCase) edit(t *testing.T, content string) string {
	if c.Also != nil {
		content = c.Also.edit(t, content)
	}
	switch {
	case c.Whole != "":
		return c.Whole
	case c.Append != "":
		return content + "---\n" + c.Append + "\n"
	}
	require.Equal(t, 1, strings.Count(content, c.Old), "the file must hold %q once", c.Old)
	return strings.Replace(content, c.Old, c.New, 1)
}

func shop(t testing.TB) map[string]string {
	files, folder := map[string]string{}, os.DirFS("testdata/shop")
	require.NoError(t, fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var data []byte
			data, err = fs.ReadFile(folder, name)
			files[name] = string(data)
		}
		return err
	}))
	return files
}

// layout is a way to store the files of an application.
type layout struct {
	name string
	// store returns the stored files, and holder names the one that holds a file.
	store  func(files map[string]string) map[string]string
	holder func(name string) string
}

func eachFile(convert func(string) string) func(map[string]string) map[string]string {
	return func(files map[string]string) map[string]string {
		stored := map[string]string{}
		for name, content := range files {
			stored[name] = convert(content)
		}
		return stored
	}
}

func withCRLF(content string) string { return strings.ReplaceAll(content, "\n", "\r\n") }

func indented(content string, width int) string {
	var lines strings.Builder
	for line := range strings.SplitSeq(strings.TrimSuffix(content, "\n"), "\n") {
		lines.WriteString(strings.Repeat(" ", width) + line + "\n")
	}
	return lines.String()
}

func asObject(files map[string]string) string {
	var object strings.Builder
	object.WriteString("kind: Namespace\n---\napiVersion: telo.run/v1alpha1\nkind: TeloApplication\nmetadata: { name: shop }\nspec:\n  files:\n")
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if name != "telo.yaml" {
			object.WriteString("    " + name + ": |\n" + indented(files[name], 6))
		}
	}
	return object.String() + "  manifest: |\n" + indented(files["telo.yaml"], 4) + "  replicas: 1\n"
}

var layouts = []layout{
	{"files", eachFile(strings.Clone), strings.Clone},
	// U+2028 ends a line for the compiler, and not for the editor.
	{"windows", eachFile(func(content string) string { return withCRLF("\ufeff# 😀\u2028# Saved elsewhere.\n" + content) }), strings.Clone},
	{
		"object", func(files map[string]string) map[string]string {
			return map[string]string{"app.yaml": withCRLF(asObject(files))}
		},
		func(string) string { return "app.yaml" },
	},
}

// scene is a case in a layout, with the edited file open and unsaved.
type scene struct {
	*editor
	editCase
	layout
	// file is the open one. marked is its text with the case's marks, and content without.
	file, marked, content string
}

var withoutMarks = strings.NewReplacer("▮", "", "«", "", "»", "")

func (s scene) stored(t *testing.T, c editCase) string {
	files, name := shop(t), cmp.Or(c.File, "telo.yaml")
	files[name] = c.edit(t, files[name])
	return s.store(files)[s.file]
}

// position returns where a mark stands in the content.
func (s scene) position(mark string) protocol.Position {
	before, _, _ := strings.Cut(s.marked, mark)
	return positionIn(s.content, len(withoutMarks.Replace(before)))
}

func runCases(t *testing.T, file string, run func(t *testing.T, s scene)) {
	data, err := os.ReadFile(file)
	require.NoError(t, err)
	var cases []editCase
	require.NoError(t, yaml.Load(data, &cases, yaml.WithKnownFields()))
	require.NotEmpty(t, cases)
	for _, l := range layouts {
		e := newEditor(t, Options{}, l.store(shop(t)))
		for _, c := range cases {
			t.Run(c.Name+"/"+l.name, func(t *testing.T) {
				e.t = t
				s := scene{editor: e, editCase: c, layout: l, file: l.holder(cmp.Or(c.File, "telo.yaml"))}
				s.marked = s.stored(t, c)
				s.content = withoutMarks.Replace(s.marked)
				s.set(s.file, s.content)
				defer s.close(s.file)
				run(t, s)
			})
		}
	}
}

func TestTheShopHasNoProblem(t *testing.T) {
	for _, l := range layouts {
		files := l.store(shop(t))
		e := newEditor(t, Options{}, files)
		for name, content := range files {
			e.set(name, content)
			assert.Empty(t, e.diagnostics(name), "%s: %s", l.name, name)
		}
	}
}

func TestCompletion(t *testing.T) {
	runCases(t, "testdata/completion.yaml", func(t *testing.T, s scene) {
		cursor := s.position("▮")
		items, labels := s.complete(s.file, cursor), []string{}
		for _, item := range items {
			labels = append(labels, item.Label)
		}
		assert.Subset(t, labels, s.Offers)
		for _, label := range s.Lacks {
			assert.NotContains(t, labels, label)
		}
		if s.Only != nil {
			assert.Equal(t, s.Only, labels)
		}
		if s.Pick != "" {
			require.Contains(t, labels, s.Pick)
			result := applied(s.content, *items[slices.Index(labels, s.Pick)].TextEdit.(*protocol.TextEdit))
			line := strings.TrimSuffix(strings.Split(result, "\n")[cursor.Line], "\r")
			assert.Equal(t, strings.TrimLeft(s.Writes, " "), strings.TrimLeft(line, " "))
		}
	})
}

func TestHoverAndDefinition(t *testing.T) {
	runCases(t, "testdata/navigation.yaml", func(t *testing.T, s scene) {
		shown := s.hover(s.file, s.position("▮"))
		assert.Equal(t, s.Shows == nil, shown == "", shown)
		for _, part := range s.Shows {
			assert.Contains(t, shown, part)
		}

		locations := s.define(s.file, s.position("▮"))
		require.Len(t, locations, len(s.Leads))
		for i, lead := range s.Leads {
			name, start, _ := strings.Cut(lead, ": ")
			name = s.holder(name)
			assert.Equal(t, s.uri(name), locations[i].URI)
			// An editor leaves out the byte order mark of a file that it opens.
			content := strings.TrimPrefix(s.store(shop(t))[name], "\ufeff")
			if name == s.file {
				content = s.content
			}
			found := content[offsetIn(content, locations[i].Range.Start):]
			if strings.HasPrefix(found, "# 😀") {
				_, found, _ = strings.Cut(found, "\n")
			}
			assert.Equal(t, start, found[:min(len(found), len(start))])
		}
	})
}

func TestDiagnosticsAndTheirFixes(t *testing.T) {
	runCases(t, "testdata/fixes.yaml", func(t *testing.T, s scene) {
		list := s.diagnostics(s.file)
		i := slices.Index(codesOf(list), s.Code)
		require.GreaterOrEqual(t, i, 0, "%+v", list)
		problem := list[i]
		assert.Equal(t, protocol.Range{Start: s.position("«"), End: s.position("»")}, problem.Range)

		actions, err := s.CodeAction(t.Context(), &protocol.CodeActionParams{TextDocument: s.document(s.file), Range: problem.Range})
		require.NoError(t, err)
		actions = slices.DeleteFunc(actions, func(action protocol.CommandOrCodeAction) bool {
			return action.(*protocol.CodeAction).Diagnostics[0].Message != problem.Message
		})
		if s.Fixed == "" {
			assert.Empty(t, actions)
			return
		}
		require.Len(t, actions, 1, problem.Message)
		result, mended := applied(s.content, actions[0].(*protocol.CodeAction).Edit.Changes[s.uri(s.file)][0]), s.editCase
		mended.New = s.Fixed
		require.Equal(t, s.stored(t, mended), result)
		s.set(s.file, result)
		assert.NotContains(t, codesOf(s.diagnostics(s.file)), s.Code)
	})
}
