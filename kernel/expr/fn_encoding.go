package expr

import (
	"crypto/hmac"
	"crypto/md5"  //nolint:gosec // Manifests ask for it by name.
	"crypto/sha1" //nolint:gosec // Manifests ask for it by name.
	"crypto/sha256"
	"crypto/sha3"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/telo-operator/telo-operator/kernel/value"
)

func encodingFunctions() []overload {
	digest := func(name string) overload {
		return overload{signature: name + "(string): string", run: pure1(func(text string) string {
			return hexSum(hashNamed(name)(), text)
		})}
	}
	encode := base64.StdEncoding.EncodeToString
	unescapeMarks := strings.NewReplacer("+", "%20", "%21", "!", "%27", "'", "%28", "(", "%29", ")", "%2A", "*")
	return []overload{
		{signature: "json(dyn): string", run: toJSON(value.AppendJSONCharged), without: PlainForms},
		{signature: "json(dyn): string", run: toJSON(value.AppendPlainJSON), with: PlainForms},
		{signature: "parseJson(string): dyn", run: parseJSON},
		{signature: "bytes.json(): dyn", run: parseJSON},
		{signature: "bytes.string(): string", run: pure1(decodeText)},
		{signature: "bytes.hex(): string", run: pure1(hex.EncodeToString)},
		{signature: "bytes.base64(): string", run: pure1(encode)},
		{signature: "bytesToBase64(bytes): string", run: pure1(encode)},
		{signature: "bytesFromBase64(string): bytes", run: fallible(bytesFromBase64)},
		{signature: "base64Encode(string): string", run: pure1(func(text string) string { return encode([]byte(text)) })},
		{signature: "base64Decode(string): string", run: fallible(base64Decode)},
		{signature: "urlEncode(string): string", run: pure1(func(text string) string { return unescapeMarks.Replace(url.QueryEscape(text)) })},
		{signature: "urlDecode(string): string", run: fallible(urlDecode)},
		digest("md5"), digest("sha1"), digest("sha256"), digest("sha512"),
		{signature: "hmac(string, string, string): string", run: sign},
	}
}

func toJSON(write func([]byte, any, value.Charge) ([]byte, error)) implementation {
	return func(f *frame, args []any) (any, error) {
		plain, err := f.export(args[0])
		if err == nil {
			err = f.measure(plain)
		}
		if err != nil {
			return nil, err
		}
		encoded, err := write(nil, plain, nil)
		return string(encoded), err
	}
}

func parseJSON(f *frame, args []any) (any, error) {
	data, ok := args[0].([]byte)
	if !ok {
		data = []byte(as[string](args[0]))
	}
	parsed, err := value.ParseJSONCharged(data, f.allocate)
	if err != nil && f.halts(err) {
		return nil, err
	}
	if err != nil {
		return nil, fmt.Errorf("invalid JSON: %w", err)
	}
	return parsed, nil
}

// standardBase64 maps a character of either alphabet to the standard one, and any other to -1.
func standardBase64(r rune) rune {
	switch {
	case r == '-':
		return '+'
	case r == '_':
		return '/'
	case r == '+' || r == '/' || ('0' <= r && r <= '9') || ('a' <= r && r <= 'z') || ('A' <= r && r <= 'Z'):
		return r
	}
	return -1
}

func bytesFromBase64(text string) ([]byte, error) {
	text = strings.TrimRight(strings.Join(strings.Fields(text), ""), "=")
	for i, r := range text {
		if standardBase64(r) < 0 {
			return nil, fmt.Errorf("what follows the first %d bytes is not a base64 character", i)
		}
	}
	data, err := base64.RawStdEncoding.DecodeString(strings.Map(standardBase64, text))
	if err != nil {
		return nil, errors.New("the length of the input is not valid base64")
	}
	return data, nil
}

// base64Decode skips what is not base64, as Node does.
func base64Decode(text string) (string, error) {
	text, _, _ = strings.Cut(text, "=")
	text = strings.Map(standardBase64, text)
	if len(text)%4 == 1 {
		text = text[:len(text)-1]
	}
	data, err := base64.RawStdEncoding.DecodeString(text)
	return decodeText(data), err
}

func urlDecode(text string) (string, error) {
	decoded, err := url.PathUnescape(text)
	if err != nil || !utf8.ValidString(decoded) {
		return "", errors.New("URI malformed")
	}
	return decoded, nil
}

func hashNamed(name string) func() hash.Hash {
	switch strings.Replace(strings.ToLower(name), "sha-", "sha", 1) {
	case "md5":
		return md5.New
	case "sha1":
		return sha1.New
	case "sha224":
		return sha256.New224
	case "sha256":
		return sha256.New
	case "sha384":
		return sha512.New384
	case "sha512":
		return sha512.New
	case "sha512-256":
		return sha512.New512_256
	case "sha3-256":
		return func() hash.Hash { return sha3.New256() }
	case "sha3-384":
		return func() hash.Hash { return sha3.New384() }
	case "sha3-512":
		return func() hash.Hash { return sha3.New512() }
	}
	return nil
}

func hexSum(h hash.Hash, text string) string {
	h.Write([]byte(text))
	return hex.EncodeToString(h.Sum(nil))
}

func sign(_ *frame, args []any) (any, error) {
	algorithm := hashNamed(as[string](args[0]))
	if algorithm == nil {
		return nil, errors.New("hmac(algorithm, key, message): unknown algorithm; use one such as 'sha256'")
	}
	return hexSum(hmac.New(algorithm, []byte(as[string](args[1]))), as[string](args[2])), nil
}
