package manifest

import (
	"math"
	"strconv"

	"go.yaml.in/yaml/v4"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
	"github.com/telo-operator/telo-operator/kernel/value"
)

var (
	decimal     = lazy.Regexp(`^[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?$`)
	leadingZero = lazy.Regexp(`^[-+]?0[0-7]+$`)
	hexOrOctal  = lazy.Regexp(`^(0x[0-9a-fA-F]+|0o[0-7]+)$`)
)

// scalar returns the value of a scalar by the core schema of YAML 1.2. The library's own resolver keeps
// parts of YAML 1.1, in which 010 is eight, 1_000 is a number, and a date is no text.
func scalar(source *yaml.Node) any {
	text := unmask(source)
	if tagged := source.Style&yaml.TaggedStyle != 0; (tagged && source.Tag == "!!str") || (!tagged && source.Style != 0) {
		return text
	}
	switch text {
	case "", "~", "null", "Null", "NULL":
		return nil
	case "true", "True", "TRUE":
		return true
	case "false", "False", "FALSE":
		return false
	case ".inf", ".Inf", ".INF", "+.inf", "+.Inf", "+.INF":
		return math.Inf(1)
	case "-.inf", "-.Inf", "-.INF":
		return math.Inf(-1)
	case ".nan", ".NaN", ".NAN":
		return math.NaN()
	}
	if text[0] > '9' {
		return text
	}
	if hexOrOctal().MatchString(text) {
		if whole, err := strconv.ParseUint(text, 0, 64); err == nil {
			text = strconv.FormatUint(whole, 10)
		}
	}
	if decimal().MatchString(text) {
		if number, err := value.ParseNumber(text); err == nil {
			return number
		}
	}
	return text
}
