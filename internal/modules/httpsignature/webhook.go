package httpsignature

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/telo-operator/telo-operator/internal/modules/crypto"
)

// Webhook is a provider's way of signing, as a manifest describes it. Prepare it before use.
type Webhook struct {
	Signature struct {
		Field
		Encoding crypto.Encoding
	}
	Timestamp *struct {
		Field
		Unit string
	}
	Base []Part
}

// Field is a header, or those pieces of it that the first group of a pattern takes.
type Field struct {
	Header, Pattern string

	compiled *regexp.Regexp
}

// Part is a piece of the signed bytes.
type Part struct {
	Field
	Type, Value string
}

// maxMatches bounds the signatures that are read from one header. It is more than a verifier takes.
const maxMatches = 32

func (f *Field) prepare() (err error) {
	if f.Header = strings.ToLower(f.Header); f.Header == "" {
		return errors.New("it needs a `header`")
	}
	if f.Pattern == "" {
		return nil
	}
	if f.compiled, err = regexp.Compile(f.Pattern); err == nil && f.compiled.NumSubexp() == 0 {
		return errors.New("its `pattern` needs a group in brackets")
	}
	return err
}

func (f *Field) read(request Request) (found []string) {
	text := request.Headers.Text(f.Header)
	switch {
	case text == "":
		return nil
	case f.compiled == nil:
		return []string{text}
	}
	for _, match := range f.compiled.FindAllStringSubmatch(text, maxMatches) {
		found = append(found, match[1])
	}
	return found
}

// Prepare refuses a description that cannot work, or under which a forger could change something.
func (w *Webhook) Prepare() error {
	if err := w.Signature.prepare(); err != nil {
		return fmt.Errorf("signature: %w", err)
	}
	for i := range w.Base {
		if w.Base[i].Type != "header" {
			continue
		}
		if err := w.Base[i].prepare(); err != nil {
			return fmt.Errorf("base[%d]: %w", i, err)
		}
	}
	if !slices.ContainsFunc(w.Base, func(part Part) bool { return part.Type == "body" }) {
		return errors.New("base: it needs { type: body }, or anybody could change the body")
	}
	if w.Timestamp == nil {
		return nil
	}
	if err := w.Timestamp.prepare(); err != nil {
		return fmt.Errorf("timestamp: %w", err)
	}
	if !slices.ContainsFunc(w.Base, func(part Part) bool { return part.Type == "header" && part.Header == w.Timestamp.Header }) {
		return errors.New("base: it needs the header of `timestamp`, or anybody could make an old delivery look new")
	}
	return nil
}

// Read returns nil for a request that has no signature, and an error for one whose signature is malformed.
func (w *Webhook) Read(request Request) (*Signed, error) {
	if !request.Headers.Has(w.Signature.Header) {
		return nil, nil
	}
	signed := &Signed{}
	for _, text := range w.Signature.read(request) {
		signature, err := w.Signature.Encoding.Decode(text)
		if err != nil {
			return nil, fmt.Errorf("a signature is not in %s", w.Signature.Encoding)
		}
		signed.Signatures = append(signed.Signatures, signature)
	}
	if signed.Signatures == nil {
		return nil, fmt.Errorf("the header %s has no signature", w.Signature.Header)
	}
	for _, part := range w.Base {
		switch part.Type {
		case "literal":
			signed.Base = append(signed.Base, part.Value...)
		case "body":
			signed.Base = append(signed.Base, request.Body...)
		default:
			found := part.read(request)
			if found == nil {
				return nil, fmt.Errorf("the header %s lacks what is signed of it", part.Header)
			}
			signed.Base = append(signed.Base, found[0]...)
		}
	}
	var err error
	if w.Timestamp != nil {
		signed.Created, err = w.created(request)
	}
	return signed, err
}

func (w *Webhook) created(request Request) (time.Time, error) {
	found := w.Timestamp.read(request)
	// Of two, one might be signed and the other believed.
	if len(found) != 1 {
		return time.Time{}, fmt.Errorf("the header %s must have one time", w.Timestamp.Header)
	}
	signsIt := func(part Part) bool {
		signed := part.read(request)
		return part.Header == w.Timestamp.Header && signed != nil && strings.Contains(signed[0], found[0])
	}
	if !slices.ContainsFunc(w.Base, signsIt) {
		return time.Time{}, fmt.Errorf("the time in the header %s is not among what `base` takes of it", w.Timestamp.Header)
	}
	number, err := strconv.ParseInt(found[0], 10, 64)
	perSecond := int64(1)
	if w.Timestamp.Unit == "milliseconds" {
		perSecond = 1000
	}
	if err != nil || number < 0 || number/perSecond > lastSecond {
		return time.Time{}, fmt.Errorf("the time in the header %s is no number of %s", w.Timestamp.Header, w.Timestamp.Unit)
	}
	return time.UnixMilli(number * (1000 / perSecond)).UTC(), nil
}
