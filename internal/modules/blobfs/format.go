package blobfs

import (
	"bufio"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/telo-operator/telo-operator/internal/modules/blob"
)

// The format is Telo's, so both runtimes can work on one folder. notes.md describes it.
const (
	formatVersion  = 1
	maxHeaderBytes = 4096
	stagingFolder  = ".tmp"
)

var errNoHeader = errors.New("its file does not begin with a blob's header")

// header is the first line of a blob's file.
type header struct {
	Version     int    `json:"v"`
	Key         string `json:"key"`
	ContentType string `json:"contentType"`
}

// fileOf names a blob's file by the digest of its key, so no part of a key is ever part of a path.
func fileOf(key string) string {
	digest := sha256.Sum256([]byte(key))
	name := hex.EncodeToString(digest[:])
	return filepath.Join(name[:2], name[2:4], name[4:])
}

// writeBlob fills a new file, which is on the disk when it returns.
func writeBlob(file *os.File, key, contentType string, content io.Reader) error {
	encoder := json.NewEncoder(file)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(header{Version: formatVersion, Key: key, ContentType: contentType}); err != nil {
		return err
	}
	if _, err := io.Copy(file, content); err != nil {
		return err
	}
	return file.Sync()
}

// readBlob checks a file's header, and returns what follows it.
func readBlob(file fs.File, key string) (io.Reader, blob.Info, error) {
	stat, err := file.Stat()
	if err != nil {
		return nil, blob.Info{}, err
	}
	content := bufio.NewReaderSize(file, maxHeaderBytes)
	line, err := content.ReadSlice('\n')
	if errors.Is(err, io.EOF) || errors.Is(err, bufio.ErrBufferFull) {
		return nil, blob.Info{}, errNoHeader
	} else if err != nil {
		return nil, blob.Info{}, err
	}
	var found header
	switch {
	case json.Unmarshal(line, &found) != nil || found.Version == 0:
		return nil, blob.Info{}, errNoHeader
	case found.Version != formatVersion:
		return nil, blob.Info{}, fmt.Errorf("its file has format %d, and this release reads format %d", found.Version, formatVersion)
	case found.Key != key:
		return nil, blob.Info{}, fmt.Errorf("its file holds the blob %q", found.Key)
	}
	return content, blob.Info{Size: stat.Size() - int64(len(line)), ContentType: found.ContentType}, nil
}
