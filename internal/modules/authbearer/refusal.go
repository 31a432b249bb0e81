package authbearer

import (
	"github.com/telo-operator/telo-operator/internal/modules/auth"
	"github.com/telo-operator/telo-operator/internal/modules/jose"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// The reasons beside those for which any JWT is refused.
const (
	inactive jose.Reason = "inactive"
	revoked  jose.Reason = "revoked"
	unbound  jose.Reason = "confirmationMismatch"
)

// descriptions go to the client, which may compare them with Telo's. None repeats anything of the token.
var descriptions = map[jose.Reason]string{
	jose.Malformed:      "is malformed",
	jose.WrongAlgorithm: "is signed with an algorithm that is not accepted",
	jose.UnknownKey:     "is signed with a key that is not trusted",
	jose.WrongSignature: "signature is invalid",
	jose.WrongType:      "has the wrong type",
	jose.WrongClaims:    "lacks a required claim or carries an invalid one",
	jose.WrongIssuer:    "was issued by an issuer that is not accepted",
	jose.WrongAudience:  "is not for this resource",
	jose.NotYetValid:    "is not yet valid",
	jose.Expired:        "has expired",
	inactive:            "is not active",
	revoked:             "has been revoked",
	unbound:             "is not bound to the presenter's key or certificate",
}

func refuse(reason jose.Reason) *value.Map {
	return auth.Refuse(string(reason), auth.Challenge("Bearer", "error", "invalid_token", "error_description", "The access token "+descriptions[reason]))
}
