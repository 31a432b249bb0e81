package schema

import (
	"net/netip"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/telo-operator/telo-operator/internal/kernel/ecma"
)

// textFormat returns the test for a format that ajv-formats knows, or nil: other formats say nothing.
func textFormat(name string) func(string) bool {
	switch name {
	case "date":
		return isDate
	case "time":
		return func(text string) bool { return isTime(text, true) }
	case "iso-time":
		return func(text string) bool { return isTime(text, false) }
	case "date-time":
		return func(text string) bool { return isDateTime(text, true) }
	case "iso-date-time":
		return func(text string) bool { return isDateTime(text, false) }
	case "duration":
		return func(text string) bool { return isDuration(text) && text != "P" && !strings.HasSuffix(text, "T") }
	case "uri":
		return func(text string) bool { return isURI(text) && hasValidIPLiteral(text) }
	case "uri-reference":
		return func(text string) bool { return isURIReference(text) && hasValidIPLiteral(text) }
	case "uri-template":
		return isURITemplate
	case "url":
		return isPublicURL
	case "email":
		return isEmail
	case "hostname":
		return func(text string) bool { return len(strings.TrimSuffix(text, ".")) <= 253 && isHostname(text) }
	case "ipv4":
		return func(text string) bool { return !strings.Contains(text, ":") && isAddress(text) }
	case "ipv6":
		return isIPv6
	case "regex":
		return isPattern
	case "uuid":
		return isUUID
	case "json-pointer":
		return isPointer
	case "json-pointer-uri-fragment":
		return isPointerFragment
	case "relative-json-pointer":
		return isRelativePointer
	case "byte":
		return isBase64
	}
	return nil
}

// Pieces of the grammars in RFC 3986, 5321, 6570 and 6901.
const (
	hexDigit  = `[[:xdigit:]]`
	percent   = `%` + hexDigit + hexDigit
	uriPlain  = `\w.~!$&'()*+,;=\-`
	pathChar  = `(?:[` + uriPlain + `:@]|` + percent + `)`
	uriScheme = `[A-Za-z][A-Za-z\d+.\-]*:`
	authority = `//(?:(?:[` + uriPlain + `:]|` + percent + `)*@)?(?:\[[` + uriPlain + `:]+\]|(?:[` + uriPlain + `]|` + percent + `)*)(?::\d*)?`
	segments  = `(?:/` + pathChar + `*)*`
	uriTail   = `(?:\?(?:` + pathChar + `|[/?])*)?(?:#(?:` + pathChar + `|[/?])*)?`
	hierarchy = `(?:` + authority + segments + `|/?` + pathChar + `+` + segments + `|/)`
	variable  = `(?:\w|` + percent + `)+(?:\.(?:\w|` + percent + `)+)*(?:\*|:[1-9]\d{0,3})?`
	mailAtom  = "[\\w!#$%&'*+/=?^`{|}~\\-]+"
	label     = `[[:alnum:]](?:[[:alnum:]\-]{0,61}[[:alnum:]])?`
	mailLabel = `[[:alnum:]]+(?:-+[[:alnum:]]+)*`
	pointer   = `(?:/(?:[^/~]|~[01])*)*`
	sextet    = `[[:alnum:]+/]`
)

var (
	isDuration        = grammar(`P(?:\d+W|(?:\d+Y)?(?:\d+M)?(?:\d+D)?(?:T(?:\d+H)?(?:\d+M)?(?:\d+S)?)?)`)
	isURI             = grammar(uriScheme + hierarchy + uriTail)
	isURIReference    = grammar(`(?:` + uriScheme + `)?` + hierarchy + `?` + uriTail)
	isURITemplate     = grammar(`(?:[^\x00- "'<>%\\^{|}\x60]|` + percent + `|\{[+#./;?&=,!@|]?` + variable + `(?:,` + variable + `)*\})*`)
	isEmail           = grammar(mailAtom + `(?:\.` + mailAtom + `)*@` + mailLabel + `(?:\.` + mailLabel + `)+`)
	isHostname        = grammar(label + `(?:\.` + label + `)*\.?`)
	isDomain          = grammar(`(?:[\pL\pN]+(?:-+[\pL\pN]+)*\.)+\pL{2,}`)
	isUUID            = grammar(`(?i:urn:uuid:)?` + hexDigit + `{8}(?:-` + hexDigit + `{4}){3}-` + hexDigit + `{12}`)
	isPointer         = grammar(pointer)
	isPointerFragment = grammar(`#(?:/(?:[\w.!$&'()*+,;:=@\-]|~[01]|` + percent + `)*)*`)
	isRelativePointer = grammar(`(?:0|[1-9]\d*)(?:#|` + pointer + `)`)
	isBase64          = grammar(`(?:` + sextet + `{4})*(?:` + sextet + `{2}(?:==|` + sextet + `=))?`)
)

