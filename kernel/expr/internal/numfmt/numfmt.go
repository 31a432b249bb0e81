// Package numfmt prints numbers by the specifiers of d3-format, in one fixed ASCII locale.
//
// A specifier reads [[fill]align][sign][symbol][0][width][,][.precision][~][type]. As in JavaScript,
// a number that lies exactly between two results is rounded away from zero.
package numfmt

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/telo-operator/telo-operator/kernel/value"
)

// Limits on a specifier. Past MaxPrecision, digits show how a double is stored and not what it means.
const (
	MaxPrecision = 10
	maxWidth     = 1000
)

// Specifier says how to print a number.
type Specifier struct {
	fill, align, sign, symbol, kind string
	width, precision                int
	grouped, trimmed                bool
}

var syntax = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:(.)?([<>=^]))?([-+( ])?([$#])?(0)?(\d+)?(,)?(?:\.(\d+))?(~)?([efgrs%pbodxXcn])?$`)
})

// Parse reads a specifier. Its errors do not quote it.
func Parse(text string) (Specifier, error) {
	match := syntax().FindStringSubmatch(text)
	if match == nil {
		return Specifier{}, errors.New("invalid format; write it like ',.2f', with one of the types e f g r s % p b o d x X c n")
	}
	s := Specifier{
		fill: cmp.Or(match[1], " "), align: cmp.Or(match[2], ">"), sign: match[3], symbol: match[4],
		grouped: match[7] != "", trimmed: match[9] != "", kind: match[10],
	}
	// A number that is too long for an int reads as the largest.
	s.width, _ = strconv.Atoi(match[6])
	s.precision, _ = strconv.Atoi(match[8])
	switch {
	case s.precision > MaxPrecision || s.width > maxWidth:
		return Specifier{}, fmt.Errorf("a format's precision may be %d, and its width %d", MaxPrecision, maxWidth)
	case match[8] == "" && s.kind == "":
		s.precision = 12
	case match[8] == "":
		s.precision = 6
	}
	switch s.kind {
	case "":
		s.kind, s.trimmed = "g", true
	case "n":
		s.kind, s.grouped = "g", true
	}
	if strings.ContainsAny(s.kind, "gprs") {
		s.precision = max(s.precision, 1)
	}
	if match[5] != "" {
		s.fill, s.align = "0", "="
	}
	return s, nil
}

// Format prints a finite number.
func (s Specifier) Format(n float64) string {
	if s.kind == "c" {
		return s.pad(s.symbolText(), "", value.FormatDouble(n))
	}
	digits, unit := s.magnitude(math.Abs(n))
	if s.symbol == "$" && unit == "%" {
		unit = ""
	}
	if s.trimmed {
		digits = trimZeros(digits)
	}
	// What rounds to zero has no sign, unless signs are asked for.
	isZero := strings.Trim(strings.Split(digits, "e+")[0], "0.") == ""
	sign := strings.Trim(s.sign, "-(")
	if math.Signbit(n) && (!isZero || s.sign == "+") {
		sign = "-"
		if s.sign == "(" {
			sign, unit = "(", unit+")"
		}
	}
	whole := len(digits)
	if end := strings.IndexAny(digits, ".e"); end >= 0 && !strings.ContainsAny(s.kind, "xX") {
		whole = end
	}
	return s.pad(sign+s.symbolText(), digits[:whole], digits[whole:]+unit)
}

func (s Specifier) symbolText() string {
	switch {
	case s.symbol == "$":
		return "$"
	case s.symbol == "#" && strings.ContainsAny(s.kind, "boxX"):
		return "0" + strings.ToLower(s.kind)
	}
	return ""
}

// magnitude returns the digits of a number that is not negative, and the unit that follows them.
func (s Specifier) magnitude(n float64) (digits, unit string) {
	switch s.kind {
	case "f":
		return fixed(n, s.precision), ""
	case "%":
		return fixed(min(n*100, math.MaxFloat64), s.precision), "%"
	case "e":
		return significant(n, s.precision+1).exponential(), ""
	case "r":
		return significant(n, s.precision).plain(), ""
	case "p":
		return significant(min(n*100, math.MaxFloat64), s.precision).plain(), "%"
	case "g":
		d := significant(n, s.precision)
		if d.exponent < -6 || d.exponent >= s.precision {
			return d.exponential(), ""
		}
		return d.plain(), ""
	case "s":
		d := significant(n, s.precision)
		thousands := max(-8, min(8, int(math.Floor(float64(d.exponent)/3))))
		d.exponent -= 3 * thousands
		return d.plain(), strings.Split("y,z,a,f,p,n,µ,m,,k,M,G,T,P,E,Z,Y", ",")[thousands+8]
	}
	whole, _ := big.NewFloat(math.Round(n)).Int(nil)
	return fmt.Sprintf("%"+s.kind, whole), ""
}

// fixed rounds the exact value of n. strconv would take a tie to the even digit.
func fixed(n float64, decimals int) string {
	return new(big.Rat).SetFloat64(n).FloatString(decimals)
}

// decimal is a number's significant digits, and the power of ten of the first.
type decimal struct {
	digits   string
	exponent int
}

func significant(n float64, count int) decimal {
	// A nudge far below a double's precision takes a tie upward, and changes nothing else.
	exact := new(big.Float).SetPrec(256).SetFloat64(n)
	exact.Add(exact, new(big.Float).SetMantExp(exact, -200))
	mantissa, power, _ := strings.Cut(exact.Text('e', count-1), "e")
	exponent, _ := strconv.Atoi(power)
	return decimal{strings.Replace(mantissa, ".", "", 1), exponent}
}

func (d decimal) plain() string {
	switch whole := d.exponent + 1; {
	case whole <= 0:
		return "0." + strings.Repeat("0", -whole) + d.digits
	case whole < len(d.digits):
		return d.digits[:whole] + "." + d.digits[whole:]
	default:
		return d.digits + strings.Repeat("0", whole-len(d.digits))
	}
}

func (d decimal) exponential() string {
	return fmt.Sprintf("%se%+d", decimal{digits: d.digits}.plain(), d.exponent)
}

// trimZeros drops the zeros at the end of a fraction.
func trimZeros(digits string) string {
	if !strings.Contains(digits, ".") {
		return digits
	}
	end := strings.IndexByte(digits, 'e')
	if end < 0 {
		end = len(digits)
	}
	return strings.TrimSuffix(strings.TrimRight(digits[:end], "0"), ".") + digits[end:]
}

// pad groups the whole digits, and fills the text to its width.
func (s Specifier) pad(prefix, whole, suffix string) string {
	missing := func(middle string) int { return max(0, s.width-utf8.RuneCountInString(prefix+middle+suffix)) }
	if s.grouped {
		zeros := 0
		if s.fill == "0" && s.align == "=" {
			zeros = missing(whole)
		}
		// Zeros that fill are grouped too. What that adds is cut again, but never just before a comma.
		whole = group(strings.Repeat("0", zeros) + whole)
		if excess := len(whole) + utf8.RuneCountInString(suffix) - s.width; zeros > 0 && excess > 0 {
			excess = min(excess, strings.IndexFunc(whole+"1", isSignificant), len(whole)-1)
			whole = whole[excess-strings.Count(whole[excess:excess+1], ","):]
		}
	}
	count := missing(whole)
	switch s.align {
	case "<":
		return prefix + whole + suffix + strings.Repeat(s.fill, count)
	case "=":
		return prefix + strings.Repeat(s.fill, count) + whole + suffix
	case "^":
		return strings.Repeat(s.fill, count/2) + prefix + whole + suffix + strings.Repeat(s.fill, count-count/2)
	}
	return strings.Repeat(s.fill, count) + prefix + whole + suffix
}

func isSignificant(r rune) bool { return r != '0' && r != ',' }

func group(digits string) string {
	var grouped strings.Builder
	for i := range len(digits) {
		if i > 0 && (len(digits)-i)%3 == 0 {
			grouped.WriteByte(',')
		}
		grouped.WriteByte(digits[i])
	}
	return grouped.String()
}
