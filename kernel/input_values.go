package kernel

import (
	"errors"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/schema"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// acceptInput turns what the host gave for one of the application's inputs into its value. Only here
// is a relative host path read: it starts from the working folder.
func (a *App) acceptInput(input *program.Input, v any) (any, error) {
	validator, err := a.host.Validators.Persisted(input.Schema)
	if err != nil {
		return nil, err
	}
	if v, err = input.Schema.DecodeText(v, nil); err != nil {
		return nil, err
	}
	if v, err = validator.ResolvePaths(v, a.host.WorkDir); err != nil {
		return nil, err
	}
	if v, err = validator.Apply(v); err != nil {
		return nil, err
	}
	if err = a.admitValues(validator, v); err != nil {
		return nil, err
	}
	if slices.Contains(a.program.Root.Ports, input) {
		return v, nil
	}
	return declareNumbers(a.program.Root, input.Schema, v)
}

// acceptSupplied gives the values that an import passes the types that its library declares. Those
// without a value type are taken unchecked.
func (a *App) acceptSupplied(library *program.Module, section string, declared []*program.Input, supplied *value.Map) error {
	for _, input := range declared {
		v := supplied.At(input.Name)
		if v == nil || input.Schema == nil {
			continue
		}
		validator, err := a.host.Validators.Persisted(input.Schema)
		if err == nil && input.Schema.HasValueTypes() {
			if v, err = validator.Apply(v); err == nil {
				err = a.admitValues(validator, v)
			}
		}
		if err == nil {
			v, err = declareNumbers(library, input.Schema, v)
		}
		if err != nil {
			return fault.New(valueTypeCode(err, fault.ManifestInvalid), "%s.%s: %s", section, input.Name, err.Error())
		}
		supplied.Set(input.Name, v)
	}
	return nil
}

// declareNumbers makes CEL ints of declared integers, for a module whose language has that rule.
func declareNumbers(reader *program.Module, declared *schema.Schema, v any) (any, error) {
	if !reader.DeclaresIntegers {
		return v, nil
	}
	return declared.DeclareNumbers(v, nil)
}

// admitValues does for a valid value what a validator cannot: it hides the passwords of URLs from
// logs, and asks the disk what host paths name.
func (a *App) admitValues(validator *schema.Validator, v any) error {
	if validator.HasURLs() {
		for leaf := range value.Leaves(v) {
			if address, isURL := leaf.(*value.URL); isURL && address.HasPassword() {
				a.secrets.Add(address.String())
				a.secrets.Add(address.Members().Text("password"))
			}
		}
	}
	entries, err := validator.HostEntries(v)
	for _, entry := range entries {
		if wrong := entry.Check(a.host.Disk); wrong != nil {
			return fault.New("ERR_"+wrong.Code, "%s", strings.TrimPrefix(program.DottedPath(entry.At)+": "+wrong.Message, ": "))
		}
	}
	return err
}

// valueTypeCode returns the code of a value that its value type refuses, or else the general one.
func valueTypeCode(err error, general string) string {
	violations, explained := errors.AsType[schema.Violations](err)
	switch code := fault.CodeOf(err); {
	case strings.HasPrefix(code, "ERR_HOST_PATH_"):
		return code
	case explained && violations[0].Keyword == schema.RelativePathKeyword:
		return "ERR_HOST_PATH_RELATIVE"
	case explained && violations[0].Keyword == schema.URLKeyword:
		return "ERR_URL_INVALID"
	}
	return general
}
