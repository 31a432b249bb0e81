package kernel

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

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
	if !reader.Speaks(program.DeclaredIntegers) {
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
		if err := a.checkEntry(entry); err != nil {
			return err
		}
	}
	return err
}

// checkEntry lets a path pass that names nothing yet.
func (a *App) checkEntry(entry schema.HostEntry) error {
	where := ""
	if len(entry.At) > 0 {
		where = program.DottedPath(entry.At) + ": "
	}
	info, err := stat(a.host.Disk, entry.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return fault.New(hostPathUnreadable, "%s%w", where, err)
	case info.IsDir() && entry.Entry == "file":
		return fault.New(hostPathMismatch, "%s%s is a directory, and must be a file", where, entry.Path)
	case !info.IsDir() && entry.Entry == "directory":
		return fault.New(hostPathMismatch, "%s%s is a file, and must be a directory", where, entry.Path)
	}
	return nil
}

// stat opens a file only if it must, since that blocks on a pipe and needs the right to read.
func stat(disk Disk, name string) (fs.FileInfo, error) {
	if direct, can := disk.(fs.StatFS); can {
		return direct.Stat(name)
	}
	file, err := disk.Open(name)
	if err != nil {
		return nil, fmt.Errorf("cannot look at the path: %w", err)
	}
	defer file.Close()
	return file.Stat()
}

const (
	hostPathRelative   = "ERR_HOST_PATH_RELATIVE"
	hostPathMismatch   = "ERR_HOST_PATH_ENTRY_MISMATCH"
	hostPathUnreadable = "ERR_HOST_PATH_UNREADABLE"
	urlInvalid         = "ERR_URL_INVALID"
)

// valueTypeCode returns the code of a value that its value type refuses, or else the general one.
func valueTypeCode(err error, general string) string {
	violations, explained := errors.AsType[schema.Violations](err)
	switch code := fault.CodeOf(err); {
	case code == hostPathMismatch || code == hostPathUnreadable:
		return code
	case explained && violations[0].Keyword == schema.RelativePathKeyword:
		return hostPathRelative
	case explained && violations[0].Keyword == schema.URLKeyword:
		return urlInvalid
	}
	return general
}
