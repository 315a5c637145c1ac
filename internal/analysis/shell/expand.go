package shell

import (
	"fmt"
	"path"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"example.com/pawl/internal/analysis/strs"
	"example.com/pawl/internal/analysis/value"
	"example.com/pawl/internal/effect"
)

// An expansion turns one word into fields.
type expansion struct {
	*shell
	splits bool // blanks in what is not quoted end a field, and wildcards count

	fields  []value.Word
	current value.Word
	open    bool // the current field exists, even if it is empty
}

// fields expands words as the arguments of a command.
func (sh *shell) fields(words []*syntax.Word) []value.Value {
	values := make([]value.Value, 0, len(words))
	for _, word := range words {
		if text := word.Lit(); isPlain(text) && !sh.zsh {
			sh.proc.Record.Work += len(text)
			values = append(values, value.Literal(text))
			continue
		}
		for _, parts := range sh.braces(word) {
			e := expansion{shell: sh, splits: true}
			e.word(parts)
			e.endField()
			for _, f := range e.fields {
				values = append(values, sh.glob(f)...)
			}
		}
		if len(values) > maxFields {
			sh.proc.Record.GiveUp(fmt.Sprintf("more than %d words", maxFields))
			break
		}
	}
	return values
}

// isPlain reports whether unquoted text expands to itself, as most words do.
func isPlain(text string) bool {
	for i := range len(text) {
		switch text[i] {
		case '\\', '*', '?', '[', '{', '~', 0xEE: // the last starts holeMark
			return false
		}
	}
	return text != "" && (text[0] != '=' || len(text) == 1)
}

func (sh *shell) unsplit(word *syntax.Word) value.Word {
	e := expansion{shell: sh}
	if word != nil {
		e.word(word.Parts)
	}
	return e.current
}

// text expands a word that stays one string.
func (sh *shell) text(word *syntax.Word) value.Value { return sh.unsplit(word).Value() }

// pattern expands a word that is a pattern.
func (sh *shell) pattern(word *syntax.Word) string { return sh.unsplit(word).Pattern() }

func (e *expansion) word(parts []syntax.WordPart) {
	for i, part := range e.withModifiers(parts) {
		lit, ok := part.(*syntax.Lit)
		if !ok {
			e.part(part, false)
			continue
		}
		text := lit.Value
		if i == 0 {
			if name, ok := strings.CutPrefix(text, "="); ok && e.splits && syntax.ValidName(name) && e.isZsh() {
				text = "/usr/bin/" + name // the path of that program
			}
			text = e.tilde(text, len(parts) == 1)
		}
		e.unquoted(text)
	}
}

// tilde expands the ~ that starts a word, or the value in one like NAME=~/x.
// It returns the rest of the text.
func (e *expansion) tilde(text string, whole bool) string {
	if name, rest, ok := strings.Cut(text, "=~"); ok && e.splits && syntax.ValidName(name) {
		e.add(name+"=", true)
		text = "~" + rest
	}
	end := strings.IndexByte(text+"/", '/')
	if colon := strings.IndexByte(text[:end], ':'); colon > 0 && text[0] == '~' && !e.isZsh() {
		end = colon // as in docker run -v ~:/home
	}
	if !strings.HasPrefix(text, "~") || end == len(text) && !whole || strings.ContainsAny(text[:end], `\*?[`) {
		return text
	}
	switch user := text[1:end]; user {
	case "":
		e.add(e.get("HOME").Text, true)
	case "+":
		e.add(e.get("PWD").Text, true)
	case "-":
		e.add(e.get("OLDPWD").Text, true)
	case "root":
		e.add("/root", true)
	default:
		e.add(path.Join(path.Dir(e.proc.HomeDir()), user), true)
	}
	return text[end:]
}

