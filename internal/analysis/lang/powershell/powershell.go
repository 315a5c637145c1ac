// Package powershell rewrites PowerShell, and the command lines of cmd.exe, as
// the Bash that has the same effects, so that one analysis serves them all.
//
// The result is for analysis only. Common cmdlets become their POSIX
// counterparts, other cmdlets keep their names in lower case, and paths get
// forward slashes. Every branch counts as taken.
package powershell

import (
	"errors"
	"strings"

	"example.com/pawl/internal/analysis/strs"
)

// Limits, far above what scripts written by hand need.
const (
	maxDepth   = 64      // nesting of blocks, and stages of a pipeline
	maxFilters = 64      // patterns that one cmdlet selects by
	maxCommand = 1 << 18 // bytes in the translation of one command
)

// Translate returns Bash text with the effects of source.
func Translate(source string) (string, error) {
	p := parser{src: strs.Clean(source)}
	bash := p.block(0).statement()
	if p.err != nil {
		return "", p.err
	}
	return bash, nil
}

type parser struct {
	src   string
	lists map[string]bool // the variables that hold several values
	depth int
	err   error
}

// fail records the first error and ends the input.
func (p *parser) fail(reason string) {
	if p.err == nil {
		p.err = errors.New(reason)
	}
	p.src = ""
}

// descend counts a level of nesting, which the caller undoes with ascend.
func (p *parser) descend() {
	if p.depth++; p.depth > maxDepth {
		p.fail("the PowerShell is nested too deeply")
	}
}

func (p *parser) ascend() { p.depth-- }

func (p *parser) peek() byte {
	if p.src == "" {
		return 0
	}
	return p.src[0]
}

// accept consumes prefix, in any letter case, if the input starts with it.
func (p *parser) accept(prefix string) bool {
	ok := len(p.src) >= len(prefix) && strings.EqualFold(p.src[:len(prefix)], prefix)
	if ok {
		p.src = p.src[len(prefix):]
	}
	return ok
}

func (p *parser) takeWhile(ok func(rune) bool) string {
	rest := strings.TrimLeftFunc(p.src, ok)
	taken := p.src[:len(p.src)-len(rest)]
	p.src = rest
	return taken
}

func isCommandName(r rune) bool { return strs.InName(r) || r == '-' }

// blank skips spaces and comments, and any of the characters in also.
func (p *parser) blank(also string) {
	for {
		p.src = strings.TrimLeft(p.src, " \t\r"+also)
		switch {
		case p.accept("`\n"):
		case p.accept("<#"):
			_, p.src, _ = strings.Cut(p.src, "#>")
		case p.accept("#"):
			p.takeWhile(func(r rune) bool { return r != '\n' })
		default:
			return
		}
	}
}

// atEnd reports whether the current command or expression is over.
func (p *parser) atEnd() bool {
	p.blank("")
	return p.src == "" || strings.IndexByte("\n;|)}", p.src[0]) >= 0 || strings.HasPrefix(p.src, "&&")
}

// block reads statements up to and including closer.
func (p *parser) block(closer byte) value {
	p.descend()
	defer p.ascend()
	var values []value
	for p.blank("\n;"); p.peek() != closer || closer == 0 && p.src != ""; p.blank("\n;") {
		before := len(p.src)
		if values = append(values, p.statement()); len(p.src) == before {
			p.fail("the PowerShell has unbalanced brackets")
			return value{}
		}
	}
	p.accept(string(closer))
	if len(values) == 1 {
		return values[0]
	}
	lines := make([]string, len(values))
	for i, v := range values {
		lines[i] = v.statement()
	}
	return value{command: strings.Join(lines, "\n")}
}

func (p *parser) statement() value {
	start := p.src
	keyword := strings.ToLower(p.takeWhile(isCommandName))
	p.blank("")
	switch keyword {
	case "if", "elseif", "else", "while", "until", "for", "do", "try", "catch", "finally", "begin", "process",
		"end", "switch":
		return p.compound(keyword)
	case "foreach":
		if p.accept("(") {
			return p.foreach()
		}
	case "function", "filter":
		return p.function()
	case "param":
		p.accept("(")
		return p.parameters()
	case "return", "throw":
		return p.chain()
	}
	p.src = start
	if v, ok := p.assignment(); ok {
		return v
	}
	p.src = start
	return p.chain()
}

func (p *parser) compound(keyword string) value {
	test := ":"
	p.skipTypes()
	if p.accept("(") {
		test = p.block(')').silent()
	}
	body := p.body()
	if keyword == "try" || keyword == "finally" || keyword == "do" {
		return value{command: body}
	}
	return value{command: test + "\nif [ \"$unknown\" ]; then\n" + body + "\nfi"}
}

