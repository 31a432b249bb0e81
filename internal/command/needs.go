package command

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

func newNeedsCommand(s *session) *cobra.Command {
	command := &cobra.Command{
		Use: "needs", Short: "List what the environment must fulfil",
		RunE: func(*cobra.Command, []string) error { return usageErrorf("write: telo needs report PATH") },
	}
	command.AddCommand(&cobra.Command{
		Use: "report PATH", Short: "List the needs that no import supplies",
		Long:    "List the needs that no import supplies, with the variable of each field and none of their values.\n\n" + aboutPaths,
		Example: "  telo needs report ./app -o json",
		Args:    somePaths, ValidArgsFunction: completeManifests, RunE: interruptibly(s.reportNeeds),
	})
	return command
}

// reportNeeds lists the needs that the environment must fulfil, and none of their values.
func (s *session) reportNeeds(ctx context.Context, paths []string) error {
	if len(paths) > 1 {
		return errors.New("needs report takes one PATH")
	}
	a, err := s.loadOne(ctx, paths[0], s.newCompiler(), false)
	if err != nil {
		return err
	}
	entries := []any{}
	for _, need := range a.OpenNeeds() {
		entries = append(entries, describeNeed(need, a.Root))
	}
	if s.output == jsonFormat {
		encoded, err := value.AppendJSON(nil, value.MapOf("reportVersion", 1.0, "needs", entries))
		s.stdout.printf("%s\n", encoded)
		return err
	}
	for i, entry := range entries {
		if i > 0 {
			s.stdout.printf("\n")
		}
		described, _ := entry.(*value.Map)
		s.stdout.printf("%s\n", printable(needAsText(described)))
	}
	return nil
}

// describeNeed returns an entry of Telo's needs report, version 1.
func describeNeed(need program.OpenNeed, root *program.Module) *value.Map {
	fields := value.NewMap(0)
	for _, field := range need.Kind.NeedType.Fields {
		variable, chosen := need.Env(field.Name)
		fields.Set(field.Name, value.MapOf("env", variable, "envSource", map[bool]string{true: "bound", false: "derived"}[chosen],
			"required", field.Required, "sensitive", field.Sensitive || mayHoldPassword(field, need)))
	}
	asked := need.Given.Need
	var version any
	if asked.Version != "" {
		version = asked.Version
	}
	return value.MapOf(
		"path", need.Path, "declaredBy", locationOf(need.Block.Module, root),
		"type", value.MapOf("module", locationOf(need.Kind.Module, root), "name", need.Kind.Name),
		"version", version, "features", append([]any{}, value.List(asked.Features)...), "parameters", asked.Parameters,
		"optional", need.Given.Optional, "fields", fields)
}

func mayHoldPassword(field *program.NeedField, need program.OpenNeed) bool {
	isURL := field.Declaration.Text("x-telo-type") == "Telo.Url" || field.Declaration.Map("x-telo-type").Text("name") == "Telo.Url"
	return isURL && need.Kind.ID != program.PublicURL
}

var versionAndPin = lazy.Regexp(`(@[^/]*|#.*)$`)

// locationOf names a module without its version: by its reference, or by its path from the application's folder.
func locationOf(module, root *program.Module) string {
	switch source := module.Source; {
	case module.Builtin != nil && module.Name == "Telo":
		return module.Name
	case module.Builtin != nil:
		return "oci://ghcr.io/telorun/" + module.Builtin.Name
	case source.Bundle != root.Source.Bundle:
		return versionAndPin().ReplaceAllString(source.Bundle.Origin, "")
	case module == root:
		return "./"
	default:
		relative, _ := filepath.Rel(filepath.Dir(root.Source.Path), source.Path)
		return "./" + strings.TrimSuffix(filepath.ToSlash(relative), "/"+manifest.DefaultFile)
	}
}

func needAsText(need *value.Map) string {
	lines := []string{need.Text("path") + "  " + need.Map("type").Text("name") + " (" + need.Map("type").Text("module") + ")"}
	if need.At("optional") == true {
		lines[0] += "  optional"
	}
	lines = append(lines, "declared by "+need.Text("declaredBy"))
	for _, key := range []string{"version", "features", "parameters"} {
		if shown, _ := value.Text(need.At(key)); !slices.Contains([]string{"", "null", "[]", "{}"}, shown) {
			lines = append(lines, key+" "+shown)
		}
	}
	for name := range need.Map("fields").All() {
		field := need.Map("fields").Map(name)
		notes := []string{field.Text("envSource"), map[bool]string{true: "required", false: "optional"}[field.At("required") == true]}
		if field.At("sensitive") == true {
			notes = append(notes, "sensitive")
		}
		lines = append(lines, name+"  "+field.Text("env")+"  "+strings.Join(notes, ", "))
	}
	return strings.Join(lines, "\n  ")
}
