package fs

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/telo-operator/telo-operator/internal/modules/internal/flow"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

type readInputs struct {
	Path, Encoding string
	MaxBytes       *int64
}

func (f folder) read(ctx context.Context, inputs readInputs) (any, error) {
	name := f.resolve(inputs.Path)
	f.locks.of(name).RLock()
	defer f.locks.of(name).RUnlock()
	content, err := f.load(ctx, name, inputs.MaxBytes)
	if err != nil {
		return nil, err
	}
	var text string
	switch {
	case inputs.Encoding == "base64":
		// The text takes the place of the bytes, and is a third longer.
		text, err = base64.StdEncoding.EncodeToString(content), expr.Spend(ctx, 0, int64(len(content)/3))
	case utf8.Valid(content):
		text = string(content)
	default:
		return nil, failed("read", name, errors.New("it is not valid UTF-8; `encoding: base64` reads any file"))
	}
	result := value.MapOf("content", text, "size", int64(len(content)))
	if !f.terse {
		result.Set("sha256", fmt.Sprintf("%x", sha256.Sum256(content)))
	}
	return result, err
}

// load reads a whole file, unless it has more than most bytes. most may be nil.
func (f folder) load(ctx context.Context, name string, most *int64) ([]byte, error) {
	file, err := f.disk.Open(name)
	if err != nil {
		return nil, failed("read", name, err)
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, failed("read", name, err)
	}
	if most != nil && info.Size() > *most && !info.IsDir() {
		return nil, pastBound(name, *most, info.Size())
	}
	source := &bounded{Reader: file, most: most}
	content, err := readAll(ctx, source, info.Size())
	if errors.Is(err, errPastBound) {
		return nil, pastBound(name, *most, source.read)
	}
	return content, failed("read", name, err)
}

// pastBound is for content past a call's `maxBytes`. Its size is nil if it was never learned.
func pastBound(name string, most int64, size any) error {
	data := value.MapOf("path", name, "maxBytes", most)
	if size != nil {
		data.Set("size", size)
	}
	return fault.Throw("ERR_FILE_TOO_LARGE", "'%s' may have %d bytes (maxBytes), and the content is larger", name, most).WithData(data)
}

func readAll(ctx context.Context, file io.Reader, size int64) ([]byte, error) {
	if err := admit(ctx, size); err != nil {
		return nil, err
	}
	content, err := io.ReadAll(io.LimitReader(file, size))
	if err != nil {
		return nil, err
	}
	// A device or a growing file holds more than its size says.
	rest, err := flow.ReadUpTo(ctx, file, int64(value.MaxBytes+1-len(content)))
	if err == nil && len(content)+len(rest) > value.MaxBytes {
		err = errTooLarge()
	}
	return append(content, rest...), err
}

// admit checks and charges the size of a file that is about to be held in memory.
func admit(ctx context.Context, size int64) error {
	if size > value.MaxBytes {
		return errTooLarge()
	}
	return expr.Spend(ctx, 0, size)
}

func errTooLarge() error {
	return fault.Limit("a file that is held whole may have %d MiB", value.MaxBytes>>20)
}

type writeInputs struct {
	Path, Encoding string
	Content        any
	CreateParents  bool
	MaxBytes       *int64
}

func (w writeInputs) bytes() ([]byte, error) {
	if raw, isBytes := w.Content.([]byte); isBytes {
		return raw, nil
	}
	text, isText := w.Content.(string)
	if !isText {
		return nil, fmt.Errorf("the content must be text, bytes or a stream, not %s", value.TypeName(w.Content))
	}
	if w.Encoding != "base64" {
		return []byte(text), nil
	}
	// Either alphabet is accepted, wrapped or not, and padded or not.
	digits := strings.NewReplacer("-", "+", "_", "/", " ", "", "\t", "", "\r", "", "\n", "").Replace(text)
	return base64.RawStdEncoding.DecodeString(strings.TrimRight(digits, "="))
}

func (f folder) write(ctx context.Context, inputs writeInputs) (any, error) {
	name := f.resolve(inputs.Path)
	if stream, isStream := inputs.Content.(*value.Stream); isStream {
		return f.writeStream(ctx, name, stream, inputs)
	}
	content, err := inputs.bytes()
	if err != nil {
		return nil, failed("write", name, err)
	}
	if most := inputs.MaxBytes; most != nil && int64(len(content)) > *most {
		return nil, pastBound(name, *most, int64(len(content)))
	}
	f.locks.of(name).Lock()
	defer f.locks.of(name).Unlock()
	return value.MapOf("bytesWritten", int64(len(content))), failed("write", name, f.store(ctx, name, content, inputs.CreateParents))
}

func (f folder) store(ctx context.Context, name string, content []byte, createParents bool) error {
	located, err := f.disk.Locate(name)
	if err == nil && createParents {
		err = os.MkdirAll(filepath.Dir(located), 0o777)
	}
	if err == nil {
		err = overwrite(located, content)
	}
	if err == nil {
		f.resource.Logger().DebugContext(ctx, "Wrote", "file.path", name, "file.size", len(content))
	}
	return err
}

type editInputs struct {
	Path                 string
	OldString, NewString []byte
	ReplaceAll           bool
}

func (f folder) edit(ctx context.Context, inputs editInputs) (any, error) {
	name := f.resolve(inputs.Path)
	f.locks.of(name).Lock()
	defer f.locks.of(name).Unlock()
	content, err := f.load(ctx, name, nil)
	if err != nil {
		return nil, err
	}
	matches := bytes.Count(content, inputs.OldString)
	switch {
	case matches == 0:
		return nil, fmt.Errorf("oldString not found in '%s'", name)
	case matches > 1 && !inputs.ReplaceAll:
		return nil, fmt.Errorf("oldString matches %d times in '%s': make it longer, or set replaceAll", matches, name)
	}
	if err = admit(ctx, int64(len(content)+matches*(len(inputs.NewString)-len(inputs.OldString)))); err == nil {
		err = f.store(ctx, name, bytes.ReplaceAll(content, inputs.OldString, inputs.NewString), false)
	}
	return value.MapOf("replacements", int64(matches)), failed("write", name, err)
}
