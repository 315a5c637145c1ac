package powershell

import (
	"slices"
	"strings"

	"example.com/pawl/internal/analysis/strs"
)

// word is one Bash word.
type word []part

type part struct {
	kind partKind
	text string
}

type partKind uint8

const (
	literal   partKind = iota
	expansion          // text is Bash, such as ${x} or $(cmd)
	wildcard
)

func plain(text string) word { return word{{literal, text}} }

func unknown() word { return word{{expansion, "${unknown}"}} }

func (w word) render() string {
	var b strings.Builder
	for _, p := range w {
		switch {
		case p.kind == expansion:
			b.WriteString(`"` + p.text + `"`)
		case p.kind == wildcard || !strings.ContainsFunc(p.text, needsQuotes):
			b.WriteString(p.text)
		default:
			b.WriteString(strs.Quote(p.text))
		}
	}
	if b.Len() == 0 {
		return "''"
	}
	return b.String()
}

func needsQuotes(r rune) bool { return !strs.InName(r) && !strings.ContainsRune("-./:@=+,", r) }

func render(words []word) string {
	rendered := make([]string, len(words))
	for i, w := range words {
		rendered[i] = w.render()
	}
	return strings.Join(rendered, " ")
}

// text returns the literal start of w.
func (w word) text() string {
	var b strings.Builder
	for _, p := range w {
		if p.kind == expansion {
			break
		}
		b.WriteString(p.text)
	}
	return b.String()
}

func (w word) hasGlob() bool {
	return slices.ContainsFunc(w, func(p part) bool { return p.kind == wildcard })
}

// path returns w as the path that a cmdlet takes it for: with forward slashes,
// the home for ~, and wildcards that work even in quotes.
func (w word) path() word {
	var out word
	for i, p := range w {
		if p.kind != literal {
			out = append(out, p)
			continue
		}
		text := strings.ReplaceAll(p.text, `\`, "/")
		if i == 0 && (text == "~" || strings.HasPrefix(text, "~/")) {
			out, text = append(out, part{expansion, "${HOME}"}), text[1:]
		}
		for j := strings.IndexAny(text, "*?"); j >= 0; j = strings.IndexAny(text, "*?") {
			out, text = append(out, part{literal, text[:j]}, part{wildcard, text[j : j+1]}), text[j+1:]
		}
		out = append(out, part{literal, text})
	}
	return out
}

// native returns w as an argument of a program: a path only if it looks like one.
func (w word) native() word {
	for i, p := range w {
		drive := len(p.text) > 2 && p.text[1:3] == `:\`
		relative := strings.Index(p.text, `\`) > 0 && !strings.ContainsAny(p.text, " |(")
		if p.kind == literal &&
			(drive || relative || i > 0 && strings.HasPrefix(p.text, `\`) || strings.HasPrefix(p.text, "~")) {
			return w.path()
		}
	}
	return w
}

func paths(words []word) []word {
	out := make([]word, len(words))
	for i, w := range words {
		out[i] = w.path()
	}
	return out
}

// value is the translation of a statement or expression: either words that are
// known without running anything, or a command that prints it.
type value struct {
	words   []word
	command string
	block   string // the source of a script block, which command translates and has not run
}

func valueOf(words ...word) value { return value{words: words} }

func run(program string, args ...word) value {
	return value{command: strings.TrimSpace(program + " " + render(args))}
}

// statement returns the Bash that shows v.
func (v value) statement() string {
	switch {
	case v.command != "":
		return v.command
	case len(v.words) > 0:
		return "echo " + render(v.words)
	default:
		return ":"
	}
}

// silent returns the Bash that evaluates v and shows nothing.
func (v value) silent() string { return v.redirect(" >/dev/null").command }

func (v value) redirect(redirections string) value {
	if redirections == "" {
		return v
	}
	return value{command: grouped(v.statement()) + redirections}
}

func (v value) pipe(next value) value {
	return value{command: grouped(v.statement()) + " | " + next.statement()}
}

func grouped(command string) string {
	if strings.Contains(command, "\n") {
		return "{ " + command + "\n}"
	}
	return command
}

func (v value) asWords() []word {
	if v.command != "" {
		return []word{{{expansion, "$(" + v.command + ")"}}}
	}
	return v.words
}

// asWord returns v as one string, its words apart by spaces.
func (v value) asWord() word {
	var out word
	for i, w := range v.asWords() {
		if i > 0 {
			out = append(out, part{literal, " "})
		}
		out = append(out, w...)
	}
	return out
}

// variableName returns the Bash name of a variable. PowerShell's own get a
// prefix, since they are not in the environment.
func variableName(name string) string {
	name = strings.ToLower(name)
	scope, bare, scoped := strings.Cut(name, ":")
	if !scoped {
		bare = name
	}
	bare = strings.Map(func(r rune) rune {
		if strs.InName(r) {
			return r
		}
		return '_'
	}, bare)
	switch {
	case scoped && scope == "env":
		return strings.ToUpper(bare)
	case bare == "_":
		return "ps_psitem"
	}
	return "ps_" + bare
}

// expand returns the value of the variable with the given Bash name.
func expand(name string) word {
	home := part{expansion, "${HOME}"}
	switch name {
	case "ps_home", "USERPROFILE", "HOMEPATH":
		return word{home}
	case "ps_profile":
		return word{home, {literal, "/Documents/PowerShell/Microsoft.PowerShell_profile.ps1"}}
	case "PROGRAMFILES":
		return plain("C:/Program Files")
	case "ps_pwd", "CD":
		return word{{expansion, "${PWD}"}}
	case "ps_psscriptroot":
		return word{{expansion, `$(dirname "$0")`}}
	case "ps_null":
		return plain("/dev/null")
	case "ps_true", "ps_false":
		return plain(strings.TrimPrefix(name, "ps_"))
	case "ps_args":
		return word{{expansion, "$@"}}
	}
	return word{{expansion, "${" + name + "}"}}
}
