package settings

import (
	"bytes"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

type (
	node   = hujson.Value
	member = hujson.ObjectMember
)

// A parser reads one file. It always reads as much as can be understood, and
// records what the mode then has to drop.
type parser struct {
	*File
	mode     Mode
	newlines []int
}

func (p *parser) line(offset int) int {
	before, _ := slices.BinarySearch(p.newlines, offset)
	return before + 1
}

func (p *parser) span(v *node) Span { return Span{v.StartOffset, v.EndOffset, p.line(v.StartOffset)} }

func (p *parser) text(v *node) string { return string(p.Data[v.StartOffset:v.EndOffset]) }

func (p *parser) spans(v *node) Spans {
	spans := Spans{}
	for key, m := range members(v) {
		spans[key] = p.span(&m.Value)
	}
	return spans
}

// A cost is what a problem loses in each mode.
type cost struct{ lenient, strict Loss }

// report records a problem, and says whether what it is about survives.
func (p *parser) report(kind Kind, at *node, c cost, fix []Edit, format string, args ...any) (survives bool) {
	loss := c.lenient
	if p.mode == Strict {
		loss = c.strict
	}
	message := fmt.Sprintf(format, args...)
	p.Problems = append(p.Problems, Problem{kind, p.Path, p.line(at.StartOffset), message, loss, fix})
	return loss == LosesNothing
}

func kindOf(v *node) hujson.Kind {
	if v == nil {
		return 0
	}
	return v.Value.Kind()
}

// members yields the members of an object, and nothing for any other value.
func members(v *node) iter.Seq2[string, *member] {
	return func(yield func(string, *member) bool) {
		if kindOf(v) != '{' {
			return
		}
		list := v.Value.(*hujson.Object).Members
		for i := range list {
			if !yield(str(&list[i].Name), &list[i]) {
				return
			}
		}
	}
}

// find returns the last member with the key, which is the one that counts.
func find(v *node, key string) (last *member) {
	for k, m := range members(v) {
		if k == key {
			last = m
		}
	}
	return last
}

func get(v *node, key string) *node {
	if m := find(v, key); m != nil {
		return &m.Value
	}
	return nil
}

// items returns the elements of a list, or any other value as a list of one.
func items(v *node) []*node {
	if kindOf(v) != '[' {
		return []*node{v}
	}
	elements := v.Value.(*hujson.Array).Elements
	list := make([]*node, len(elements))
	for i := range elements {
		list[i] = &elements[i]
	}
	return list
}

// str returns the text of a string or another scalar.
func str(v *node) string {
	if v == nil {
		return ""
	}
	literal, _ := v.Value.(hujson.Literal)
	return literal.String()
}

func quote(text string) string { return string(hujson.String(text)) }

// compact returns a well-formed piece of a file without spaces or comments.
func compact(text []byte) string {
	text, _ = hujson.Minimize(bytes.Clone(text))
	return string(text)
}

func replace(v *node, text string) []Edit { return []Edit{{v.StartOffset, v.EndOffset, text}} }

func wrap(start, end int, before, after string) []Edit {
	return []Edit{{start, start, before}, {end, end, after}}
}

func wrapInList(v *node) []Edit { return wrap(v.StartOffset, v.EndOffset, "[", "]") }

// remove deletes a member from its object, with one of the commas beside it.
func remove(object *node, m *member) Edit {
	list := object.Value.(*hujson.Object).Members
	i := slices.IndexFunc(list, func(o member) bool { return o.Name.StartOffset == m.Name.StartOffset })
	switch {
	case i+1 < len(list):
		return Edit{m.Name.StartOffset, list[i+1].Name.StartOffset, ""}
	case i > 0:
		return Edit{list[i-1].Value.EndOffset, m.Value.EndOffset, ""}
	}
	return Edit{m.Name.StartOffset, object.EndOffset - 1, ""}
}

// prepend inserts text as the first part of a list or an object.
func (p *parser) prepend(v *node, text string) Edit {
	if text != "" && len(compact([]byte(p.text(v)))) > len("[]") {
		text += ","
	}
	return Edit{v.StartOffset + 1, v.StartOffset + 1, text}
}

// inside returns the text between the brackets of a list or an object.
func (p *parser) inside(v *node) string {
	return strings.TrimRight(string(p.Data[v.StartOffset+1:v.EndOffset-1]), " \t\r\n")
}

// standardize returns the edits that remove comments and trailing commas.
func standardize(text []byte) (edits []Edit) {
	blanked, _ := hujson.Standardize(bytes.Clone(text))
	for i := 0; i < len(text); i++ {
		if text[i] == blanked[i] {
			continue
		}
		start, end := i, i
		for ; i < len(text) && blanked[i] == ' '; i++ {
			if text[i] != ' ' {
				end = i + 1
			}
		}
		edits = append(edits, Edit{start, max(end, start+1), ""})
	}
	return edits
}
