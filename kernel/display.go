package kernel

import (
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/internal/message"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// An error's Message is for developers. Its display message is for the person whose request has failed: it
// stays in its own language, and is translated and filled with the error's data where it is shown.

// builtinDisplays are the display messages of the kernel's own codes. Catalogs translate them by these words.
var builtinDisplays = map[string]string{
	fault.InputInvalid:  "The request is not valid.",
	fault.OutputInvalid: "The service produced a result it could not deliver.",
}

// displayOf returns a failure's display message, and whether it has one.
func displayOf(failure *fault.Error) (message.Text, bool) {
	if failure.Display != nil {
		return message.TextOf(failure.Display, message.Undetermined), true
	}
	source, isBuiltin := builtinDisplays[failure.Code]
	return message.Text{Source: source, Lang: "en"}, isBuiltin
}

// DisplayMessage returns what a person who reads a language is shown for err, without secrets. It
// reports false if err has no display message.
func (r *Resource) DisplayMessage(err error, lang string) (text string, has bool) {
	failure := r.app.secrets.Error(r.withDeclaredDisplay(err))
	source, has := displayOf(failure)
	if !has {
		return "", false
	}
	values, _ := failure.Data.(*value.Map)
	text, formatErr := r.app.translations().Format(source, lang, values)
	return text, formatErr == nil
}

// Languages returns those that the application serves: its own `lang`, or "und", and then those of its catalogs.
func (r *Resource) Languages() []string {
	own := r.app.program.Root.Lang
	others := slices.DeleteFunc(slices.Clone(r.app.translations().Languages()), func(lang string) bool { return strings.EqualFold(lang, own) })
	return append([]string{own}, others...)
}

// translations reads the application's catalogs on first use. They hold no expression, so need no boot.
func (a *App) translations() *message.Translations {
	return singleton(&a.shared, func() *message.Translations {
		all := &message.Translations{}
		for _, entry := range a.program.Root.Document.Config.Map("translations").List("catalogs") {
			if ref, isRef := entry.(*program.Ref); isRef {
				all.Add(ref.Target.Config.Text("lang"), ref.Target.Config.List("texts"))
			}
		}
		return all
	})
}

// withDeclaredDisplay adds the display message that the resource's kind declares for the error's code,
// unless the error has one. If the error's data does not fill that message's placeholders, the kind has
// broken its contract, and that is returned instead.
func (r *Resource) withDeclaredDisplay(err error) error {
	failure := fault.From(err)
	for kind := r.node.decl.Kind; kind != nil && failure.Display == nil; kind = kind.Parent {
		written := kind.Node.Get("throws").Get("codes").Get(failure.Code).Get("displayMessage")
		if written == nil {
			continue
		}
		text := message.TextOf(written.Value(), kind.Module.Lang)
		if _, err := formatDisplay(text, failure.Data); err != nil {
			return fault.Throw(fault.OutputInvalid, "%s '%s' failed with %s, whose data does not suit its displayMessage: %s", r.node.decl.KindName, r.Name(), failure.Code, err.Error()).
				WithData(value.MapOf("code", failure.Code, "data", failure.Data))
		}
		failure.Display = text.Record()
		return failure
	}
	return err
}

// formatDisplay fills a text with an error's data, in its own language.
func formatDisplay(text message.Text, data any) (string, error) {
	values, _ := data.(*value.Map)
	formatted, err := new(message.Translations).Format(text, text.Lang, values)
	if err != nil {
		return "", fault.Throw("ERR_"+fault.CodeOf(err), "displayMessage: %s", err.Error())
	}
	return formatted, nil
}
