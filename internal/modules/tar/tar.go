// Package tar writes and reads archives. The names in them are only ever compared, never opened.
package tar

import (
	"archive/tar"
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/telo-operator/telo-operator/internal/modules/internal/flow"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

//go:embed telo.yaml
var manifest string

// Module is the module "tar".
var Module = kernel.Module{
	Name:        "tar",
	Versions:    "<0.10.0",
	Manifest:    manifest,
	Controllers: map[string]kernel.Controller{"Pack": kernel.Stateless(pack), "Extract": flow.Controller(extract)},
}

type entry struct{ Path, Contents string }

// pack writes a piece at a time, so that the archive takes no memory beside its entries.
func pack(_ context.Context, r *kernel.Resource, inputs struct{ Entries []entry }) (any, error) {
	var written bytes.Buffer
	var file entry
	archive, entries, now := tar.NewWriter(&written), inputs.Entries, r.Host().Clock.Now()
	return flow.Output(value.NewStream(func(context.Context) (_ any, err error) {
		written.Reset()
		if file.Contents == "" {
			if len(entries) == 0 {
				// Only the first Close writes anything.
				if err := archive.Close(); err != nil || written.Len() > 0 {
					return bytes.Clone(written.Bytes()), err
				}
				return nil, io.EOF
			}
			file, entries = entries[0], entries[1:]
			err = archive.WriteHeader(&tar.Header{Name: file.Path, Size: int64(len(file.Contents)), Mode: 0o644, ModTime: now})
		}
		piece := file.Contents[:min(len(file.Contents), flow.ChunkSize)]
		file.Contents = file.Contents[len(piece):]
		if err == nil {
			_, err = io.WriteString(archive, piece)
		}
		if err != nil {
			return nil, flow.Invalid(r, "cannot pack %q: %v", file.Path, err)
		}
		return bytes.Clone(written.Bytes()), nil
	}, nil)), nil
}

// extract reads the archive to its very end, so that a cut or a wrong checksum upstream fails the
// call before any of the content is used.
func extract(ctx context.Context, call flow.Call) (any, error) {
	path := call.Inputs.Text("path")
	if path == "" {
		return nil, flow.Invalid(call.Resource, "'path' must be a non-empty string")
	}
	source := flow.NewSource(call.OnlyBytes()).Under(ctx)
	content, err := find(ctx, tar.NewReader(source), bare(path))
	if err == nil {
		_, err = io.Copy(io.Discard, source)
	}
	switch {
	case errors.Is(err, tar.ErrHeader) || errors.Is(err, io.ErrUnexpectedEOF):
		return nil, fmt.Errorf("the tar archive is damaged or cut short: %w", err)
	case err != nil:
		return nil, err
	case content == nil:
		return nil, fault.Throw("ERR_NOT_FOUND", "no entry '%s' in archive", path)
	}
	return flow.Output(value.StreamOf(content)), nil
}

// find returns the content of the first entry of a name, or nil.
func find(ctx context.Context, archive *tar.Reader, name string) (content []byte, _ error) {
	for {
		header, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF):
			return content, nil
		case err != nil && !errors.Is(err, tar.ErrInsecurePath):
			return nil, err
		case content != nil || bare(header.Name) != name:
			continue
		case header.Size > value.MaxBytes:
			return nil, flow.TooLarge("an extracted file")
		}
		if content, err = flow.ReadUpTo(ctx, archive, header.Size); err != nil {
			return nil, err
		}
	}
}

func bare(name string) string { return strings.TrimLeft(strings.TrimPrefix(name, "./"), "/") }
