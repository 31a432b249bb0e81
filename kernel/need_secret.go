package kernel

import (
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// secretShape holds the parameters of a Telo.GeneratedSecretKey or of a Telo.GeneratedPassword.
type secretShape struct {
	Bytes    int
	Encoding string

	Length        int
	CharacterSets []struct {
		Characters string
		Minimum    int
	}
}

// generate derives a need's secret from the host's seed. The same seed, path and parameters must give the
// same secret for ever, and the one that Telo derives, so nothing here may change.
func (in *inputResolver) generate(declared program.OpenNeed) (string, error) {
	written, isSet := in.host.Env[seedVariable]
	if !isSet {
		return "", nil
	}
	in.secrets.Add(written)
	seed, err := base64.RawURLEncoding.Strict().DecodeString(written)
	if err != nil || len(seed) != sha256.Size {
		return "", fault.New(hostValueInvalid, "%s must be 32 bytes of unpadded base64url", seedVariable)
	}
	var shape secretShape
	if err := value.Decode(declared.Given.Need.Parameters, &shape); err != nil {
		return "", err
	}
	// With its keys sorted this JSON is canonical, because parameters hold only ASCII text and whole numbers.
	sorted, err := value.SortKeys(declared.Given.Need.Parameters)
	if err != nil {
		return "", err
	}
	parameters, err := value.AppendJSON(nil, sorted)
	if err != nil {
		return "", err
	}
	stream := &keyStream{seed: seed, info: fmt.Sprintf("telo/%s/%s/%s", declared.Kind.QualifiedName(), declared.Path, parameters)}
	if declared.Kind.ID == program.GeneratedSecretKey {
		return shape.codec().EncodeToString(stream.take(shape.Bytes)), stream.err
	}
	return shape.password(stream), stream.err
}

// keyStream is an endless, deterministic source of bytes, made of numbered HKDF blocks. It keeps its first
// error in err.
type keyStream struct {
	seed   []byte
	info   string
	blocks uint32
	unread []byte
	err    error
}

func (s *keyStream) take(n int) []byte {
	for len(s.unread) < n {
		block, err := hkdf.Key(sha256.New, s.seed, nil, string(binary.BigEndian.AppendUint32([]byte(s.info+"\x00"), s.blocks)), sha256.Size)
		if err != nil {
			s.err = err
			return make([]byte, n)
		}
		s.unread = append(s.unread, block...)
		s.blocks++
	}
	taken := s.unread[:n]
	s.unread = s.unread[n:]
	return taken
}

// below returns a number under a bound. It draws again rather than favour the low numbers.
func (s *keyStream) below(bound int) int {
	const span = 1 << 16
	for {
		if drawn := int(binary.BigEndian.Uint16(s.take(2))); drawn < span-span%bound {
			return drawn % bound
		}
	}
}

func (s secretShape) alphabet() (all string) {
	for _, set := range s.CharacterSets {
		all += set.Characters
	}
	return all
}

// password draws the minimum of each set, then the rest from all of them, and shuffles the result.
func (s secretShape) password(stream *keyStream) string {
	var drawn []byte
	for _, set := range s.CharacterSets {
		for range set.Minimum {
			drawn = append(drawn, set.Characters[stream.below(len(set.Characters))])
		}
	}
	for all := s.alphabet(); len(drawn) < s.Length; {
		drawn = append(drawn, all[stream.below(len(all))])
	}
	for i := len(drawn) - 1; i > 0; i-- {
		j := stream.below(i + 1)
		drawn[i], drawn[j] = drawn[j], drawn[i]
	}
	return string(drawn)
}

type keyCodec interface {
	EncodeToString(key []byte) string
	DecodeString(text string) ([]byte, error)
}

type hexCodec struct{}

func (hexCodec) EncodeToString(key []byte) string         { return hex.EncodeToString(key) }
func (hexCodec) DecodeString(text string) ([]byte, error) { return hex.DecodeString(text) }

func (s secretShape) codec() keyCodec {
	return map[string]keyCodec{
		"base64url": base64.RawURLEncoding, "base64url-padded": base64.URLEncoding, "base64": base64.StdEncoding, "hex": hexCodec{},
	}[s.Encoding]
}

// checkGenerated checks that a supplied secret has the shape that its need would have generated.
func checkGenerated(need *Need) error {
	if need.Parameters == nil || HostVariable(need.kind) != seedVariable {
		return nil
	}
	var shape secretShape
	if err := value.Decode(need.Parameters, &shape); err != nil {
		return err
	}
	if problem := shape.problem(need.Fields); problem != "" {
		return fault.New("ERR_NEED_VALUE_INVALID", "the secret of the need '%s', from %s, %s", need.path, need.source, problem)
	}
	return nil
}

func (s secretShape) problem(fields *value.Map) string {
	if text := fields.Text("key"); text != "" {
		if key, err := s.codec().DecodeString(text); err != nil || len(key) != s.Bytes || s.codec().EncodeToString(key) != text {
			return fmt.Sprintf("does not decode as %s to %d bytes", s.Encoding, s.Bytes)
		}
		return ""
	}
	password := fields.Text("password")
	count := func(characters string) int {
		return len(slices.DeleteFunc([]byte(password), func(c byte) bool { return strings.IndexByte(characters, c) < 0 }))
	}
	if len(password) != s.Length || count(s.alphabet()) != s.Length {
		return fmt.Sprintf("is not %d characters from the need's sets", s.Length)
	}
	for i, set := range s.CharacterSets {
		if count(set.Characters) < set.Minimum {
			return fmt.Sprintf("has fewer than %d characters of characterSets[%d]", set.Minimum, i)
		}
	}
	return ""
}
