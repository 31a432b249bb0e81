package jose

import (
	"errors"
	"slices"
	"strings"
	"time"

	gojose "github.com/go-jose/go-jose/v4"

	"github.com/telo-operator/telo-operator/kernel/value"
)

// Policy is what a token must be, beside signed by a known key. A configuration can embed it.
type Policy struct {
	Algorithms       []gojose.SignatureAlgorithm
	Issuer, Audience Names
	Type             Names
	ClockTolerance   time.Duration
	MaxTokenAge      time.Duration
	RequiredClaims   []string
}

// Names is a field that takes one text or a list. Nil admits all, and an empty list nothing.
type Names []string

// DecodeValue reads either form.
func (n *Names) DecodeValue(written any) error {
	if one, isText := written.(string); isText {
		*n = Names{one}
		return nil
	}
	list, isList := written.([]any)
	*n = make(Names, 0, len(list))
	for _, item := range list {
		if text, isText := item.(string); isText {
			*n = append(*n, text)
		}
	}
	if !isList || len(*n) < len(list) {
		return errors.New("it must be text or a list of texts")
	}
	return nil
}

func (n Names) admitAny(claimed ...any) bool {
	return n == nil || slices.ContainsFunc(claimed, func(claim any) bool {
		text, isText := claim.(string)
		return isText && slices.Contains(n, text)
	})
}

// Check returns why the header and claims of a genuine token do not meet the policy, if they do not.
func (p Policy) Check(header, claims *value.Map, now time.Time) Reason {
	seconds, tolerance := float64(now.UnixMilli())/1000, p.ClockTolerance.Seconds()
	issued, hasIssued := value.AsFloat(claims.At("iat"))
	begins, hasBeginning := value.AsFloat(claims.At("nbf"))
	ends, hasEnd := value.AsFloat(claims.At("exp"))
	switch {
	case p.Type != nil && !slices.ContainsFunc(p.Type, func(typ string) bool { return mediaType(typ) == mediaType(header.Text("typ")) }):
		return WrongType
	case slices.ContainsFunc(p.RequiredClaims, func(name string) bool { return claims.At(name) == nil }),
		hasIssued != claims.Has("iat") || hasBeginning != claims.Has("nbf") || hasEnd != claims.Has("exp"),
		p.MaxTokenAge > 0 && (!hasIssued || issued > seconds+tolerance):
		return WrongClaims
	case !p.Issuer.admitAny(claims.At("iss")):
		return WrongIssuer
	case !p.Audience.admitAny(claims.At("aud")) && !p.Audience.admitAny(claims.List("aud")...):
		return WrongAudience
	case hasBeginning && begins > seconds+tolerance:
		return NotYetValid
	case hasEnd && ends <= seconds-tolerance, p.MaxTokenAge > 0 && issued+p.MaxTokenAge.Seconds() < seconds-tolerance:
		return Expired
	}
	return ""
}

// mediaType drops what RFC 7515 lets the header `typ` vary in.
func mediaType(typ string) string {
	return strings.TrimPrefix(strings.ToLower(typ), "application/")
}
