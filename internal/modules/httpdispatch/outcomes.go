package httpdispatch

import (
	"context"
	"fmt"
	"slices"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/schema"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// Outcomes are the responses that a route can give. They are immutable.
type Outcomes struct {
	Returns, Catches []Outcome
	// Streams is set if an entry of `returns` sends a stream.
	Streams bool

	rules Rules
}

// Outcome is one entry of `returns` or `catches`.
type Outcome struct {
	Status  int
	Content []Representation

	when, headers kernel.Template
	cookies       []setCookie
	readsProblem  bool
}

// Representation is an outcome's body in one media type.
type Representation struct {
	MediaType string
	// Schema is nil if none is declared.
	Schema *schema.Schema

	label
	// body is nil where the handler's result, or the error, is the body.
	body    *kernel.Template
	headers kernel.Template
	encoder *kernel.Ref
	// filter is the schema that a representation without one borrows.
	filter *schema.Schema
}

// Compile prepares the `returns` and `catches` of a route's configuration.
func Compile(ctx context.Context, r *kernel.Resource, route *value.Map, rules Rules) (outcomes Outcomes, err error) {
	outcomes.rules = rules
	if err := rules.Check(route); err != nil {
		return outcomes, err
	}
	if outcomes.Returns, err = compileList(ctx, r, route, "returns"); err != nil {
		return outcomes, err
	}
	if outcomes.Catches, err = compileList(ctx, r, route, "catches"); err != nil {
		return outcomes, err
	}
	outcomes.assignFilters()
	outcomes.Streams = slices.ContainsFunc(outcomes.Returns, func(o Outcome) bool { return len(o.Content) > 0 && o.Content[0].encoder != nil })
	return outcomes, nil
}

// assignFilters lets the first schema of a status filter the other bodies of that status too.
func (o Outcomes) assignFilters() {
	byStatus := map[int]*schema.Schema{}
	for _, outcome := range o.Returns {
		for _, content := range outcome.Content {
			if byStatus[outcome.Status] == nil {
				byStatus[outcome.Status] = content.Schema
			}
		}
	}
	for _, outcome := range slices.Concat(o.Returns, o.Catches) {
		for i, content := range outcome.Content {
			if content.Schema == nil {
				outcome.Content[i].filter = byStatus[outcome.Status]
			}
		}
	}
}

func compileList(ctx context.Context, r *kernel.Resource, route *value.Map, field string) ([]Outcome, error) {
	entries := route.List(field)
	outcomes := make([]Outcome, len(entries))
	for i, entry := range entries {
		written, _ := entry.(*value.Map)
		if err := outcomes[i].compile(ctx, r, written); err != nil {
			return nil, fmt.Errorf("%s[%d]: %w", field, i, err)
		}
	}
	return outcomes, nil
}

func (o *Outcome) compile(ctx context.Context, r *kernel.Resource, written *value.Map) (err error) {
	if o.Status, err = kernel.Eval[int](ctx, kernel.NewTemplate(written.At("status")), r.Scope()); err != nil {
		return fmt.Errorf("status: %w", err)
	}
	if o.Status < 100 || o.Status > 599 {
		return fmt.Errorf("%d is not a status code", o.Status)
	}
	o.when = kernel.NewTemplate(written.At("when"))
	o.headers = kernel.NewTemplate(written.At("headers"))
	o.readsProblem = Reads(written, "problem")
	if o.cookies, err = compileCookies(written.List("cookies")); err != nil {
		return err
	}
	for mediaType, fields := range written.Map("content").All() {
		content := Representation{MediaType: mediaType, label: labelOf(mediaType)}
		described, _ := fields.(*value.Map)
		if err := content.compile(ctx, r, described); err != nil {
			return fmt.Errorf("content[%s]: %w", mediaType, err)
		}
		o.Content = append(o.Content, content)
	}
	return nil
}

func (c *Representation) compile(ctx context.Context, r *kernel.Resource, written *value.Map) (err error) {
	if body, given := written.Get("body"); given {
		c.body = new(kernel.NewTemplate(body))
	}
	c.encoder, _ = written.At("encoder").(*kernel.Ref)
	c.headers = kernel.NewTemplate(written.At("headers"))
	document, err := kernel.NewTemplate(written.At("schema")).Eval(ctx, r.Scope())
	if document != nil && err == nil {
		c.Schema, _, err = r.Schema(document)
	}
	return err
}
