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

// acceptInput decodes and validates what the host gave for one of the application's inputs. This is the
// only place where a host path may be relative; it is resolved against the working folder.
func (in *inputResolver) acceptInput(input *program.Input, v any) (any, error) {
	validator, err := in.host.Validators.Persisted(input.Schema)
	if err != nil {
		return nil, err
	}
	v, err = input.Schema.DecodeText(v, nil)
	if err != nil {
		return nil, err
	}
	v, err = validator.ResolvePaths(v, in.host.WorkDir)
	if err != nil {
		return nil, err
	}
	v, err = validator.Apply(v)
	if err != nil {
		return nil, err
	}
	err = in.admitValues(validator, v)
	if err != nil {
		return nil, err
	}
	if slices.Contains(in.program.Root.Ports, input) {
		return v, nil
	}
	return declareNumbers(in.program.Root, input.Schema, v)
}

// acceptSupplied gives the values that an import passes the types that its library declares. Those
// without a value type are taken unchecked.
func (in *inputResolver) acceptSupplied(library *program.Module, section string, declared []*program.Input, supplied *value.Map) error {
	for _, input := range declared {
		v := supplied.At(input.Name)
		if v == nil || input.Schema == nil {
			continue
		}
		validator, err := in.host.Validators.Persisted(input.Schema)
		if err == nil && input.Schema.HasValueTypes() {
			v, err = validator.Apply(v)
			if err == nil {
				err = in.admitValues(validator, v)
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

// declareNumbers converts the numbers that a schema declares as integers to CEL's int, if the module that
// reads them is written in a version of the language with that rule. Otherwise they stay doubles.
func declareNumbers(reader *program.Module, declared *schema.Schema, v any) (any, error) {
	if !reader.DeclaresIntegers {
		return v, nil
	}
	return declared.DeclareNumbers(v, nil)
}

// admitValues does what a validator cannot do for a valid value, because it needs the application. It makes
// secrets of the passwords in URLs, and checks on the disk that host paths name what they should.
func (in *inputResolver) admitValues(validator *schema.Validator, v any) error {
	if validator.HasURLs() {
		for leaf := range value.Leaves(v) {
			if address, isURL := leaf.(*value.URL); isURL && address.HasPassword() {
				in.secrets.Add(address.String())
				in.secrets.Add(address.Members().Text("password"))
			}
		}
	}
	entries, err := validator.HostEntries(v)
	for _, entry := range entries {
		if wrong := entry.Check(in.host.Disk); wrong != nil {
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
