package shell

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"

	"example.com/pawl/internal/analysis/lattice"
	"example.com/pawl/internal/analysis/process"
	"example.com/pawl/internal/analysis/strs"
	"example.com/pawl/internal/analysis/value"
	"example.com/pawl/internal/effect"
)

func (e *expansion) parameter(p *syntax.ParamExp, quoted bool) {
	name, b := e.operand(p)
	items, all := e.subscript(p, name, b)
	hasFallback := p.Exp != nil && p.Exp.Op <= syntax.AssignUnsetOrNull
	if e.nounset && all == "" && !hasFallback {
		e.aborted = e.aborted || len(b.Items) == 0 && !b.IsArray && !e.zsh
		e.mayAbort = e.mayAbort || b.Inherited || len(items) == 0
	}
	switch {
	case p.Length:
		e.result(length(items, all == "@" || all == "*"), quoted)
		return
	case p.IsSet:
		e.add(effect.Hole, true)
		return
	case hasFallback:
		if e.fallback(p.Exp, name, process.Binding{Items: items, Inherited: b.Inherited}, quoted) {
			return
		}
	case len(items) == 0 && len(p.Modifiers) > 0:
		items = e.edit(p, []value.Value{{}}, false)
	case len(items) > 0:
		items = e.edit(p, items, all != "")
	}
	if p.Flags != nil {
		items, all = applyFlags(p.Flags.Value, items), "@"
	}
	if all == "" || all == "*" && quoted || !e.splits {
		separator := " "
		if all == "*" {
			separator = e.get("IFS").Text
		}
		items = []value.Value{value.Join(items, separator[:min(1, len(separator))])}
	}
	for i, item := range items {
		if i > 0 {
			e.endField()
		}
		e.parameterText(p, item, quoted)
	}
}

// operand returns the parameter that an expansion works on.
func (e *expansion) operand(p *syntax.ParamExp) (name string, b process.Binding) {
	switch {
	case p.NestedParam != nil:
		inner := expansion{shell: e.shell}
		inner.part(p.NestedParam, true)
		return "", process.Scalar(inner.current.Value())
	case p.Param == nil || p.Excl && p.Names != 0:
		return "", process.Scalar(value.Opaque())
	}
	name = p.Param.Value
	b = e.lookup(name)
	switch {
	case !p.Excl:
		return name, b
	case p.Index != nil && !b.Inherited:
		return name, process.Binding{Items: value.Literals(b.Keys())}
	}
	return b.Value().Text, e.lookup(b.Value().Text)
}

// parameterText adds the text of a parameter. Where that is not quoted, Bash splits it and
// matches its wildcards; zsh does each only if it is told to.
func (e *expansion) parameterText(p *syntax.ParamExp, v value.Value, quoted bool) {
	special := !quoted && e.splits && strings.ContainsAny(v.Text, e.get("IFS").Text+"*?[")
	if !special || !e.isZsh() || e.shWordSplit || p.Split == syntax.OptOn {
		e.result(v, quoted)
		return
	}
	e.current.Taints = value.Merge(e.current.Taints, v.Taints)
	e.add(v.Text, p.GlobSubst != syntax.OptOn)
}

// subscript picks from an array. For several of its items, it also returns "@" or "*".
func (e *expansion) subscript(p *syntax.ParamExp, name string, b process.Binding) (_ []value.Value, all string) {
	index := "0"
	switch {
	case p.Index != nil:
		index = e.index(name, p.Index)
	case name == "@" || name == "*":
		index = name
	case len(b.Items) <= 1:
		return b.Items, ""
	case e.isZsh():
		index = "*"
	}
	if index == "@" || index == "*" {
		return b.Items, index
	}
	n, err := strconv.Atoi(index)
	if (err == nil || strings.Contains(index, ",")) && e.isZsh() {
		items, several := zshSubscript(b, index)
		if several {
			return items, "*"
		}
		return items, ""
	}
	switch i, known := b.Index(index); {
	case known && i >= 0:
		return b.Items[i : i+1], ""
	case known && err == nil && n >= 0 && !effect.HasHole(value.Join(b.Items, "").Text):
		return nil, ""
	}
	return []value.Value{value.Opaque(b.Items...)}, ""
}

