// Package filter reads the programs of sed and awk for anything that makes them more
// than a filter from input to output. Whatever it does not understand counts as more.
package filter

import (
	"slices"
	"strings"

	"example.com/pawl/internal/analysis/strs"
)

// A SedProgram is what a program of sed does.
type SedProgram struct {
	Edits    []Edit // its substitutions on every line, and its deletions by a pattern
	DoesMore bool   // it has other commands too
	Prints   bool   // it prints something even under -n
	// ShowsFirst says that it prints a line, or keeps one for later, before its first edit.
	ShowsFirst bool

	Reads, Writes []string // the files of its r and w commands
	RunsCode      bool     // it starts a command, or could not be read
}

// An Edit is s/pattern/with/flags, or /pattern/d.
type Edit struct {
	Pattern, With, Flags string
	Deletes              bool
}

// Sed reads a program of GNU or BSD sed.
func Sed(program string) SedProgram {
	s := sedScanner{rest: program}
	for !s.RunsCode {
		if s.skip(" \t\r\n;{}"); s.rest == "" {
			break
		}
		start := s.rest
		pattern := s.addresses()
		address := strings.TrimSpace(start[:len(start)-len(s.rest)])
		switch edit := s.command(); {
		case edit.Deletes && len(address) == len(pattern)+len("//") && pattern != "":
			s.Edits = append(s.Edits, Edit{Pattern: pattern, Deletes: true})
		case edit.Pattern != "" && address == "":
			s.Edits = append(s.Edits, edit)
		default:
			s.DoesMore = true
		}
	}
	return s.SedProgram
}

type sedScanner struct {
	SedProgram
	rest string
}

func (s *sedScanner) skip(chars string) { s.rest = strings.TrimLeft(s.rest, chars) }

// next takes one byte. The program must not end here.
func (s *sedScanner) next() byte {
	if s.rest == "" {
		s.RunsCode = true
		return 0
	}
	c := s.rest[0]
	s.rest = s.rest[1:]
	return c
}

// upTo takes the text before the first of some bytes.
func (s *sedScanner) upTo(chars string) string {
	end := strings.IndexAny(s.rest, chars)
	if end < 0 {
		end = len(s.rest)
	}
	text := s.rest[:end]
	s.rest = s.rest[end:]
	return text
}

// addresses takes what says which lines a command is for, and returns the last pattern in that.
func (s *sedScanner) addresses() (pattern string) {
	for !s.RunsCode {
		switch s.skip("0123456789$,~+! \t"); {
		case strings.HasPrefix(s.rest, "/"):
			pattern = s.delimited(s.next(), true)
		case strings.HasPrefix(s.rest, `\`):
			s.next()
			pattern = s.delimited(s.next(), true)
		default:
			return pattern
		}
		s.skip("IM")
	}
	return pattern
}

// delimited takes text up to and with a delimiter, and returns it without. In a regular
// expression, one within brackets does not count.
func (s *sedScanner) delimited(delimiter byte, isRegexp bool) string {
	start := s.rest
	for !s.RunsCode {
		switch c := s.next(); {
		case c == delimiter && !s.RunsCode:
			return start[:len(start)-len(s.rest)-1]
		case c == '\\':
			s.next()
		case c == '[' && isRegexp:
			s.bracket()
		}
	}
	return start
}

// bracket takes the rest of an expression such as [^]a[:digit:]].
func (s *sedScanner) bracket() {
	s.rest = strings.TrimPrefix(strings.TrimPrefix(s.rest, "^"), "]")
	for !s.RunsCode {
		switch c := s.next(); {
		case c == ']':
			return
		case c == '[' && s.rest != "" && strings.ContainsAny(s.rest[:1], ":.="):
			_, s.rest, _ = strings.Cut(s.rest[1:], s.rest[:1]+"]")
		}
	}
}

// command takes one command, and returns it if it is s or d.
func (s *sedScanner) command() (edit Edit) {
	c := s.next()
	isEdited := slices.ContainsFunc(s.Edits, func(e Edit) bool { return !e.Deletes })
	s.ShowsFirst = s.ShowsFirst || !isEdited && strings.IndexByte("pPlhHnx", c) >= 0
	s.Prints = s.Prints || strings.IndexByte("pPl=aicrRF", c) >= 0
	switch c {
	case 'd':
		edit.Deletes = true
	case '{', '}', '=', 'D', 'g', 'G', 'h', 'H', 'n', 'N', 'p', 'P', 'x', 'z', 'F':
	case 'l', 'q', 'Q':
		s.skip(" 0123456789")
	case ':', 'b', 't', 'T':
		s.skip(" \t")
		s.upTo("; \t\n")
	case '#':
		s.upTo("\n")
	case 'a', 'i', 'c':
		s.text()
	case 'r', 'R':
		s.Reads = append(s.Reads, strings.TrimLeft(s.upTo("\n"), " \t"))
	case 'w', 'W':
		s.Writes = append(s.Writes, strings.TrimLeft(s.upTo("\n"), " \t"))
	case 's', 'y':
		delimiter := s.next()
		pattern := strs.Unescape(s.delimited(delimiter, c == 's'), string(delimiter))
		with := strs.Unescape(s.delimited(delimiter, false), string(delimiter))
		flags := s.rest
		s.skip("0123456789gpiImM") // the flags w and e are then read as the commands that they are like
		if c == 's' {
			edit = Edit{Pattern: pattern, With: with, Flags: flags[:len(flags)-len(s.rest)]}
			s.Prints = s.Prints || strings.Contains(edit.Flags, "p")
		}
	default:
		s.RunsCode = true
	}
	return edit
}

// text takes the lines that a, i and c add. A backslash carries them on to the next line.
func (s *sedScanner) text() {
	for s.upTo("\\\n"); strings.HasPrefix(s.rest, `\`); s.upTo("\\\n") {
		s.rest = s.rest[min(2, len(s.rest)):]
	}
}
