package fs

import (
	"errors"
	"os"
)

// overwrite writes in place, so that a file keeps its links, its permissions and those who have it
// open. What makes it longer goes first, so that a full disk leaves the old content as it was.
func overwrite(located string, content []byte) (err error) {
	file, err := os.OpenFile(located, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		_, err = file.Write(content)
		return err
	}
	kept := min(info.Size(), int64(len(content)))
	if _, err := file.WriteAt(content[kept:], kept); err != nil {
		return errors.Join(err, file.Truncate(info.Size()))
	}
	if _, err := file.Write(content[:kept]); err != nil || kept == info.Size() {
		return err
	}
	return file.Truncate(kept)
}
