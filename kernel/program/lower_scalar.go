package program

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/schema"
)

const (
	maxEmbedBytes = 32 << 20
	// maxEmbeddedBytes bounds all the files that one application embeds.
	maxEmbeddedBytes = 64 << 20
)

// scalar lowers a scalar by its tag.
func (l *lowering) scalar(node *manifest.Node, at place) any {
	switch node.Tag {
	case "", manifest.TagCEL, manifest.TagInterpolate, manifest.TagSQL:
		before := len(l.Diagnostics)
		if compiled := l.expression(node, l.resource.Name); compiled != nil {
			l.prefixDiagnostics(before, "expression", at)
			compiled.Path, compiled.Block = slices.Clone(at.path), at.block
			compiled.Phase = l.phaseOf(compiled, at)
			l.resource.Exprs = append(l.resource.Exprs, compiled)
			return compiled
		}
	case manifest.TagRef:
		if at.reading != schema.AsData && (at.slot == nil || at.slot.Kinds == nil) {
			return l.shapeReference(node)
		}
		return l.reference(node, at)
	case manifest.TagIncludeText, manifest.TagIncludeBytes:
		if l.resource == l.module.Document {
			l.refuseEmbeds(node)
			break
		}
		return l.embed(node, l.resource.Name)
	case manifest.TagModulePath:
		return l.modulePath(node, l.resource.Name)
	case manifest.TagLiteral:
	default:
		known := []string{
			manifest.TagRef, manifest.TagCEL, manifest.TagInterpolate, manifest.TagSQL, manifest.TagLiteral,
			manifest.TagIncludeText, manifest.TagIncludeBytes, manifest.TagModulePath,
		}
		l.Diagnostics.Errorf("UNKNOWN_ENGINE", l.resource.Name, node.At, "unknown tag %s%s", node.Tag, fault.Hint(node.Tag, known))
	}
	return node.Scalar
}

// phaseOf decides whether an expression is evaluated once by the kernel, or on each call by the controller.
// Normally its slot says so. In a body, an expression that depends only on the instance's configuration is
// evaluated at startup wherever it stands. Where the slot says nothing, what the expression reads decides.
func (l *lowering) phaseOf(compiled *Expr, at place) Phase {
	inBody := at.block.Definition != nil
	switch {
	case inBody && l.resource.Index >= 0 && readsOnlySelf(compiled):
		return Startup
	case inBody && at.block.Definition.Body.Inherits && (compiled.SelfPath() != nil || (l.resource.Index >= 0 && len(compiled.Reads()) == 0)):
		// `base` is evaluated once, even where the parent would evaluate on each call.
		return Startup
	case inBody && at.block.Definition.namesData(compiled.SelfPath()):
		// The field may hold the instance's own expressions, which each call then evaluates in its place.
		return Startup
	case at.phase != Never:
		return at.phase
	case compiled.Fragments != nil && !inBody:
		return Runtime
	case !inBody && l.resource.Kind.Node.Get("capability") != nil:
		l.reportNotEvaluated(compiled)
	}
	switch kind := l.resource.Kind; {
	case kind.Body != nil && !readsOnlyGlobals(compiled):
		// It reads what a call brings, so it is for the resource that the kind's body hands it to.
		return Runtime
	case kind.Body == nil && !inBody && kind.Is(Invocable) && varies(compiled):
		// A controller that takes an expression here, as a request's `inputs` do, evaluates it on each call.
		return Runtime
	}
	return Startup
}

// reportNotEvaluated reports an expression in a field that declares none. Where Telo does not look, the
// controller may evaluate it all the same.
func (l *lowering) reportNotEvaluated(compiled *Expr) {
	if l.resource.Inline {
		return
	}
	l.Diagnostics.Errorf("CEL_IN_NON_EVAL_FIELD", l.resource.Name, compiled.At,
		"CEL at '%s' is never evaluated: %s takes no expression there", DottedPath(compiled.Path), l.resource.KindName)
	if l.isUnchecked() {
		l.Diagnostics[len(l.Diagnostics)-1].Message = fmt.Sprintf("%s declares no expression at '%s'", l.resource.KindName, DottedPath(compiled.Path))
		l.tolerateLast()
	}
}

// varies reports whether an expression may give another result each time, with the same variables.
func varies(compiled *Expr) bool {
	return slices.ContainsFunc(compiled.Parts, func(part *expr.Expr) bool { return part.VaryingCalls() != nil })
}

func readsOnlyGlobals(compiled *Expr) bool {
	return !slices.ContainsFunc(compiled.Reads(), func(read []string) bool {
		return !slices.Contains([]string{"self", "variables", "secrets", "ports", "module", "resources"}, read[0])
	})
}

// readsOnlySelf reports whether an expression in a body is settled by the instance's configuration.
// It may then shape even a field that is otherwise read as written, such as a response's schema.
func readsOnlySelf(compiled *Expr) bool {
	readsSelf := false
	for _, read := range compiled.Reads() {
		if !slices.Contains([]string{"self", "variables", "secrets", "ports", "module"}, read[0]) {
			return false
		}
		readsSelf = readsSelf || read[0] == "self"
	}
	return readsSelf
}

// embed reads the file of an `!include-text` or `!include-bytes`, relative to the module's folder.
func (m *moduleCompiler) embed(node *manifest.Node, owner string) any {
	written, _ := node.Scalar.(string)
	data, err := m.readEmbedded(written)
	if err != nil {
		m.report(err, "ERR_INCLUDE_UNREADABLE", owner, node.At)
	}
	if node.Tag == manifest.TagIncludeText {
		return string(data)
	}
	return data
}

// readEmbedded reads a file of the module, once, and counts it against the limits.
func (m *moduleCompiler) readEmbedded(written string) ([]byte, error) {
	source, err := m.ownFile(written, "INCLUDE_PATH_INVALID", "INCLUDE_PATH_ESCAPES_MODULE")
	if data, known := m.embedded[source]; known || err != nil {
		return data, err
	}
	data, err := source.Read(maxEmbedBytes)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fault.New("ERR_INCLUDE_FILE_NOT_FOUND", "%w", err)
	case fault.CodeOf(err) == fault.LimitExceeded:
		return nil, fault.New("ERR_INCLUDE_FILE_TOO_LARGE", "%w", err)
	case err != nil:
		return nil, err
	}
	m.embeddedBytes += len(data)
	if m.embeddedBytes > maxEmbeddedBytes {
		return nil, fault.Limit("embedded files may take %d MiB", maxEmbeddedBytes>>20)
	}
	m.embedded[source] = data
	m.Sources = append(m.Sources, source)
	return data, nil
}

// refuseEmbeds reports the embedded files under a node that belongs to no resource.
func (m *moduleCompiler) refuseEmbeds(node *manifest.Node) {
	if node.Tag == manifest.TagIncludeText || node.Tag == manifest.TagIncludeBytes {
		m.Diagnostics.Errorf("INCLUDE_OUTSIDE_RESOURCE", m.module.Name, node.At, "%s works only in a resource; move it to the one that needs the file", node.Tag)
	}
	if node.Tag == manifest.TagModulePath {
		m.Diagnostics.Errorf("MODULE_PATH_OUTSIDE_RESOURCE", m.module.Name, node.At, "%s works only in a resource or an import; move it to the one that needs the file", node.Tag)
	}
	for _, item := range node.Items {
		m.refuseEmbeds(item)
	}
	for _, field := range node.Fields {
		m.refuseEmbeds(field.Value)
	}
}
