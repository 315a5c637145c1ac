package audit

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/pawl/internal/jsonvalue"
	"example.com/pawl/internal/secret"
	"example.com/pawl/internal/tool"
)

// How much of each part a record keeps, in bytes.
const (
	maxInput      = 32 << 10
	maxFileInput  = 4 << 10  // of a tool that writes a whole file
	maxOutput     = 16 << 10 // replay reads facts from it
	maxFileOutput = 1 << 10  // of tools that return files, pages and terminal output
	maxReason     = 4 << 10
	maxName       = 1 << 10
	maxListed     = 32 // rules or effects
	maxDepth      = 32

	// minText is what a string keeps even when the allowance is spent, so that
	// a large field does not crowd out the path or amount that follows it.
	minText = 256
)

const cutStart = "[pawl:cut:"

// Scrub returns a record as it may be stored: with an id and a time, its
// secrets strictly redacted, and its large values cut. Scrubbing a record
// again redacts nothing twice.
func Scrub(r *Record, redactor secret.Redactor) *Record {
	out := *r
	if out.Time.IsZero() {
		out.Time = time.Now()
	}
	if out.ID == "" {
		out.ID = newID(out.Time)
	}
	for _, name := range out.names() {
		if text := *name.text; len(text) > maxName {
			*name.text = strings.ToValidUTF8(text[:maxName], "")
		}
	}
	s := scrubber{redactor: redactor.Strict()}
	input, output := allowances(r.Tool)
	out.Input = s.within(input, r.Input)
	out.Output = s.within(output, r.Output)
	out.Partial = r.Partial || s.changed

	out.Rewritten = s.within(input, r.Rewritten)
	out.Reason = s.text(r.Reason, maxReason)
	s.scrubMoney(&out)
	s.scrubLift(&out)
	out.Rules = r.Rules[:min(len(r.Rules), maxListed)]
	out.Effects = slices.Clone(r.Effects[:min(len(r.Effects), maxListed)])
	for i, effect := range out.Effects {
		out.Effects[i] = s.text(effect, maxName)
	}
	return &out
}

// allowances returns how much of a tool's input and output a record keeps.
func allowances(name string) (input, output int) {
	t := tool.Lookup(name)
	input, output = maxInput, maxOutput
	if slices.ContainsFunc(t.Args, func(arg tool.Arg) bool { return arg.Use == tool.Replaces }) {
		input = maxFileInput
	}
	if t.Whole {
		output = maxFileOutput
	}
	return input, output
}

// A scrubber redacts and cuts values.
type scrubber struct {
	redactor secret.Redactor
	left     int // of the allowance; below zero, only short fields are kept
	floor    int // where even those end
	changed  bool
	hidden   []secret.Hidden // by the names of their fields
}

func (s *scrubber) within(allowance int, v jsonvalue.Value) jsonvalue.Value {
	const minQuoted = 6 // a shorter value would be found in unrelated words
	if v.Kind() == jsonvalue.Missing {
		return v
	}
	v, hidden := s.redactor.Fields(v)
	for _, h := range hidden {
		s.changed = true
		if len(h.Value) >= minQuoted && len(s.hidden) < maxListed {
			s.hidden = append(s.hidden, h)
		}
	}
	s.left, s.floor = allowance, -allowance
	return s.value(v, 0)
}

func (s *scrubber) text(text string, limit int) string {
	if text == "" {
		return ""
	}
	// A reason may quote the value of a field without the name that gave it away.
	for _, h := range s.hidden {
		text = strings.ReplaceAll(text, h.Value, h.Placeholder)
	}
	out := s.redactor.Head(text, limit)
	if len(text) > limit {
		out += cutMark(len(text)-limit, "bytes")
	}
	s.changed = s.changed || out != text
	return out
}

func (s *scrubber) value(v jsonvalue.Value, depth int) jsonvalue.Value {
	const overhead = 4 // of quotes and separators
	s.left -= overhead
	switch kind := v.Kind(); {
	case kind == jsonvalue.String, kind == jsonvalue.Number && len(v.Text()) > minText:
		text := s.text(v.Text(), max(s.left, minText))
		s.left -= len(text)
		return jsonvalue.NewString(text)
	case kind >= jsonvalue.Array && depth == maxDepth:
		return s.cut(len(v.Items())+len(v.Members()), "values")
	case kind == jsonvalue.Array:
		return s.array(v.Items(), depth+1)
	case kind == jsonvalue.Object:
		return s.object(v, depth+1)
	}
	s.left -= len(v.Text())
	return v
}

func (s *scrubber) array(items []jsonvalue.Value, depth int) jsonvalue.Value {
	var out []jsonvalue.Value
	for i, item := range items {
		if s.left < 0 && i > 0 {
			out = append(out, s.cut(len(items)-i, "values"))
			break
		}
		out = append(out, s.value(item, depth))
	}
	return jsonvalue.NewArray(out...)
}

func (s *scrubber) object(v jsonvalue.Value, depth int) jsonvalue.Value {
	members := v.Members()
	out := make([]jsonvalue.Member, 0, min(len(members), maxListed))
	for i, m := range members {
		if s.left < s.floor {
			out = appendUnique(out, cutMark(len(members)-i, "fields"), s.cut(len(members)-i, "fields"))
			break
		}
		key := m.Key
		if len(key) >= secret.MinKey {
			key = s.text(key, minText)
		}
		s.left -= len(key)
		value := s.value(m.Value, depth)
		if key != m.Key || strings.Contains(key, "[pawl:") {
			out = appendUnique(out, key, value)
		} else {
			out = append(out, jsonvalue.Member{Key: key, Value: value})
		}
	}
	return jsonvalue.NewObject(out...)
}

// appendUnique numbers a key that redaction or cutting has made equal to an earlier one.
func appendUnique(members []jsonvalue.Member, key string, v jsonvalue.Value) []jsonvalue.Member {
	for slices.ContainsFunc(members, func(m jsonvalue.Member) bool { return m.Key == key }) {
		key += "#" + strconv.Itoa(len(members))
	}
	return append(members, jsonvalue.Member{Key: key, Value: v})
}

func (s *scrubber) cut(n int, unit string) jsonvalue.Value {
	s.changed = true
	return jsonvalue.NewString(cutMark(n, unit))
}

func cutMark(n int, unit string) string { return cutStart + strconv.Itoa(n) + " " + unit + "]" }
