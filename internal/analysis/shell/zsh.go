package shell

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"example.com/pawl/internal/analysis/process"
	"example.com/pawl/internal/analysis/strs"
	"example.com/pawl/internal/analysis/value"
	"example.com/pawl/internal/effect"
)

// This file has the syntax and the builtins that only zsh has.

// zshBuiltin returns how zsh follows a command that is a plain program in Bash, or nil.
func (sh *shell) zshBuiltin(argv []value.Value) builtin {
	var follow builtin
	switch name := argv[0].Text; {
	case strs.OneOf(name, "nocorrect noglob -"):
		follow = (*shell).precommand
	case strs.OneOf(name, "setopt unsetopt"):
		follow = (*shell).setOptions
	case name == "print":
		follow = (*shell).print
	case name == "chdir":
		follow = func(sh *shell, _ string, args []value.Value) flow { return sh.changeDir("cd", args) }
	case name == "echo" && sh.proc.Out != nil && strings.Contains(value.Join(argv, "").Text, `\`):
		follow = (*shell).echoEscapes
	}
	if follow == nil || !sh.isZsh() {
		return nil
	}
	return follow
}

func (sh *shell) precommand(_ string, args []value.Value) flow {
	if len(args) == 0 {
		return sh.run(nil)
	}
	sh.proc.Depth++
	defer func() { sh.proc.Depth-- }()
	return sh.dispatch(args)
}

func (sh *shell) echoEscapes(name string, args []value.Value) flow {
	return sh.program(slices.Concat(value.Literals([]string{name, "-e"}), args))
}

func (sh *shell) print(_ string, args []value.Value) flow {
	words := value.OperandsOf(args)
	flags, separator := value.Join(args[:len(args)-len(words)], "").Text, " "
	if strings.ContainsAny(flags, "lN") {
		separator = "\n"
	}
	text := value.Join(words, separator)
	if !strings.ContainsAny(flags, "rR") {
		text.Text = strs.DecodeEscapes(text.Text)
	}
	sh.proc.Print(text.With(text.Text + "\n"))
	return sh.run(nil)
}

// modifierLetters are those that zsh takes after a colon, as in $file:h.
const modifierLetters = "htreaAPlucqQsg"

// withModifiers gives each $name the modifiers in the text that follows it, which the
// parser leaves there. It returns the parts themselves if there are none.
func (sh *shell) withModifiers(parts []syntax.WordPart) []syntax.WordPart {
	for i := 1; i < len(parts); i++ {
		param, isParam := parts[i-1].(*syntax.ParamExp)
		lit, isLit := parts[i].(*syntax.Lit)
		if !isParam || !isLit || !param.Short {
			continue
		}
		if strings.HasPrefix(lit.Value, "[") {
			sh.isZsh() // whose parser takes it for a subscript
		}
		modified, rest := *param, lit.Value
		for len(rest) > 1 && rest[0] == ':' && strings.IndexByte(modifierLetters, rest[1]) >= 0 && sh.isZsh() {
			modified.Modifiers = append(slices.Clip(modified.Modifiers), &syntax.Lit{Value: rest[1:2]})
			rest = rest[2:]
		}
		if rest != lit.Value {
			parts = slices.Clone(parts)
			parts[i-1], parts[i] = &modified, &syntax.Lit{Value: rest}
		}
	}
	return parts
}

// modify applies modifiers such as :h to the text of a parameter.
func (sh *shell) modify(text string, modifiers []*syntax.Lit) string {
	for _, modifier := range modifiers {
		if effect.HasHole(text) {
			return effect.Hole
		}
		switch modifier.Value {
		case "h":
			text = path.Dir(text[:min(len(text), max(1, len(strings.TrimRight(text, "/"))))])
		case "t":
			text = strings.TrimRight(text, "/")
			text = text[strings.LastIndexByte(text, '/')+1:]
		case "r":
			text = strings.TrimSuffix(text, path.Ext(text))
		case "e":
			text = strings.TrimPrefix(path.Ext(text), ".")
		case "a":
			text = effect.Native(path.Clean(sh.here().Absolute(text)))
		case "A", "P":
			text = effect.Native(sh.here().Resolve(text, true).Path)
		case "l":
			text = strings.ToLower(text)
		case "u":
			text = strings.ToUpper(text)
		default:
			return effect.Hole
		}
	}
	return text
}

// zshSubscript picks from an array by 1, -1 or 2,3. From a string it would pick characters.
func zshSubscript(b process.Binding, index string) (items []value.Value, several bool) {
	first, last, several := strings.Cut(index, ",")
	if !several {
		last = first
	}
	from, fromErr := strconv.Atoi(first)
	to, toErr := strconv.Atoi(last)
	if fromErr != nil || toErr != nil || !b.IsArray || slices.ContainsFunc(b.Items, isUnknown) {
		return []value.Value{value.Opaque(b.Items...)}, false
	}
	position := func(n int) int {
		if n < 0 {
			return n + len(b.Items) + 1
		}
		return n
	}
	start := min(max(position(from)-1, 0), len(b.Items))
	return b.Items[start:min(max(position(to), start), len(b.Items))], several
}

// applyFlags follows the flags of ${(f)text}. Those that it does not know make the value unknown.
func applyFlags(flags string, items []value.Value) []value.Value {
	joined := value.Join(items, " ")
	switch flags = strings.ReplaceAll(flags, "@", ""); {
	case flags == "":
		return items
	case flags == "f":
		return joined.Lines()
	case len(flags) > 3 && flags[0] == 's' && flags[1] == flags[len(flags)-1]:
		return joined.Each(strings.Split(joined.Text, flags[2:len(flags)-1]))
	}
	return []value.Value{value.Opaque(joined)}
}

// cutQualifiers takes the glob qualifiers off a word such as *(.D). Only D makes it match more.
func cutQualifiers(w value.Word) (_ value.Word, dots bool) {
	last := len(w.Pieces) - 1
	if last < 1 || w.Pieces[last].Quoted {
		return w, false
	}
	text := w.Pieces[last].Text
	if !strings.HasPrefix(text, "(") || !strings.HasSuffix(text, ")") {
		return w, false
	}
	w.Pieces, w.Extended = slices.Clone(w.Pieces[:last]), true
	if strings.Contains(text, "|") { // alternatives, and no qualifiers
		w.Pieces = append(w.Pieces, value.Piece{Text: "{" + strings.ReplaceAll(text[1:len(text)-1], "|", ",") + "}"})
	}
	return w, strings.Contains(text, "D")
}
