// Package value is the text that the analysis computes with. It has holes where it is not
// known, and taints that say where it came from, by which a secret or a download is followed.
package value

import (
	"slices"
	"strings"

	"example.com/pawl/internal/analysis/strs"
	"example.com/pawl/internal/effect"
)

// MaxValue is the longest text that is followed; a longer one becomes unknown.
const MaxValue = 1 << 20

// A Value is a word, or what flows through a pipe or into a file.
type Value struct {
	Text   string    // with holes
	Load   *Deferred // gives the real text, where finding it takes work
	Taints []Taint
	Sure   bool // a condition may rest on the text, although a command printed it
}

// Literal returns text that is known.
func Literal(text string) Value { return Value{Text: text} }

// Opaque returns unknown text that is made from the given values.
func Opaque(parts ...Value) Value {
	v := Value{Text: effect.Hole}
	for _, part := range parts {
		v.Taints = Merge(v.Taints, part.Taints)
	}
	return v
}

// String returns the text, however much work it takes.
func (v Value) String() string {
	if v.Load != nil {
		return v.Load.text()
	}
	return v.Text
}

// With returns other text of the same taints.
func (v Value) With(text string) Value { return Value{Text: text, Taints: v.Taints} }

// Plus returns the value with one more taint.
func (v Value) Plus(o Taint) Value {
	v.Taints = Merge(v.Taints, []Taint{o})
	return v
}

// Guessed returns the value, marked as too unsure to decide a condition.
func (v Value) Guessed() Value { return v.Plus(Taint{Kind: fromGuess}) }

// Selection returns what a program such as head or sort makes of the value: some of its lines, in any order.
func (v Value) Selection() Value {
	if v.Text == effect.Hole && v.Load == nil {
		return v // which stands for any lines already
	}
	return v.Plus(Taint{Kind: fromLines})
}

// IsSelection reports whether the value has been through [Value.Selection].
func (v Value) IsSelection() bool { return slices.Contains(v.Taints, Taint{Kind: fromLines}) }

// AnyLine returns values that stand for any one line of a selection.
func (v Value) AnyLine() []Value {
	const toldApart = 6
	return fewer(v.Plus(Taint{Kind: FromOneLine}).Lines(), toldApart)
}

// Failure returns the status of a command that has failed. Its text stands for any number but 0.
func Failure() Value { return Literal("1").Plus(Taint{Kind: fromFailure}) }

// IsFailure reports whether the value is still just what [Failure] returned.
func (v Value) IsFailure() bool {
	return v.Text == "1" && len(v.Taints) == 1 && v.Taints[0].Kind == fromFailure
}

// Certain returns the text if a condition may rest on it, and otherwise a hole.
func (v Value) Certain() string {
	if len(v.Taints) > 0 {
		return effect.Hole
	}
	return v.Text
}

// Each is [Value.With] for several texts.
func (v Value) Each(texts []string) []Value {
	values := make([]Value, len(texts))
	for i, text := range texts {
		values[i] = v.With(text)
	}
	return values
}

// Literals is [Literal] for several texts.
func Literals(texts []string) []Value { return Value{}.Each(texts) }

// Mapped returns the value that f makes of this one, without loading it yet.
func (v Value) Mapped(f func(string) string) Value {
	return Value{Text: effect.Hole, Taints: v.Taints, Load: Defer(func() string { return f(v.String()) })}
}

// Downloaded returns the URL that some of the value came from.
func (v Value) Downloaded() (url string, ok bool) {
	for _, o := range v.Taints {
		if o.Kind == FromNetwork {
			return o.Name, true
		}
	}
	return "", false
}

// Without returns the value less the taints for which drop is true.
func (v Value) Without(drop func(Taint) bool) Value {
	if slices.ContainsFunc(v.Taints, drop) {
		v.Taints = slices.DeleteFunc(slices.Clone(v.Taints), drop)
	}
	return v
}