// grammar compiles on first use, to keep the start of the process cheap.
func grammar(source string) func(string) bool {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:` + source + `)$`) })
	return func(text string) bool { return compiled().MatchString(text) }
}

func isDate(text string) bool {
	_, err := time.Parse(time.DateOnly, text)
	return err == nil
}

func isDateTime(text string, needsZone bool) bool {
	const split = len(time.DateOnly)
	return len(text) > split && strings.ContainsAny(text[split:split+1], "Tt \t") && isDate(text[:split]) && isTime(text[split+1:], needsZone)
}

// isTime reads by hand, because package time knows no leap second and takes an hour of one digit.
func isTime(text string, needsZone bool) bool {
	if len(text) < len(time.TimeOnly) || text[2] != ':' || text[5] != ':' {
		return false
	}
	hour, minute, second, zone := twoDigits(text[:2]), twoDigits(text[3:5]), twoDigits(text[6:8]), text[8:]
	if fraction, found := strings.CutPrefix(zone, "."); found {
		zone = strings.TrimLeft(fraction, "0123456789")
		if zone == fraction {
			return false
		}
	}
	offset, isZone := zoneOffset(zone)
	const day = 24 * 60
	isLeap := second == 60 && (hour*60+minute-offset+day)%day == day-1
	return (isZone || zone == "" && !needsZone) && hour < 24 && minute < 60 && (second < 60 || isLeap)
}

// zoneOffset reads Z, ±hh, ±hhmm or ±hh:mm as minutes.
func zoneOffset(zone string) (int, bool) {
	if len(zone) < len("+hh") || zone[0] != '+' && zone[0] != '-' {
		return 0, zone == "Z" || zone == "z"
	}
	hours, minutes := twoDigits(zone[1:3]), 0
	if len(zone) > len("+hh") {
		minutes = twoDigits(strings.TrimPrefix(zone[3:], ":"))
	}
	offset := hours*60 + minutes
	if zone[0] == '-' {
		offset = -offset
	}
	return offset, hours < 24 && minutes < 60
}

// twoDigits returns 100, which is out of every range, for anything else.
func twoDigits(text string) int {
	if len(text) != 2 || text[0]-'0' > 9 || text[1]-'0' > 9 {
		return 100
	}
	return int(text[0]-'0')*10 + int(text[1]-'0')
}

func isAddress(text string) bool {
	address, err := netip.ParseAddr(text)
	return err == nil && address.Zone() == ""
}

func isIPv6(text string) bool { return strings.Contains(text, ":") && isAddress(text) }

func hasValidIPLiteral(uri string) bool {
	_, rest, found := strings.Cut(uri, "[")
	literal, _, _ := strings.Cut(rest, "]")
	return !found || isIPv6(literal) || strings.HasPrefix(literal, "v") || strings.HasPrefix(literal, "V")
}

// isPublicURL takes a web or FTP address whose host is a domain name or a public IPv4 address.
func isPublicURL(text string) bool {
	parsed, err := url.Parse(text)
	if err != nil || strings.Contains(text, " ") || parsed.Scheme != "http" && parsed.Scheme != "https" && parsed.Scheme != "ftp" {
		return false
	}
	if address, err := netip.ParseAddr(parsed.Hostname()); err == nil {
		return address.Is4() && address.IsGlobalUnicast() && !address.IsPrivate()
	}
	return isDomain(parsed.Hostname())
}

func isPattern(text string) bool {
	_, err := ecma.Compile(text, "")
	return err == nil
}
