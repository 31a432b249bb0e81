package main

import (
	"bytes"
	_ "embed"
	"os"
	"text/template"

	"github.com/telo-operator/telo-operator/bench/internal/measure"
)

// The chart's measures, in pixels.
const barPitch, groupGap, longestBar = 16, 12, 400

//go:embed chart.svg.tmpl
var chartTemplate string

// chart has a group of bars for each route. Each group has a scale of its own.
type chart struct {
	Groups []group
	Height int
}

type group struct {
	Name string
	Y    int
	Bars []bar
}

type bar struct {
	Side         side
	Rate, Colour string
	Y, Length    int
}

var colours = map[side]string{ours: "#1f6feb", shared: "#79b8ff", peer: "#d98324", handWritten: "#8b949e"}

func (c *chart) add(name string, of rates) {
	var fastest float64
	for _, samples := range of {
		fastest = max(fastest, measure.Median(samples))
	}
	added := group{Name: name, Y: c.Height}
	for _, s := range []side{ours, shared, peer, handWritten} {
		if of[s] != nil {
			length := int(longestBar * measure.Median(of[s]) / fastest)
			added.Bars = append(added.Bars, bar{Side: s, Rate: measure.Rate(of[s]), Colour: colours[s], Y: barPitch * len(added.Bars), Length: length})
		}
	}
	c.Groups = append(c.Groups, added)
	c.Height += barPitch*len(added.Bars) + groupGap
}

func (c *chart) save(path string) error {
	var svg bytes.Buffer
	plus := template.FuncMap{"plus": func(a, b int) int { return a + b }}
	if err := template.Must(template.New("").Funcs(plus).Parse(chartTemplate)).Execute(&svg, c); err != nil {
		return err
	}
	return os.WriteFile(path, svg.Bytes(), 0o644)
}
