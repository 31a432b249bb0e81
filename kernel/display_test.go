package kernel_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

func TestADisplayMessageIsTranslatedWhereItIsShown(t *testing.T) {
	p := newProbe()
	var shower *kernel.Resource
	p.hooks["a init"] = func(_ context.Context, r *kernel.Resource) error { shower = r; return nil }
	err := p.fixture(t, `
lang: en
translations:
  catalogs:
    - kind: Telo.TextTranslations
      lang: pl
      texts:
        - { text: "{ $n } files are missing", translation: replaced }
        - { text: The request is not valid., translation: Błędne żądanie. }
    - kind: Telo.TextTranslations
      lang: PL
      texts:
        - text: "{$n} files are missing"
          translation: { plural: n, cases: { one: Brak pliku, few: "Brakują {$n} pliki", other: "Brakuje {$n} plików" } }
    - { kind: Telo.TextTranslations, lang: de, texts: [{ text: "{$n} files are missing", context: other, translation: falsch }] }
targets:
  - invoke:
      kind: Telo.Sequence
      steps: [{ name: miss, throw: { code: MISSING, displayMessage: "{$n} files are missing", data: { n: 22 } } }]
`+things("a")).Run()
	require.Error(t, err)

	assert.Equal(t, []string{"en", "pl", "de"}, shower.Languages())
	for lang, want := range map[string]string{"pl-PL": "Brakują 22 pliki", "de": "22 files are missing", "": "22 files are missing"} {
		text, _ := shower.DisplayMessage(err, lang)
		assert.Equal(t, want, text, lang)
	}
	text, _ := shower.DisplayMessage(fault.Throw(fault.InputInvalid, "x must be a number"), "pl")
	assert.Equal(t, "Błędne żądanie.", text)
	_, has := shower.DisplayMessage(fault.Throw("OTHER", "for developers"), "pl")
	assert.False(t, has)
}

func TestACaughtErrorOfAnOlderManifestHasNoNewField(t *testing.T) {
	assert.Equal(t, `{"message":"NO","code":"NO","step":"outer"}`+"\n", sequence(t, `
  - name: outer
    try: [{ name: refuse, throw: { code: NO } }]
    catch: [{ name: print, invoke: !ref Console.writeLine , inputs: { output: !cel json(error) } }]`).Output())
}

func TestALogSinkIsUsedOnlyIfItsGateHolds(t *testing.T) {
	f := newProbe().fixture(t, `
variables: { quiet: { env: QUIET, type: boolean, default: true } }
logging:
  sinks:
    - { sink: { kind: Telo.ConsoleSink, destination: stdout }, when: !cel "!variables.quiet" }
    - { sink: { kind: Telo.ConsoleSink, destination: stderr }, when: !cel variables.quiet }
targets: [{ invoke: { kind: Telo.OpenUrl }, inputs: { url: "https://example.com" } }]
`)
	assert.Empty(t, f.Output())
	assert.Contains(t, f.Stderr.String(), "https://example.com")
}