// unquoted adds literal text, in which a backslash quotes the next byte.
func (e *expansion) unquoted(text string) {
	for text != "" {
		before, after, escaped := strings.Cut(text, `\`)
		if before != "" {
			e.source(before, false)
		}
		if escaped && after == "" {
			e.source(`\`, true)
		}
		if after == "" {
			return
		}
		if text = after; !strings.HasPrefix(after, value.HoleMark) {
			e.source(after[:1], true)
			text = after[1:]
		}
	}
}

func (e *expansion) part(part syntax.WordPart, quoted bool) {
	if !e.mayNest() {
		return
	}
	e.nesting++
	defer func() { e.nesting-- }()
	switch p := part.(type) {
	case *syntax.Lit:
		e.source(strs.Unescape(p.Value, "$`\\\""), true)
	case *syntax.SglQuoted:
		if p.Dollar {
			e.source(strs.DecodeEscapes(p.Value), true)
		} else {
			e.source(p.Value, true)
		}
	case *syntax.DblQuoted:
		e.open = e.open || len(p.Parts) == 0
		for _, inner := range e.withModifiers(p.Parts) {
			e.part(inner, true)
		}
	case *syntax.ParamExp:
		e.parameter(p, quoted)
	case *syntax.CmdSubst:
		e.result(e.substitute(p, e.splits && !quoted), quoted)
	case *syntax.ProcSubst:
		e.add(e.processFile(p), true)
	case *syntax.ArithmExp:
		e.add(e.calculate(p.X).Certain(), true)
	case *syntax.ExtGlob:
		e.extendedGlob(p)
	default:
		e.arithmetic(part)
		e.add(effect.Hole, true)
	}
}

// source adds text that the code spells out.
func (e *expansion) source(text string, quoted bool) {
	if strings.Contains(text, value.HoleMark) {
		text = value.Unmark(text)
		e.current.Taints = value.Merge(e.current.Taints, e.inherits)
	}
	e.add(text, quoted)
}

func (e *expansion) add(text string, quoted bool) {
	e.proc.Record.Work += len(text)
	e.current.Pieces, e.open = append(e.current.Pieces, value.Piece{Text: text, Quoted: quoted}), true
}

func (e *expansion) endField() {
	if e.open {
		e.fields = append(e.fields, e.current)
	}
	e.current, e.open = value.Word{}, false
}

// result adds the value of a parameter or a substitution.
func (e *expansion) result(v value.Value, quoted bool) {
	if !e.proc.Record.Spend(len(v.Text)) {
		return
	}
	e.current.Taints = value.Merge(e.current.Taints, v.Taints)
	if quoted || !e.splits {
		e.add(v.Text, quoted)
		return
	}
	separators, afterBlank := e.get("IFS").Text, false
	for text := v.Text; text != "" && len(e.fields) <= maxFields; {
		end := strings.IndexAny(text, separators)
		if end < 0 {
			end = len(text)
		}
		if end > 0 {
			e.current.Taints = value.Merge(e.current.Taints, v.Taints)
			e.add(text[:end], false)
			text, afterBlank = text[end:], false
			continue
		}
		if blank := text[0] <= ' '; blank {
			afterBlank = afterBlank || e.open
		} else {
			e.open, afterBlank = e.open || !afterBlank, false
		}
		e.endField()
		text = text[1:]
	}
}

// extendedGlob adds a plain pattern that matches at least as much.
func (e *expansion) extendedGlob(p *syntax.ExtGlob) {
	alternatives, next := "{"+strings.ReplaceAll(p.Pattern.Value, "|", ",")+"}", value.Piece{Text: "*"}
	switch {
	case strings.ContainsAny(p.Pattern.Value, "($,"):
	case p.Op == syntax.GlobOne:
		next.Text = alternatives
	case p.Op == syntax.GlobExcept:
		next.Except = alternatives
	}
	e.current.Pieces, e.current.Extended, e.open = append(e.current.Pieces, next), true, true
}

// glob returns the files that a word matches, or else the word itself.
func (sh *shell) glob(w value.Word) []value.Value {
	dots := false
	if sh.zsh {
		w, dots = cutQualifiers(w)
	}
	if !w.Wild() {
		return []value.Value{w.Value()}
	}
	matches := sh.here().Glob(w, dots || sh.dotglob || sh.proc.Vars.IsSet("GLOBIGNORE"))
	if len(matches) == 1 && matches[0].Text == w.Value().Text { // none, which an option may make no word at all
		matches[0] = matches[0].Guessed()
		// In zsh it is an error that ends the shell, which matters most to a trap.
		sh.mayAbort = sh.mayAbort || sh.zsh || !sh.traps.IsEmpty() && sh.isZsh()
	}
	return matches
}
