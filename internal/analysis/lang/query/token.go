package query

import (
	"strings"

	"example.com/pawl/internal/analysis/strs"
)

type tokenKind uint8

const (
	word    tokenKind = iota + 1 // a keyword, a name or a number
	name                         // a quoted name
	text                         // a string, without its quotes
	symbol                       // one character of punctuation
	command                      // a line for the client, such as \i file
)

type token struct {
	kind tokenKind
	text string
}

// is reports whether t is one of the keywords or symbols, in any letter case.
func (t token) is(texts ...string) bool {
	if t.kind != word && t.kind != symbol {
		return false
	}
	for _, s := range texts {
		if strings.EqualFold(t.text, s) {
			return true
		}
	}
	return false
}

type tokens []token

// at returns the token at i, or one of no kind when i is out of range.
func (ts tokens) at(i int) token {
	if i < 0 || i >= len(ts) {
		return token{}
	}
	return ts[i]
}

// find returns the index of the first of the keywords that is outside any
// parentheses, or -1.
func (ts tokens) find(keywords ...string) int {
	depth := 0
	for i, t := range ts {
		if t.is(")") {
			depth--
		}
		if depth <= 0 && t.is(keywords...) {
			return i
		}
		if t.is("(") {
			depth++
		}
	}
	return -1
}

// cut slices ts around what find finds.
func (ts tokens) cut(keywords ...string) (before, after tokens, found bool) {
	if i := ts.find(keywords...); i >= 0 {
		return ts[:i], ts[i+1:], true
	}
	return ts, nil, false
}

// skip returns ts without any of the keywords at its start.
func (ts tokens) skip(keywords ...string) tokens {
	for ts.at(0).is(keywords...) {
		ts = ts[1:]
	}
	return ts
}

// objectName returns the dotted name at the start of ts.
func (ts tokens) objectName() string {
	ts = ts.skip("IF", "EXISTS", "ONLY")
	var b strings.Builder
	b.WriteString(ts.at(0).text)
	for i := 1; ts.at(i).is("."); i += 2 {
		b.WriteString("." + ts.at(i+1).text)
	}
	return b.String()
}

// scanner splits SQL into statements of tokens.
type scanner struct {
	dialect   Dialect
	src       string
	lineStart bool
}

// statement returns the next statement. A client command is one by itself.
func (s *scanner) statement() tokens {
	var ts tokens
	for s.skipBlank(); s.src != ""; s.skipBlank() {
		before := *s
		switch t := s.token(len(ts) == 0); {
		case t.is(";"), t.is("GO") && before.lineStart:
			return ts
		case t.kind == command && len(ts) > 0:
			*s = before
			return ts
		case t.kind == command:
			return tokens{t}
		default:
			ts = append(ts, t)
		}
	}
	return ts
}

func (s *scanner) skipBlank() {
	for s.src != "" {
		switch c := s.src[0]; {
		case c <= ' ':
			s.lineStart = s.lineStart || c == '\n'
			s.src = s.src[1:]
		case s.startsLineComment():
			s.line()
		case s.dialect == MySQL && strings.HasPrefix(s.src, "/*!"): // the server runs what is inside
			s.src = strings.TrimLeft(s.src[len("/*!"):], "0123456789")
		case strings.HasPrefix(s.src, "*/"):
			s.src = s.src[len("*/"):]
		case strings.HasPrefix(s.src, "/*"):
			s.blockComment()
		default:
			return
		}
	}
}

func (s *scanner) startsLineComment() bool {
	dashes := strings.HasPrefix(s.src, "--")
	if s.dialect == MySQL {
		return s.src[0] == '#' || dashes && (len(s.src) == 2 || s.src[2] <= ' ')
	}
	return dashes
}

func (s *scanner) blockComment() {
	nests := s.dialect == Postgres || s.dialect == SQLServer
	s.src = s.src[len("/*"):]
	for depth := 1; depth > 0 && s.src != ""; {
		switch {
		case strings.HasPrefix(s.src, "*/"):
			depth, s.src = depth-1, s.src[2:]
		case nests && strings.HasPrefix(s.src, "/*"):
			depth, s.src = depth+1, s.src[2:]
		default:
			s.src = s.src[1:]
		}
	}
}

// take consumes n bytes, or all that is left when n is negative.
func (s *scanner) take(n int) string {
	if n < 0 {
		n = len(s.src)
	}
	taken := s.src[:n]
	s.src = s.src[n:]
	return taken
}

func (s *scanner) line() string { return s.take(strings.IndexByte(s.src, '\n')) }

func (s *scanner) token(first bool) token {
	s.lineStart = false
	switch c := s.src[0]; {
	case c == '\\', first && s.startsCommand():
		return token{command, s.clientCommand()}
	case c == '\'', c == '"' && s.dialect == MySQL:
		return token{text, s.quoted(c, s.dialect == MySQL)}
	case c == '"', c == '`':
		return token{name, s.quoted(c, false)}
	case c == '[' && (s.dialect == SQLServer || s.dialect == SQLite):
		return token{name, s.quoted(']', false)}
	case c|0x20 == 'e' && strings.HasPrefix(s.src[1:], "'"):
		s.take(1)
		return token{text, s.quoted('\'', true)}
	case c == '$':
		return s.dollar()
	case isWord(rune(c)):
		return token{word, s.take(strings.IndexFunc(s.src, func(r rune) bool { return !isWord(r) && r != '$' }))}
	default:
		return token{symbol, s.take(1)}
	}
}

func (s *scanner) startsCommand() bool {
	switch s.dialect {
	case SQLite:
		return s.src[0] == '.'
	case SQLServer:
		return s.src[0] == ':'
	case MySQL:
		head := strings.ToLower(s.src[:min(len("source "), len(s.src))])
		return head == "source " || head == "system " || strings.HasPrefix(head, "tee ")
	default:
		return false
	}
}

// clientCommand reads a command for the client, which runs to the end of the
// line unless it only sends the statement before it.
func (s *scanner) clientCommand() string {
	if s.dialect == MySQL && (strings.HasPrefix(s.src, `\G`) || strings.HasPrefix(s.src, `\g`)) {
		return s.take(2)
	}
	if s.dialect == MySQL && strings.EqualFold(s.src[:min(2, len(s.src))], "so") {
		return s.take(strings.IndexAny(s.src, ";\n"))
	}
	return s.line()
}

// quoted reads up to closer, which stands for itself when doubled.
func (s *scanner) quoted(closer byte, backslashes bool) string {
	var b []byte
	for s.take(1); s.src != ""; {
		c := s.take(1)[0]
		if escaped := s.src != "" && (c == '\\' && backslashes || c == closer && s.src[0] == closer); escaped {
			c = s.take(1)[0]
		} else if c == closer {
			break
		}
		b = append(b, c)
	}
	return string(b)
}

// dollar reads a dollar-quoted string, a parameter, or a value that the shell
// left unknown.
func (s *scanner) dollar() token {
	if strings.HasPrefix(s.src, "${") {
		end := strings.IndexByte(s.src, '}')
		if end >= 0 {
			end++
		}
		return token{name, s.take(end)}
	}
	end := 1 + strings.IndexFunc(s.src[1:], func(r rune) bool { return !isWord(r) })
	if end == 0 || s.src[end] != '$' || s.dialect == MySQL {
		return token{name, s.take(max(end, 1))}
	}
	tag := s.take(end + 1)
	var body string
	body, s.src, _ = strings.Cut(s.src, tag)
	return token{text, body}
}

func isWord(r rune) bool { return strs.InName(r) || r >= 0x80 }
