package script

import "strings"

// lexer turns source text into a tree of nodes. It accepts any text.
type lexer struct {
	syntax
	src     string
	pos     int
	depth   int
	resume  int // where the next line starts, when heredocs come before it
	tooDeep bool
}

func (l *lexer) program() []node {
	if strings.HasPrefix(l.src, "#!") {
		l.skipTo("\n")
	}
	l.takeWhile(func(c byte) bool { return c == '\n' })
	l.accept("<?php")
	nodes := l.group(0, false)
	if l.language == Python {
		return l.indented(nodes)
	}
	return nodes
}

func (l *lexer) rest() string { return l.src[l.pos:] }

func (l *lexer) peek(offset int) byte {
	if l.pos+offset >= len(l.src) {
		return 0
	}
	return l.src[l.pos+offset]
}

func (l *lexer) accept(prefix string) bool {
	ok := strings.HasPrefix(l.rest(), prefix)
	if ok {
		l.pos += len(prefix)
	}
	return ok
}

// skipTo moves to the next occurrence of s, or to the end.
func (l *lexer) skipTo(s string) {
	before, _, _ := strings.Cut(l.rest(), s)
	l.pos += len(before)
}

func (l *lexer) takeWhile(ok func(byte) bool) string {
	start := l.pos
	for l.pos < len(l.src) && ok(l.src[l.pos]) {
		l.pos++
	}
	return l.src[start:l.pos]
}

// descend counts a level of nesting and reports whether it is allowed. The
// caller undoes it with ascend either way.
func (l *lexer) descend() bool {
	l.depth++
	l.tooDeep = l.tooDeep || l.depth > maxDepth
	return !l.tooDeep
}

func (l *lexer) ascend() { l.depth-- }

// group reads nodes up to and including closer. In the field of an f-string,
// the conversion and the format are skipped.
func (l *lexer) group(closer byte, field bool) []node {
	defer l.ascend()
	l.descend()
	var nodes []node
	for !l.tooDeep {
		spaced := l.skipBlank()
		if field && (l.peek(0) == ':' || l.peek(0) == '!' && l.peek(1) != '=') {
			l.pieces(quoting{open: "{", close: "}", raw: true, oneLine: true})
			break
		}
		if l.pos >= len(l.src) || closer != 0 && l.accept(string(closer)) {
			break
		}
		if l.peek(0) == '\n' {
			nodes = l.lineEnd(nodes, closer)
			continue
		}
		n := l.token(nodes, spaced)
		n.spaced = spaced
		if last := len(nodes) - 1; at(nodes, last).kind == newline && l.continues(n, at(nodes, last-1)) {
			nodes = nodes[:last]
		}
		nodes = append(nodes, n)
	}
	if l.language == Ruby {
		nodes, _ = l.keywordBlocks(nodes, false)
	}
	return l.parenthesize(nodes)
}

// skipBlank skips spaces and comments within a line.
func (l *lexer) skipBlank() bool {
	start := l.pos
	for {
		lineStart := l.pos == 0 || l.src[l.pos-1] == '\n'
		switch {
		case l.takeWhile(isSpace) != "", l.accept("\\\n"):
		case l.accept(l.comment), l.heredocs && l.accept("#"):
			l.skipTo("\n")
		case l.comment == "//" && l.accept("/*"):
			l.skipTo("*/")
			l.accept("*/")
		case l.heredocs && lineStart && l.peek(0) == '=' && isLetter(l.peek(1)):
			l.skipDocumentation()
		case l.heredocs && lineStart && (l.accept("__END__") || l.accept("__DATA__")):
			l.pos = len(l.src)
		default:
			return l.pos > start
		}
	}
}

func (l *lexer) skipDocumentation() {
	end := "\n=cut"
	if l.language == Ruby {
		end = "\n=end"
	}
	l.skipTo(end)
	l.accept(end)
}

// lineEnd reads a line break, and appends it where it ends a statement.
func (l *lexer) lineEnd(nodes []node, closer byte) []node {
	l.pos = max(l.pos+1, l.resume)
	end := node{kind: newline, text: l.takeWhile(isSpace)}
	last := at(nodes, len(nodes)-1)
	switch {
	case l.language == Perl, l.language == Python && closer != 0:
	case l.language == JavaScript && (closer == ')' || closer == ']'):
	case last.kind == newline:
		nodes[len(nodes)-1] = end
	case l.language == Python, last.kind != operator, last.is(";", "++", "--", "|", "!", ">"):
		return append(nodes, end)
	}
	return nodes
}

// continues reports whether n, first on its line, carries on the statement
// that ended the line before with prev.
func (l *lexer) continues(n, prev node) bool {
	if l.language == JavaScript {
		return n.is(".", "?", ":", "&&", "||", "??", "+") ||
			n.kind == braces && (prev.kind == parens || prev.is("else", "try"))
	}
	return l.language == Ruby && n.is(".")
}

