// Package program reads a command line the way its program does, by the
// descriptions in package packs, and matches it against the patterns of rules.
package program

import (
	"iter"
	"path"
	"slices"
	"strings"

	"example.com/pawl/internal/packs"
	"example.com/pawl/internal/tomltree"
)

// Hole stands, within any text, for a stretch that is not known. No real
// argument or path can hold it.
const Hole = "\x00"

// Base returns the name of the program that a command word starts.
func Base(word string) string {
	name := word[max(strings.LastIndexByte(word, '/'), strings.LastIndexByte(word, '\\'))+1:]
	switch ext := path.Ext(name); strings.ToLower(ext) {
	case ".exe", ".cmd", ".bat":
		return strings.ToLower(strings.TrimSuffix(name, ext))
	}
	return name
}

// describe returns the description of a program, or nil, and the name that
// rules know it by. It also finds "python3.12" under python, and "Git" under git.
func describe(set packs.Set, name string) (*tomltree.Table, string) {
	spellings := [...]string{name, strings.ToLower(name), strings.TrimRight(name, "0123456789."), name}
	if stem, _, dotted := strings.Cut(name, "."); dotted {
		spellings[3] = stem + ".*"
	}
	for i, spelling := range spellings {
		if i > 0 && spelling == name {
			continue
		}
		switch table := set.Program(spelling); {
		case table == nil:
		case table.Get("name").Holds(spelling):
			return table, spelling
		default:
			return table, table.Get("name").List()[0].Text
		}
	}
	return nil, name
}

// isSketch reports whether a description, or one of its subcommands, tells no
// more than the reach of a program and the credentials that it uses.
func isSketch(table *tomltree.Table) bool {
	for _, entry := range table.Entries {
		switch entry.Key {
		case "name", "names", "aliases", "with", "without", "operands", "does", "local", "credentials", "fence",
			"command":
		default:
			return false
		}
	}
	return !slices.ContainsFunc(table.Get("command").Items, func(c tomltree.Value) bool { return !isSketch(c.Table) })
}

// arity is how an option takes values.
type arity uint8

const (
	undeclared arity = iota
	flag
	attached // only in the same word
	one
	two
	several // up to a word that is ; or +, as find's -exec
)

// A declaration is what a description says of one option.
type declaration struct {
	names string // every spelling: "-f|--force"
	arity arity
	table *tomltree.Table // of the program or subcommand that has the option
}

// readDeclaration reads one word of a table's key "options".
func readDeclaration(table *tomltree.Table, word string) declaration {
	names, mark, valued := strings.Cut(word, "=")
	d := declaration{names, one, table}
	switch {
	case !valued:
		d.arity = flag
	case mark == "?":
		d.arity = attached
	case mark == "=":
		d.arity = two
	case mark == ";":
		d.arity = several
	}
	return d
}

// declarations yields the declarations of a table that have a spelling which starts with prefix.
func declarations(table *tomltree.Table, prefix string) iter.Seq[declaration] {
	return func(yield func(declaration) bool) {
		const blanks = " \t\r\n"
		options := table.Get("options").Text
		for from := 0; ; {
			i := strings.Index(options[from:], prefix)
			if i < 0 {
				return
			}
			at := from + i
			from = at + len(prefix)
			if at > 0 && !strings.ContainsAny(options[at-1:at], blanks+"|") {
				continue
			}
			start := strings.LastIndexAny(options[:at], blanks) + 1
			from = len(options)
			if length := strings.IndexAny(options[at:], blanks); length >= 0 {
				from = at + max(length, 1)
			}
			if !yield(readDeclaration(table, options[start:from])) {
				return
			}
		}
	}
}

// declared returns a table's declaration of an option, or the zero value.
func declared(table *tomltree.Table, name string) declaration {
	for d := range declarations(table, name) {
		if among(name, d.names) {
			return d
		}
	}
	return declaration{}
}

// among reports whether name is one of the alternatives in "a|b|c".
func among(name, alternatives string) bool {
	if len(alternatives) <= len(name) {
		return alternatives == name && !strings.Contains(name, "|")
	}
	for alternative := range strings.SplitSeq(alternatives, "|") {
		if alternative == name {
			return true
		}
	}
	return false
}

// Wild reports whether text matches one of the alternatives in pattern, which
// | separates and in which * is any text. A backslash quotes the next byte.
func Wild(pattern, text string) bool {
	start := 0
	for i := 0; i < len(pattern); i++ {
		switch pattern[i] {
		case '\\':
			i++
		case '|':
			if wild(pattern[start:i], text) {
				return true
			}
			start = i + 1
		}
	}
	return wild(pattern[start:], text)
}

func wild(pattern, text string) bool {
	p, t, star, mark := 0, 0, -1, 0
	for t < len(text) {
		width := 1
		if p+1 < len(pattern) && pattern[p] == '\\' {
			width = 2
		}
		switch {
		case p < len(pattern) && pattern[p] == '*':
			p++
			star, mark = p, t
		case p < len(pattern) && pattern[p+width-1] == text[t]:
			p, t = p+width, t+1
		case star >= 0:
			mark++
			p, t = star, mark
		default:
			return false
		}
	}
	return strings.Trim(pattern[p:], "*") == ""
}

// CouldBe reports whether text has holes, and what is known at its two ends
// agrees with an alternative of the pattern.
func CouldBe(pattern, text string) bool {
	head, _, open := strings.Cut(text, Hole)
	if !open {
		return false
	}
	tail := text[strings.LastIndex(text, Hole)+1:]
	for alternative := range strings.SplitSeq(pattern, "|") {
		first, _, starred := strings.Cut(alternative, "*")
		last := alternative[strings.LastIndex(alternative, "*")+1:]
		if (strings.HasPrefix(first, head) || starred && strings.HasPrefix(head, first)) &&
			(strings.HasSuffix(last, tail) || starred && strings.HasSuffix(tail, last)) {
			return true
		}
	}
	return false
}
