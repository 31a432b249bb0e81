package testrun

import (
	"encoding/xml"
	"fmt"
	"path/filepath"
)

type junitSuite struct {
	XMLName  xml.Name    `xml:"testsuite"`
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Time     string      `xml:"time,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string     `xml:"name,attr"`
	Class   string     `xml:"classname,attr"`
	File    string     `xml:"file,attr"`
	Time    string     `xml:"time,attr"`
	Failure *junitNote `xml:"failure"`
	Skipped *junitNote `xml:"skipped"`
	Output  string     `xml:"system-out,omitempty"`
}

// junitNote holds its text as character data. In CDATA, the encoder would let through the characters
// that XML forbids.
type junitNote struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// JUnit returns the report in the XML that CI systems read.
func (r Report) JUnit() ([]byte, error) {
	suite := junitSuite{Name: "telo test", Tests: len(r.Tests), Failures: r.Failed, Skipped: r.Skipped, Time: fmt.Sprintf("%.3f", r.Seconds)}
	for _, result := range r.Tests {
		c := junitCase{Name: filepath.Base(result.Path), Class: filepath.Dir(result.Path), File: result.Path, Time: fmt.Sprintf("%.3f", result.Seconds)}
		switch result.Outcome {
		case Passed:
			c.Output = result.Output
		case Failed:
			c.Failure = &junitNote{Message: result.Reason, Text: result.Output}
		case Skipped:
			c.Skipped = &junitNote{Message: result.Reason}
		}
		suite.Cases = append(suite.Cases, c)
	}
	document, err := xml.MarshalIndent(struct {
		XMLName xml.Name `xml:"testsuites"`
		Suite   junitSuite
	}{Suite: suite}, "", "  ")
	return fmt.Appendf(nil, "%s%s\n", xml.Header, document), err
}