// Stored returns the value as it is once it has been put into a variable or a file.
func (v Value) Stored() Value {
	if !slices.ContainsFunc(v.Taints, Taint.IsBeingRead) {
		return v
	}
	v.Taints = slices.Clone(v.Taints)
	for i, t := range v.Taints {
		v.Taints[i].Stored = t.File.Named != ""
	}
	return v
}

// Join concatenates values, loading none of them.
func Join(parts []Value, separator string) Value {
	if len(parts) == 1 {
		return parts[0]
	}
	joined := Opaque(parts...)
	text := func() string {
		var b strings.Builder
		for i, part := range parts {
			if i > 0 {
				b.WriteString(separator)
			}
			if b.WriteString(part.String()); b.Len() > MaxValue {
				return effect.Hole
			}
		}
		return b.String()
	}
	if slices.ContainsFunc(parts, func(v Value) bool { return v.Load != nil }) {
		joined.Load = Defer(text)
	} else {
		joined.Text = text()
	}
	return joined
}

// Texts returns the text of each value, loading none.
func Texts(values []Value) []string {
	list := make([]string, len(values))
	for i, v := range values {
		list[i] = v.Text
	}
	return list
}

// A Deferred is text that is found only when it is needed, and only once.
type Deferred struct {
	load   func() string
	loaded string
}

// Defer returns the text that load will give.
func Defer(load func() string) *Deferred { return &Deferred{load: load} }

// Later returns a value whose text load will give.
func Later(load func() string) Value { return Value{Text: effect.Hole, Load: Defer(load)} }

func (d *Deferred) text() string {
	if d.load != nil {
		d.loaded, d.load = d.load(), nil
	}
	return d.loaded
}

// Download returns what comes from a URL.
func Download(url string) Value { return Opaque().Plus(Taint{Kind: FromNetwork, Name: url}) }

// Lines returns the lines of the value that are not empty.
func (v Value) Lines() []Value { return v.Each(strs.Lines(v.String())) }

// OperandsOf returns the words after those that look like options.
func OperandsOf(args []Value) []Value {
	for len(args) > 0 && len(args[0].Text) > 1 && args[0].Text[0] == '-' {
		args = args[1:]
	}
	return args
}

// HoleMark stands for a hole in code, because parsers drop NUL bytes.
const HoleMark = "\uE000"

// Mark returns text that can be parsed as code, with a [HoleMark] for each hole.
func Mark(text string) string { return strings.ReplaceAll(text, effect.Hole, HoleMark) }

// Unmark undoes [Mark].
func Unmark(code string) string { return strings.ReplaceAll(code, HoleMark, effect.Hole) }

// Same reports whether two values stand for the same text, from the same places.
func (v Value) Same(other Value) bool {
	return v.Text == other.Text && v.Load == other.Load && v.Sure == other.Sure &&
		includes(v.Taints, other.Taints) && includes(other.Taints, v.Taints)
}

// Widen returns a value that could be either. It keeps what the two have in common at their start.
func (v Value) Widen(other Value) Value {
	widened := v
	widened.Taints = Merge(v.Taints, other.Taints)
	if v.Text == other.Text && v.Load == other.Load {
		return widened
	}
	known, _, _ := strings.Cut(v.Text, effect.Hole)
	n := 0
	for n < min(len(known), len(other.Text)) && known[n] == other.Text[n] {
		n++
	}
	return widened.With(known[:n] + effect.Hole)
}

// MaxItems is how many items of a list are followed one by one.
const MaxItems = 200

// Fewer bounds a list by putting one partly known value for its tail.
func Fewer(items []Value) []Value { return fewer(items, MaxItems) }

func fewer(items []Value, most int) []Value {
	if len(items) <= most {
		return items
	}
	rest := items[most]
	for _, item := range items[most:] {
		rest = rest.Widen(item)
	}
	return append(slices.Clip(items[:most]), rest)
}