// body reads a block in braces, if one comes next.
func (p *parser) body() string {
	if p.blank("\n"); !p.accept("{") {
		return ":"
	}
	return p.block('}').statement()
}

func (p *parser) foreach() value {
	p.blank("$")
	name := variableName(p.takeWhile(strs.InName))
	p.blank("")
	p.accept("in")
	items := p.block(')')
	return loop(name, items, p.body())
}

func loop(variable string, items value, body string) value {
	return value{command: "for " + variable + " in " + render(items.asWords()) + "; do\n" + body + "\ndone"}
}

func (p *parser) function() value {
	name := strings.ToLower(p.takeWhile(isCommandName))
	parameters := ":"
	if p.blank(""); p.accept("(") {
		parameters = p.parameters().statement()
	}
	return value{command: name + "() {\n" + parameters + "\n" + p.body() + "\n}"}
}

// parameters reads a parameter list and binds each by position.
func (p *parser) parameters() value {
	lines := []string{":"}
	for p.skipTypes(); p.accept("$"); p.skipTypes() {
		name, fallback := variableName(p.takeWhile(strs.InName)), `"$unknown"`
		if p.blank(""); p.accept("=") {
			fallback = p.operand().asWord().render()
		}
		lines = append(lines, name+"="+fallback+`; if [ $# -gt 0 ]; then `+name+`="$1"; shift; fi`)
		p.blank("\n,")
	}
	p.accept(")")
	return value{command: strings.Join(lines, "\n")}
}

// skipTypes skips casts and attributes, and returns the last.
func (p *parser) skipTypes() (name string) {
	for p.blank("\n"); p.peek() == '['; p.blank("") {
		depth := 0
		name = p.takeWhile(func(r rune) bool {
			depth += strings.Count(string(r), "[") - strings.Count(string(r), "]")
			return depth > 0
		})
		p.accept("]")
	}
	return strings.TrimPrefix(strings.ToLower(strings.TrimPrefix(name, "[")), "system.")
}

func (p *parser) assignment() (value, bool) {
	if p.skipTypes(); !p.accept("$") {
		return value{}, false
	}
	target := p.takeWhile(func(r rune) bool { return strs.InName(r) || r == ':' })
	p.blank("")
	appends := p.accept("+=")
	if !appends && !p.accept("=") {
		return value{}, false
	}
	p.blank("\n")
	p.descend()
	defer p.ascend()
	words := p.statement().asWords()
	name := variableName(target)
	if appends {
		words = append([]word{p.variable(target)}, words...)
	}
	if p.lists == nil {
		p.lists = map[string]bool{}
	}
	if p.lists[name] = len(words) != 1 || words[0].hasGlob(); p.lists[name] {
		return value{command: name + "=(" + render(words) + ")"}, true
	}
	if strings.HasPrefix(strings.ToLower(target), "env:") {
		name = "export " + name
	}
	return value{command: name + "=" + render(words)}, true
}

// chain reads pipelines that && and || join.
func (p *parser) chain() value {
	v := p.pipeline()
	var b strings.Builder
	for p.blank(""); strings.HasPrefix(p.src, "&&") || strings.HasPrefix(p.src, "||"); p.blank("") {
		b.WriteString(v.statement() + " " + p.src[:2] + " ")
		p.src = p.src[2:]
		p.blank("\n")
		v = p.pipeline()
	}
	if b.Len() == 0 {
		return v
	}
	return value{command: b.String() + v.statement()}
}

func (p *parser) pipeline() value {
	v := p.element(nil)
	for stages := 1; !strings.HasPrefix(p.src, "||") && p.accept("|"); stages++ {
		if stages > maxDepth {
			p.fail("the PowerShell pipeline is too long")
		}
		p.blank("\n")
		input := v
		v = p.element(&input)
	}
	return v
}

// element reads one stage of a pipeline.
func (p *parser) element(input *value) value {
	if p.atEnd() {
		return value{}
	}
	var c invocation
	switch first := p.peek(); {
	case p.accept("&"), p.accept(". "):
		if p.atEnd() { // a job in the background
			return value{}
		}
		if p.peek() == '{' {
			return value{command: p.body()}
		}
		c = p.invocation(p.argument())
	case strings.IndexByte(`$"'([@{!-`, first) >= 0, '0' <= first && first <= '9' && !strings.HasPrefix(p.src, "7z"):
		v := p.expression()
		return v.redirect(p.invocation(value{}).redirections)
	default:
		c = p.invocation(p.argument())
	}
	c.input = input
	v := c.translate().redirect(c.redirections)
	if len(v.statement()) > maxCommand {
		p.fail("a PowerShell command is too large to follow")
		return value{}
	}
	return v
}
