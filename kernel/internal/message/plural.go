package message

import (
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/feature/plural"
	"golang.org/x/text/language"
)

var categories = map[plural.Form]string{
	plural.Zero: "zero", plural.One: "one", plural.Two: "two", plural.Few: "few", plural.Many: "many", plural.Other: "other",
}

// categoryOf returns CLDR's plural category for a number in decimal notation.
func categoryOf(lang language.Tag, number string) string {
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(number, "-"), ".")
	digits := []byte(whole + fraction)
	for i, digit := range digits {
		if digit < '0' || digit > '9' {
			return "other"
		}
		digits[i] = digit - '0'
	}
	return categories[plural.Cardinal.MatchDigits(lang, digits, len(whole), len(fraction))]
}

// hasCategory tries numbers, because the library does not list a language's categories.
func hasCategory(lang language.Tag, category string) bool {
	// CLDR has given these a category for millions since the library's tables were made.
	if base, _ := lang.Base(); category == "many" && slices.Contains([]string{"ca", "es", "fr", "it", "pt"}, base.String()) {
		return true
	}
	for n := range 120 {
		if categoryOf(lang, strconv.Itoa(n)) == category {
			return true
		}
	}
	return categoryOf(lang, "1.5") == category || categoryOf(lang, "1000000") == category
}