func (l *lexer) token(before []node, spaced bool) node {
	c := l.peek(0)
	if i := strings.IndexByte("([{", c); i >= 0 {
		l.pos++
		return node{kind: parens + nodeKind(i), kids: l.group(")]}"[i], false)}
	}
	switch {
	case c == '"' || c == '\'' || c == '`':
		return l.plainString("")
	case isDigit(c):
		return node{kind: literal, text: l.takeWhile(isWordByte)}
	case isWordByte(c), c == '$' && l.language == JavaScript:
		return l.word(at(before, len(before)-1))
	}
	if n, ok := l.sigil(l.expectsOperand(before, spaced)); ok {
		return n
	}
	return l.operator()
}

// expectsOperand reports whether the next token starts an operand, which
// decides what /, % and < mean.
func (l *lexer) expectsOperand(before []node, spaced bool) bool {
	switch prev := at(before, len(before)-1); prev.kind {
	case 0, newline:
		return true
	case operator:
		return !prev.is("++", "--") && (l.language != JavaScript || !prev.is("<"))
	case word:
		return prev.isKeyword() ||
			l.bareCalls && prev.text[0] != '$' && (spaced || l.language == Perl) && !isSpace(l.peek(1))
	default:
		return false
	}
}

func (l *lexer) word(prev node) node {
	text := l.takeWhile(func(c byte) bool { return isWordByte(c) || c == '$' && l.language == JavaScript })
	switch c := l.peek(0); {
	case l.language == Python && (c == '"' || c == '\'') && len(text) <= 2 && strings.Trim(text, "rbfuRBFU") == "":
		return l.plainString(strings.ToLower(text))
	case l.language == Ruby && (c == '?' || c == '!') && l.peek(1) != '=':
		l.pos++
		text += string(c)
	case l.language == Perl && l.patterns && !prev.is(".") && strings.IndexByte("([{</|!#'\"~@%:", c) >= 0:
		if n, ok := l.perlQuote(text); ok {
			return n
		}
	}
	return node{kind: word, text: text}
}

// sigil reads a token that starts with punctuation and is not an operator.
func (l *lexer) sigil(operand bool) (node, bool) {
	c, next := l.peek(0), l.peek(1)
	switch {
	case c == '/' && l.patterns && operand:
		return l.pattern(), true
	case !l.heredocs:
		return node{}, false
	case c == '$', c == '@' && l.patterns, c == '%' && l.language == Perl && operand && isLetter(next):
		return l.variable(), true
	case c == '<' && next == '<':
		return l.heredoc()
	case c == '<' && l.language == Perl && operand:
		l.pos++
		return node{kind: angle, kids: l.pieces(quoting{close: ">", holes: true, oneLine: true})}, true
	case c == '%' && l.language == Ruby && operand:
		return l.percentLiteral()
	case c == ':' && l.language == Ruby && operand && isLetter(next):
		l.pos++
		return node{kind: literal, text: l.takeWhile(isWordByte)}, true
	}
	return node{}, false
}

// variable reads a name with a sigil. Every sigil becomes $, so that Perl's
// @list and $list[0] are one variable.
func (l *lexer) variable() node {
	l.pos++
	l.takeWhile(func(c byte) bool { return c == '#' || c == '$' || c == '@' })
	name := l.takeWhile(isWordByte)
	if name == "" && strings.IndexByte("!?/\\&'\"`,.|", l.peek(0)) >= 0 {
		l.pos++
	}
	return node{kind: word, text: "$" + name}
}

var longOperators = [...]string{
	"===", "!==", "...", "||=", "??=", "//=", "<=>", "==", "!=", "<=", ">=", "=>", "=~", "!~", "+=", "-=", "*=", "/=",
	".=", ":=", "&&", "||", "??", "//", "**", "++", "--", "<<", ">>", "..",
}

// operator reads an operator. Every way to name a member becomes a dot, and
// Perl's concatenation a plus.
func (l *lexer) operator() node {
	if l.language == JavaScript && l.accept("?.") || l.language == Ruby && l.accept("&.") ||
		l.heredocs && l.accept("::") || l.language == Perl && l.accept("->") {
		return node{kind: operator, text: "."}
	}
	text := l.rest()[:1]
	for _, op := range longOperators {
		if op[0] == text[0] && strings.HasPrefix(l.rest(), op) {
			text = op
			break
		}
	}
	l.pos += len(text)
	if l.language == Perl && (text == "." || text == ".=") {
		text = "+" + text[1:]
	}
	return node{kind: operator, text: text}
}

func isSpace(c byte) bool    { return c == ' ' || c == '\t' || c == '\r' || c == '\f' }
func isDigit(c byte) bool    { return '0' <= c && c <= '9' }
func isLetter(c byte) bool   { return 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' }
func isWordByte(c byte) bool { return isLetter(c) || isDigit(c) || c >= 0x80 }
