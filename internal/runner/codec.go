package runner

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

// maxValues bounds the values in one piece of JSON from a runner. Three bytes, `{},`, can decode to a
// struct of several hundred, so the size of a frame says little about the memory that it takes.
const maxValues = 100_000

var errTooManyValues = errors.New("it has too many values")

// codec sends frames as JSON. The ledger's records and Kubernetes objects are JSON already.
type codec struct{}

func (codec) Name() string { return "json" }

func (codec) Marshal(frame any) ([]byte, error) { return json.Marshal(frame) }

func (codec) Unmarshal(data []byte, frame any) error {
	if _, fromRunner := frame.(*ToManager); fromRunner {
		if err := countValues(data, maxValues); err != nil {
			return err
		}
	}
	return json.Unmarshal(data, frame)
}

// Fits reports whether a request with this argument stays within the limits of a frame. One that does
// not would end the session for all applications.
func Fits(argument []byte) bool {
	return len(argument) <= maxToManager/2 && countValues(argument, maxValues-maxValues/10) == nil
}

func countValues(data []byte, limit int) error {
	if len(data) < limit {
		return nil
	}
	tokens := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true))
	for range limit {
		if _, err := tokens.ReadToken(); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return errTooManyValues
}
