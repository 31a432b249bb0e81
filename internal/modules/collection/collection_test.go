package collection_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/telo-operator/telo-operator/internal/modules/collection"
	"github.com/telo-operator/telo-operator/internal/modules/internal/moduletest"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

const (
	pets = `[{"kind":"cat","name":"Bo","age":9},{"kind":"dog","name":"Al","age":10},{"kind":"cat","name":"Cy","age":2}]`
	list = "collection: !cel inputs.list\n"
	join = "left: !cel inputs.list\nright: [{n: 9, v: a}, {n: 2, v: b}, {n: 9, v: c}]\non: {left: !cel int(left.age), right: !cel right.n}\n"
)

func declare(t *testing.T, kind, fields string) *moduletest.App {
	return moduletest.New(t, "kind: Collection."+kind+"\nmetadata: { name: it }\n"+fields, collection.Module)
}

func TestOperations(t *testing.T) {
	for _, test := range []struct{ kind, fields, input, want string }{
		{"GroupBy", list + "key: {kind: !cel item.kind}", pets, `{"rows":[{"kind":"cat"},{"kind":"dog"}]}`},
		{
			"GroupBy", list + "key: {kind: !cel item.kind}\naggregate: {n: !cel size(group), again: !cel key.kind}\norderBy: [{by: !cel row.n}]",
			pets, `{"rows":[{"kind":"dog","n":1,"again":"dog"},{"kind":"cat","n":2,"again":"cat"}]}`,
		},
		{"GroupBy", list + "key: {kind: !cel item.kind}", `[]`, `{"rows":[]}`},
		{"Summarize", list + "aggregate: {total: !cel sum(group)}", `[1,2]`, `{"summary":{"total":3}}`},
		{"Distinct", list + "key: {k: !cel item}", `[1,"1",null,1,[1],null,[1]]`, `{"items":[1,"1",null,[1]]}`},
		{"Sort", list + "order: [{by: !cel int(item)}]", `[10,9,100]`, `{"items":[9,10,100]}`},
		{"Sort", list + "order: [{by: !cel duration(item)}]", `["10s","1m","9s"]`, `{"items":["9s","10s","1m"]}`},
		{"Sort", list + "order: [{by: !cel size(item), descending: true}]", `["b","cc","a"]`, `{"items":["cc","b","a"]}`},
		{"Sort", list + "order: [{by: !cel size(item)}, {by: !cel item}]", `["b","cc","a","B"]`, `{"items":["B","a","b","cc"]}`},
		{"Chunk", list + "size: 2", `[1,2,3]`, `{"chunks":[[1,2],[3]]}`},
		{"Chunk", list + "size: 2", `[]`, `{"chunks":[]}`},
		{"Fold", list + "initial: 0\nwhile: !cel acc < 3.0\naccumulate: !cel acc + item\nvalue: [!cel acc, !cel size(items)]", `[1,2,4]`, `[3,3]`},
		{"Fold", list + "initial: null\naccumulate: !cel index\nvalue: !cel acc", `[5,5]`, `1`},
		{"Join", join + "select: {who: !cel left.name + right.v}", pets, `{"rows":[{"who":"Boa"},{"who":"Boc"},{"who":"Cyb"}]}`},
		{"Join", join + "type: left", `[{"age":1}]`, `{"rows":[{"left":{"age":1},"right":null}]}`},
	} {
		f := declare(t, test.kind, test.fields)
		f.Start()
		assert.Equal(t, test.want, f.JSON("it", "list", moduletest.Parse(t, test.input)), test.fields)
	}
}

func TestFailures(t *testing.T) {
	for _, test := range []struct{ kind, fields, code string }{
		{"Sort", "collection: !cel inputs.zero\norder: [{by: 1}]", "INVALID_COLLECTION"},
		{"Chunk", "collection: [1]\nsize: !cel inputs.zero", "INVALID_CHUNK_SIZE"},
		{"Fold", "collection: [1]\ninitial: 0\nwhile: !cel inputs.zero\naccumulate: 0\nvalue: 0", "ERR_INVALID_PREDICATE"},
	} {
		f := declare(t, test.kind, test.fields)
		f.Start()
		assert.Equal(t, test.code, fault.CodeOf(f.Failure("it", "zero", 0.0)))
	}
	assert.ErrorContains(t, declare(t, "Fold", "collection: []\ninitial: 0\naccumulate: 0\nvalue:").Run(), "`value` is empty")
}

func TestAHugeJoinIsRefusedBeforeItIsMade(t *testing.T) {
	f := declare(t, "Join", "left: !cel inputs.list\nright: !cel inputs.list\non: {left: 1, right: 1}")
	f.Start()
	assert.ErrorContains(t, f.Failure("it", "list", make([]any, 5000)), "25000000 rows")
}

func TestAFoldIsChargedOnlyForTheStateThatItKeeps(t *testing.T) {
	f := declare(t, "Fold", list+"initial: []\naccumulate: !cel acc + [item]\nvalue: !cel size(acc)")
	f.Host.Limits.CallBytes = 1 << 20
	f.Start()
	assert.Equal(t, "1000", f.JSON("it", "list", slices.Repeat([]any{1.0}, 1000)))
}
