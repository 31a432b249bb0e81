package remote

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
)

// Store keeps entries between runs, and may lose or damage them. schema.NewFolder makes one.
type Store interface {
	Load(key string) ([]byte, bool)
	Save(key string, entry []byte) error
}

// cacheKey carries the version of the entries' format: a checksum, then a Snapshot as JSON.
func cacheKey(l location) string {
	return fmt.Sprintf("v1-%x", sha256.Sum256([]byte(l.String()+"#"+l.pin)))
}

// cached returns nil on a miss, which a damaged entry is too.
func (f *Fetcher) cached(l location) Snapshot {
	if f.options.Cache == nil || l.pin == "" {
		return nil
	}
	entry, _ := f.options.Cache.Load(cacheKey(l))
	if len(entry) < sha256.Size || [sha256.Size]byte(entry) != sha256.Sum256(entry[sha256.Size:]) {
		return nil
	}
	var files Snapshot
	if json.Unmarshal(entry[sha256.Size:], &files) != nil || l.verify(files[l.String()]) != nil {
		return nil
	}
	return files
}

// cache ignores a failure, which only costs another download.
func (f *Fetcher) cache(l location, files Snapshot) {
	if f.options.Cache == nil || l.pin == "" {
		return
	}
	if encoded, err := json.Marshal(files); err == nil {
		checksum := sha256.Sum256(encoded)
		_ = f.options.Cache.Save(cacheKey(l), append(checksum[:], encoded...))
	}
}
