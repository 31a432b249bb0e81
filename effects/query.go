package effects

import "strings"

// Query asks for objects that are only read. It has either a name or a selector.
type Query struct {
	APIVersion, Kind string
	// Namespace is the application's if it is empty.
	Namespace string    `json:",omitempty"`
	Name      string    `json:",omitempty"`
	Selector  *Selector `json:",omitempty"`
}

// IsSecret reports whether it asks for Secrets.
func (q Query) IsSecret() bool {
	// The API machinery reads "/v1" as "v1".
	return strings.TrimPrefix(q.APIVersion, "/") == "v1" && q.Kind == "Secret"
}

// Selector is a label selector of Kubernetes. An empty one matches every object.
type Selector struct {
	MatchLabels      map[string]string `json:",omitempty"`
	MatchExpressions []Requirement     `json:",omitempty"`
}

// Requirement is one of a selector's expressions.
type Requirement struct {
	Key, Operator string
	Values        []string `json:",omitempty"`
}
