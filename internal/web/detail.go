package web

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/pawl/internal/audit"
	"example.com/pawl/internal/jsonvalue"
	"example.com/pawl/internal/report"
)

// A detail is a whole record.
type detail struct {
	report.Row
	Reason    string   `json:"reason"`
	Parts     []part   `json:"parts"`
	Code      string   `json:"code"`   // of the request for approval that it is about
	Remedy    string   `json:"remedy"` // how a person can let the call through
	Effects   []string `json:"effects"`
	Input     []field  `json:"input"`
	Rewritten []field  `json:"rewritten"`
	Output    []field  `json:"output"`
	Fence     string   `json:"fence"`
	Cwd       string   `json:"cwd"`
	TookUS    int64    `json:"took_us"`
	Partial   bool     `json:"partial"`
}

// A part is a rule that matched a call, and what it did.
type part struct {
	rule
	Outcomes []audit.Outcome `json:"outcomes"`
}

func (d dashboard) newDetail(r *audit.Record) detail {
	out := detail{
		Row: report.NewRow(r), Reason: r.Reason, Remedy: report.Remedy(r), Effects: r.Effects,
		Input: fieldsOf(r.Input), Rewritten: fieldsOf(r.Rewritten), Output: fieldsOf(r.Output),
		Fence: r.Fence, Cwd: r.Cwd, TookUS: r.Took.Microseconds(), Partial: r.Partial,
	}
	if r.Request != nil {
		out.Code = r.Request.Code
	}
	if len(r.Rules) == 0 {
		return out
	}
	inForce := d.rules()
	outcomes := []audit.Outcome{audit.Denied, audit.Asked, audit.WouldDeny, audit.WouldAsk, audit.Overridden}
	for _, id := range r.Rules {
		p := part{rule: inForce[id]}
		if !p.BuiltIn && d.Project != "" && r.Project != "" && r.Project != d.Project {
			p.rule = rule{} // another project's ids mean nothing here
		}
		p.ID = cmp.Or(p.ID, id)
		for _, o := range outcomes {
			if rules, has := r.Outcome(o); has && slices.Contains(rules, id) {
				p.Outcomes = append(p.Outcomes, o)
			}
		}
		out.Parts = append(out.Parts, p)
	}
	return out
}

// A field is one member of a JSON object, or a whole value of another kind. It is
// sent as text, because a browser would round its numbers.
type field struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

func fieldsOf(v jsonvalue.Value) []field {
	if v.Kind() == jsonvalue.Missing {
		return nil
	}
	members := v.Members()
	if len(members) == 0 {
		members = []jsonvalue.Member{{Value: v}}
	}
	fields := make([]field, len(members))
	for i, m := range members {
		fields[i] = newField(m.Key, m.Value)
	}
	return fields
}

// newField shows a string as its lines, unless it could then be taken for another
// value: "750" keeps its quotes, and so does one with spaces at an end.
func newField(name string, v jsonvalue.Value) field {
	text := v.Str()
	isAmbiguous := jsontext.Value(text).IsValid() || text != strings.TrimSpace(text) || text == ""
	if v.Kind() == jsonvalue.String && (!isAmbiguous || strings.Contains(text, "\n")) {
		return field{name, text}
	}
	laidOut := jsontext.Value(v.String())
	_ = laidOut.Indent(jsontext.WithIndent("  ")) // what cannot be indented stays as it is
	return field{name, string(laidOut)}
}
