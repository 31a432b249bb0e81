package javascript

import (
	"crypto/rand"
	"crypto/sha1" //nolint:gosec // Scripts may ask crypto.subtle for it.
	"crypto/sha256"
	"crypto/sha512"
	"embed"
	"io"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/dop251/goja"
	"github.com/google/uuid"
	"golang.org/x/text/collate"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
	"golang.org/x/text/number"
)

// Each file is the body of a function that gets the bindings as `host` and returns its exports. Only
// core.js is loaded at once; it makes each other global load its file when it is first read.
//
//go:embed js/*.js
var sources embed.FS

// programs compiles each file once for the process. Programs are immutable.
var programs = func() map[string]func() *goja.Program {
	compiled := map[string]func() *goja.Program{}
	for _, file := range must(sources.ReadDir("js")) {
		compiled[strings.TrimSuffix(file.Name(), ".js")] = sync.OnceValue(func() *goja.Program {
			source := must(sources.ReadFile("js/" + file.Name()))
			return goja.MustCompile("telo:"+file.Name(), "(host) => { "+string(source)+"}", true)
		})
	}
	return compiled
}()

func (e *engine) library(name string) *goja.Object {
	exports, loaded := e.libraries[name]
	if !loaded {
		exports = e.apply(must(e.vm.RunProgram(programs[name]())), e.bindings).ToObject(e.vm)
		e.libraries[name] = exports
	}
	return exports
}

func (e *engine) newBindings() *goja.Object {
	host := e.loop.host
	began := host.Clock.Now()
	bindings := e.vm.NewObject()
	for name, function := range map[string]any{
		"library":      e.library,
		"schedule":     e.schedule,
		"fetch":        e.fetch,
		"parseURL":     e.parseURL,
		"changeURL":    e.changeURL,
		"formatNumber": formatNumber,
		"compareText":  compareText,
		"digest":       e.digest,
		"uuid":         uuid.NewString,
		"uncaught":     func(thrown goja.Value) { e.apply(e.core.uncaught, thrown) },
		"elapsed":      func() float64 { return float64(host.Clock.Now().Sub(began)) / float64(time.Millisecond) },
		"stdout":       func(text string) { _, _ = io.WriteString(host.Stdout, text) },
		"stderr":       func(text string) { _, _ = io.WriteString(host.Stderr, text) },
		"randomize":    func(bytes []byte) { _, _ = rand.Read(bytes) },
		"isUTF8":       utf8.Valid,
		"encodeUTF8":   func(text string) goja.ArrayBuffer { return e.vm.NewArrayBuffer([]byte(text)) },
		"decodeUTF8":   func(bytes []byte) (string, error) { return unicode.UTF8.NewDecoder().String(string(bytes)) },
	} {
		rethrow(bindings.Set(name, function))
	}
	return bindings
}

func formatNumber(locale string, n float64, leastDigits, mostDigits int) string {
	return message.NewPrinter(language.Make(locale)).Sprint(number.Decimal(n, number.MinFractionDigits(leastDigits), number.MaxFractionDigits(mostDigits)))
}

func compareText(locale, left, right string, numeric bool, sensitivity string) int {
	options := map[string][]collate.Option{"base": {collate.Loose}, "accent": {collate.IgnoreCase}}[sensitivity]
	if numeric {
		options = append(options, collate.Numeric)
	}
	return collate.New(language.Make(locale), options...).CompareString(left, right)
}

func (e *engine) digest(algorithm string, data []byte) goja.ArrayBuffer {
	hash := sha256.New()
	switch strings.ToUpper(algorithm) {
	case "SHA-1":
		hash = sha1.New() //nolint:gosec // The script chose it.
	case "SHA-256":
	case "SHA-384":
		hash = sha512.New384()
	case "SHA-512":
		hash = sha512.New()
	default:
		panic(e.vm.NewTypeError("Unrecognized algorithm name: %s", algorithm))
	}
	hash.Write(data)
	return e.vm.NewArrayBuffer(hash.Sum(nil))
}
