package watch

import (
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/telo-operator/telo-operator/kernel/manifest"
)

// timeResolution is the coarsest in which file systems keep the time of a change.
const timeResolution = 2 * time.Second

// stamp is the state of what a path leads to.
type stamp struct {
	// info is nil if it leads to nothing.
	info fs.FileInfo
	// digest covers a file's content, or the names in a folder that is listed.
	digest string
	taken  time.Time
}

// stamp reads the content only if it could differ from that of the stamp before. As Git knows, equal times
// and sizes prove nothing of a file that had only just been written when it was last read.
func (key followed) stamp(before stamp) stamp {
	now := stamp{taken: time.Now()}
	info, err := os.Stat(key.path)
	if err != nil {
		return now
	}
	if before.info != nil && isUntouched(before.info, info) && before.taken.Sub(info.ModTime()) > timeResolution {
		return before
	}
	now.info, now.digest = info, key.digest(info)
	return now
}

// digest is empty for what cannot be read. The compiler will say why.
func (key followed) digest(info fs.FileInfo) string {
	hash := sha256.New()
	switch {
	case key.listed:
		entries, _ := os.ReadDir(key.path)
		for _, entry := range entries {
			fmt.Fprintf(hash, "%q %v\n", entry.Name(), entry.Type())
		}
	case info.Mode().IsRegular():
		file, err := os.Open(key.path)
		if err != nil {
			return ""
		}
		defer file.Close()
		if _, err := io.Copy(hash, io.LimitReader(file, manifest.MaxBytes)); err != nil {
			return ""
		}
	}
	return string(hash.Sum(nil))
}

func isUntouched(a, b fs.FileInfo) bool {
	return os.SameFile(a, b) && a.Mode() == b.Mode() && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

// equal takes a file that is saved again as it was for a change. That is how one retries a boot.
func (s stamp) equal(other stamp) bool {
	switch {
	case s.info == nil || other.info == nil:
		return s.info == nil && other.info == nil
	case s.info.IsDir():
		return other.info.IsDir() && s.digest == other.digest
	}
	return isUntouched(s.info, other.info) && s.digest == other.digest
}