func length(items []value.Value, count bool) value.Value {
	switch text := value.Join(items, "").Text; {
	case effect.HasHole(text):
		return value.Opaque()
	case count:
		return value.Literal(strconv.Itoa(len(items)))
	default:
		return value.Literal(strconv.Itoa(utf8.RuneCountInString(text)))
	}
}

// fallback follows ${name:-word} and its kin, and reports whether the word took
// the parameter's place.
func (e *expansion) fallback(x *syntax.Expansion, name string, b process.Binding, quoted bool) bool {
	op := x.Op.String()
	missing := isMissing(b, op[0] == ':')
	switch kind := op[len(op)-1]; {
	case kind == '?':
		e.aborted = e.aborted || missing == lattice.Succeeds
		e.mayAbort = e.mayAbort || missing == lattice.Unsure
		return false
	case kind == '+':
		if e.decide(missing) {
			e.open = e.open || quoted
			return true
		}
	case missing == lattice.Unsure && x.Word == nil:
		return false
	case b.Inherited:
		if !e.proc.TakesDefault(name) {
			return false
		}
		e.current.Taints = e.current.Value().Guessed().Taints
	case !e.decide(missing):
		return false
	}
	e.open = e.open || quoted
	if x.Word == nil {
		return true
	}
	if op[len(op)-1] == '=' {
		assigned := e.text(x.Word)
		if b.Inherited {
			assigned = assigned.Guessed()
		}
		e.set(name, assigned)
		e.result(e.get(name), quoted)
		return true
	}
	for i, part := range x.Word.Parts {
		switch lit, ok := part.(*syntax.Lit); {
		case !ok || quoted:
			e.part(part, quoted)
		case i == 0 && strings.HasPrefix(lit.Value, "~") || strings.Contains(lit.Value, `\`):
			e.word([]syntax.WordPart{lit})
		default:
			e.result(value.Literal(value.Unmark(lit.Value)), false)
		}
	}
	return true
}

// edit applies the operators that change a value's text.
func (e *expansion) edit(p *syntax.ParamExp, items []value.Value, all bool) []value.Value {
	var change func(string) string
	switch {
	case p.Slice != nil:
		if word, ok := p.Slice.Offset.(*syntax.Word); ok && syntax.ValidName(word.Lit()) {
			e.isZsh() // where it is a modifier
		}
		return e.slice(p, items, all)
	case p.Repl != nil:
		pattern, with := e.pattern(p.Repl.Orig), e.text(p.Repl.With).Text
		change = func(text string) string { return replace(text, pattern, with, p.Repl.All) }
	case p.Exp != nil:
		op, pattern := p.Exp.Op.String(), e.pattern(p.Exp.Word)
		if op == "@" && pattern == "P" { // expands the value as a prompt, substitutions and all
			e.proc.UnknownCode(value.Opaque(items...))
		}
		change = func(text string) string { return trim(text, op, pattern) }
		if op == "%%" && pattern == "=*" && !all {
			items = []value.Value{items[0].Without(value.IsSecretAfter("="))}
		}
		if op[0] == '#' && pattern == "*@" && !all {
			items = []value.Value{items[0].Without(process.IsAddress)}
		}
	case len(p.Modifiers) > 0:
		change = func(text string) string { return e.modify(text, p.Modifiers) }
	default:
		return items
	}
	edited := make([]value.Value, len(items))
	for i, item := range items {
		edited[i] = value.Opaque(item)
		if n := len(item.Text); n <= strs.MaxPattern && !isUnknown(item) && e.proc.Record.Spend(n*n) {
			edited[i].Text = change(item.Text)
		}
	}
	return edited
}

// isLastFew reports whether an offset, such as -4 or ${#KEY}-4, leaves only a glimpse of the end.
func isLastFew(offset syntax.ArithmExpr) bool {
	var count syntax.ArithmExpr
	switch x := offset.(type) {
	case *syntax.ParenArithm:
		return isLastFew(x.X)
	case *syntax.UnaryArithm:
		if x.Op == syntax.Minus {
			count = x.X
		}
	case *syntax.BinaryArithm:
		if x.Op == syntax.Sub {
			count = x.Y
		}
	}
	word, ok := count.(*syntax.Word)
	return ok && strs.IsGlimpse(word.Lit())
}

func (e *expansion) slice(p *syntax.ParamExp, items []value.Value, all bool) []value.Value {
	number := func(x syntax.ArithmExpr, otherwise int) int {
		if word, ok := x.(*syntax.Word); ok {
			if n, err := strconv.Atoi(e.text(word).Text); err == nil {
				return min(n, value.MaxValue)
			}
		} else if x == nil {
			return otherwise
		} else {
			e.arithmetic(x)
		}
		return -1
	}
	offset, count := number(p.Slice.Offset, 0), number(p.Slice.Length, value.MaxValue)
	text := []rune(items[0].Text)
	switch {
	case !all && effect.HasHole(items[0].Text) && (strs.IsGlimpse(strconv.Itoa(count)) || isLastFew(p.Slice.Offset)):
		return []value.Value{value.Opaque(items...).Without(value.IsSecret)}
	case offset < 0 || count < 0 || !all && effect.HasHole(items[0].Text):
		return []value.Value{value.Opaque(items...)}
	case !all:
		return []value.Value{items[0].With(string(text[min(offset, len(text)):min(offset+count, len(text))]))}
	case p.Index == nil:
		offset = max(0, offset-1) // the arguments count from 1
	}
	return items[min(offset, len(items)):min(offset+count, len(items))]
}

func trim(text, op, pattern string) string {
	switch {
	case op == "^^":
		return strings.ToUpper(text)
	case op == ",,":
		return strings.ToLower(text)
	case effect.HasHole(pattern) || op[0] != '#' && op[0] != '%':
		return effect.Hole
	}
	for i := range len(text) + 1 {
		cut := i
		if op == "##" || op == "%" {
			cut = len(text) - i
		}
		if op[0] == '#' && strs.MatchText(pattern, text[:cut]) {
			return text[cut:]
		}
		if op[0] == '%' && strs.MatchText(pattern, text[cut:]) {
			return text[:cut]
		}
	}
	return text
}

func replace(text, pattern, with string, all bool) string {
	if effect.HasHole(pattern) || strings.HasPrefix(pattern, "#") || strings.HasPrefix(pattern, "%") {
		return effect.Hole
	}
	var b strings.Builder
	for start := 0; start < len(text); start++ {
		end := len(text)
		for end > start && !strs.MatchText(pattern, text[start:end]) {
			end--
		}
		if end == start {
			b.WriteByte(text[start])
			continue
		}
		if b.WriteString(with); !all || b.Len() > value.MaxValue {
			return b.String() + text[end:]
		}
		start = end - 1
	}
	return b.String()
}

// isMissing says whether a parameter is unset or, if that counts too, empty.
func isMissing(b process.Binding, orEmpty bool) lattice.Status {
	text := value.Join(b.Items, " ").Text
	switch {
	case len(b.Items) == 0 || orEmpty && text == "":
		return lattice.Succeeds
	case b.Inherited || text != "" && strings.Trim(text, effect.Hole) == "":
		return lattice.Unsure
	}
	return lattice.Fails
}

// decide reports whether a condition holds in this run of the statement, which is followed
// both ways if it is unsure. Past the limit of runs, the word being expanded becomes unknown.
func (e *expansion) decide(condition lattice.Status) bool {
	if condition != lattice.Unsure {
		return condition == lattice.Succeeds
	}
	i, ok := e.proc.Record.Choose(2)
	if !ok {
		e.add(effect.Hole, true)
	}
	return i == 1
}
