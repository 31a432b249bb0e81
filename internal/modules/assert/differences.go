package assert

import (
	"fmt"
	"strconv"

	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// maxDifferences is how many are listed. The rest are counted.
const maxDifferences = 10

// differences fails a verdict once for each place at which two values differ.
type differences struct {
	*verdict
	found int
}

func (v *verdict) failDifferences(actual, expected any) {
	d := differences{verdict: v}
	d.compare(nil, actual, expected)
	if d.found > maxDifferences {
		v.fail("and %d more", d.found-maxDifferences)
	}
}

func (d *differences) compare(path []string, actual, expected any) {
	got, gotMap := actual.(*value.Map)
	want, wantMap := expected.(*value.Map)
	gotItems, gotList := actual.([]any)
	wantItems, wantList := expected.([]any)
	switch {
	case gotMap && wantMap:
		d.compareMaps(path, got, want)
	case gotList && wantList && len(gotItems) == len(wantItems):
		for i := range gotItems {
			d.compare(append(path, strconv.Itoa(i)), gotItems[i], wantItems[i])
		}
	case !value.Equal(actual, expected):
		d.add(path, "expected %s, got %s", expected, actual)
	}
}

func (d *differences) compareMaps(path []string, actual, expected *value.Map) {
	for key, want := range expected.All() {
		if got, present := actual.Get(key); present {
			d.compare(append(path, key), got, want)
		} else {
			d.add(append(path, key), "missing, expected %s", want)
		}
	}
	for key, got := range actual.All() {
		if !expected.Has(key) {
			d.add(append(path, key), "unexpected, got %s", got)
		}
	}
}

func (d *differences) add(path []string, format string, values ...any) {
	d.found++
	if d.found > maxDifferences {
		return
	}
	shown := make([]any, len(values))
	for i, v := range values {
		shown[i] = d.show(v)
	}
	message := fmt.Sprintf(format, shown...)
	if len(path) > 0 {
		message = program.DottedPath(path) + ": " + message
	}
	d.fail("%s", message)
}
