package flux

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"strings"

	"github.com/telo-operator/telo-operator/internal/revision"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

const (
	// maxExpanded bounds the time that it takes to skip what lies outside the folder.
	maxExpanded = 512 << 20
	maxPath     = 1024
)

// extract returns the files in a folder of a tar.gz, by their paths from that folder.
func extract(archive io.Reader, folder string) (map[string][]byte, error) {
	inflated, err := gzip.NewReader(archive)
	if err != nil {
		return nil, fmt.Errorf("it is not a tar.gz: %w", err)
	}
	limited := &io.LimitedReader{R: inflated, N: maxExpanded + 1}
	files, err := readFolder(tar.NewReader(limited), folder)
	if limited.N == 0 {
		return nil, fault.Limit("an artifact may expand to %d MiB", maxExpanded>>20)
	}
	return files, err
}

func readFolder(entries *tar.Reader, folder string) (map[string][]byte, error) {
	prefix := strings.TrimLeft(path.Clean("/"+folder)+"/", "/")
	files, room := map[string][]byte{}, int64(revision.MaxFiles)
	for {
		entry, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return files, nil
		} else if err != nil {
			return nil, fmt.Errorf("it is not a tar.gz: %w", err)
		}
		if entry.Typeflag == tar.TypeXGlobalHeader {
			continue
		}
		if !filepath.IsLocal(entry.Name) {
			return nil, fmt.Errorf("the path %.200q leads outside the artifact", entry.Name)
		}
		name, inside := strings.CutPrefix(path.Clean(entry.Name), prefix)
		switch {
		case !inside || entry.Typeflag == tar.TypeDir:
			continue
		case entry.Typeflag != tar.TypeReg:
			return nil, fmt.Errorf("%.200q is a link or a device, and not a plain file", entry.Name)
		case len(entry.Name) > maxPath:
			return nil, fault.Limit("the path %.200q is longer than %d bytes", entry.Name, maxPath)
		}
		room -= revision.FileCost + int64(len(name))
		if entry.Size > room {
			return nil, fault.Limit("an application's files may take %d MiB, and with %.200q they take more", revision.MaxFiles>>20, entry.Name)
		}
		room -= entry.Size
		data := make([]byte, entry.Size)
		if _, err := io.ReadFull(entries, data); err != nil {
			return nil, fmt.Errorf("it is not a tar.gz: %w", err)
		}
		// A name may share its memory with a header of a megabyte.
		files[strings.Clone(name)] = data
	}
}
