package httpserver_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

const spoken = `
  - request: { method: GET, path: /lang }
    returns: [{ status: 200, content: { text/plain: { body: !cel request.lang } } }]
  - request: { method: GET, path: /silent, schema: { query: { type: object, properties: { n: { type: integer } } } } }
    returns: [{ status: 204 }]
  - request: { method: GET, path: "/orders/{id}" }
    handler: &missing
      kind: Run.Sequence
      steps: [{ name: miss, throw: { code: MISSING, message: private, displayMessage: "No order {$id}.", data: { id: !cel inputs.id } } }]
    inputs: { id: !cel request.params.id }
    returns: [{ status: 204 }]
    catches:
      - { status: 404, when: !cel "error.data.id == 'raw'", content: { text/plain: { body: !cel "error.displayMessage != null ? error.displayMessage.text : ''" } } }
      - { status: 404, content: { application/problem+json: {} } }
`

func translated(t *testing.T, fields string) *site {
	s := pinnedRoutes(t, present, fields, spoken)
	s.Rewrite("secrets:", `lang: en
translations:
  catalogs:
    - kind: Telo.TextTranslations
      lang: pl
      texts:
        - { text: "No order {$id}.", translation: "Brak zamówienia {$id}." }
        - { text: The request is not valid., translation: Błędne żądanie. }
    - { kind: Telo.TextTranslations, lang: pt-BR, texts: [{ text: "No order {$id}.", translation: "Sem pedido {$id}." }] }
secrets:`)
	return s.start()
}

func TestTheLanguageIsNegotiated(t *testing.T) {
	s := translated(t, "")
	for accepted, want := range map[string]string{
		"": "en", "*": "en", "PL-pl": "pl", "plx, pt": "en", "de, pl;q=0.5, pt-br; q=0.8": "pt-BR", "pl;q=0, pt-BR;q=x": "en", "pl, en": "pl",
	} {
		answer := s.get("/lang", "Accept-Language", accepted)
		assert.Equal(t, []string{want, want, "Accept-Language"}, []string{answer.body, answer.header.Get("Content-Language"), answer.header.Get("Vary")}, accepted)
	}
	assert.Empty(t, s.get("/silent", "Accept-Language", "pl").header["Vary"], "the response has not read the language")

	alone := pinnedRoutes(t, present, "", spoken).start().get("/lang", "Accept-Language", "pl")
	assert.Equal(t, "und", alone.body)
	assert.Empty(t, alone.header["Content-Language"])
}

func TestAProblemIsWordedInTheRequestsLanguage(t *testing.T) {
	s := translated(t, "")
	assert.Equal(t, `{"type":"about:blank","title":"Not Found","status":404,"detail":"No order 7.","code":"MISSING","data":{"id":"7"}}`, s.get("/orders/7").body)
	assert.Contains(t, s.get("/orders/7", "Accept-Language", "pl").body, `"detail":"Brak zamówienia 7."`)
	assert.Contains(t, s.get("/silent?n=x", "Accept-Language", "pl").body, `"detail":"Błędne żądanie."`)
	assert.Equal(t, "No order {$id}.", s.get("/orders/raw", "Accept-Language", "pl").body)
}

func TestPreferredLanguagesComeBeforeTheHeader(t *testing.T) {
	s := translated(t, `preferredLanguages: !cel "'lang' in request.cookies ? ['xx', request.cookies.lang] : []"`)
	answer := s.get("/lang", "Accept-Language", "pt-BR", "Cookie", "lang=pl")
	assert.Equal(t, []string{"pl", "Accept-Language, Cookie"}, []string{answer.body, answer.header.Get("Vary")})
	assert.Equal(t, "pt-BR", s.get("/lang", "Accept-Language", "pt-BR").body)

	s = translated(t, `preferredLanguages: !cel "request.headers[request.query.by]"`)
	assert.Equal(t, 500, s.get("/silent?by=host").status)
	assert.Contains(t, s.Stderr.String(), "ERR_PREFERRED_LANGUAGES_INVALID")
}
