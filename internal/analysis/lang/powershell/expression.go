package powershell

import (
	"slices"
	"strings"

	"example.com/pawl/internal/analysis/strs"
)

// expression reads operands and the operators between them. A comparison
// yields none of its operands' data.
func (p *parser) expression() value {
	var words []word
	joins, tests := false, false
	for !p.atEnd() && !p.atRedirection() {
		switch c := p.peek(); {
		case p.accept("+"):
			joins = len(words) > 0
		case c == '-' || c == '!':
			p.src = p.src[1:]
			operator := strings.ToLower(p.takeWhile(strs.InName))
			tests = tests || !slices.Contains([]string{"join", "split", "replace", "f"}, operator)
		case strings.IndexByte(",=*/%?:&]", c) >= 0:
			p.src = p.src[1:]
			p.blank("\n")
		default:
			v := p.operand()
			if len(words) == 0 && !tests && p.atEnd() {
				return v
			}
			if last := len(words) - 1; joins {
				words[last] = append(words[last], v.asWord()...)
			} else {
				words = append(words, v.asWords()...)
			}
			joins = false
		}
	}
	if tests {
		return run(":", words...)
	}
	return valueOf(words...)
}

func (p *parser) atRedirection() bool {
	return strings.HasPrefix(p.src, ">") ||
		len(p.src) > 1 && p.src[1] == '>' && strings.IndexByte("123456*", p.src[0]) >= 0
}

// operand reads a primary and its members.
func (p *parser) operand() value {
	class := p.skipTypes()
	if p.accept("::") {
		name := strings.ToLower(p.takeWhile(strs.InName))
		return p.members(staticCall(class+"."+name, p.callArguments()))
	}
	if class == "bool" {
		return run(":", p.primary().asWords()...)
	}
	return p.members(p.primary())
}

func (p *parser) primary() value {
	switch {
	case p.accept("("), p.accept("$("), p.accept("@("):
		return p.block(')')
	case p.accept("{"):
		start := p.src
		command := p.block('}').statement()
		return value{command: command, block: start[:len(start)-len(p.src)]}
	case p.accept("@{"):
		return p.table()
	case p.accept("@'"):
		var text string
		text, p.src, _ = strings.Cut(p.src, "\n'@")
		return valueOf(plain(strings.TrimPrefix(text, "\n")))
	case p.accept("@\"\n"):
		return valueOf(p.expandable("\n\"@"))
	case p.accept("'"):
		return valueOf(p.verbatim())
	case p.accept(`"`):
		return valueOf(p.expandable(`"`))
	case p.accept("$"):
		return valueOf(p.reference())
	}
	return valueOf(p.bare())
}

// table reads a hash table, of which only the values are kept.
func (p *parser) table() value {
	p.descend()
	defer p.ascend()
	var words []word
	for p.blank("\n;"); p.src != "" && !p.accept("}"); p.blank("\n;") {
		_, p.src, _ = strings.Cut(p.src, "=")
		words = append(words, p.pipeline().asWord())
	}
	return valueOf(valueOf(words...).asWord())
}

func (p *parser) members(v value) value {
	for range maxDepth {
		switch {
		case len(p.src) > 1 && p.src[0] == '.' && strs.InName(rune(p.src[1])):
			p.src = p.src[1:]
			name := strings.ToLower(p.takeWhile(strs.InName))
			v = member(v, name, p.callArguments())
		case p.accept("["):
			_, p.src, _ = strings.Cut(p.src, "]")
		default:
			return v
		}
	}
	return v
}

func (p *parser) callArguments() []word {
	if !p.accept("(") {
		return nil
	}
	return p.block(')').asWords()
}

func member(v value, name string, args []word) value {
	switch name {
	case "downloadstring", "downloaddata":
		return run("curl", args...)
	case "downloadfile":
		return run("curl", nth(args, 0), plain("-o"), nth(args, 1).path())
	case "uploadfile":
		return run("curl", nth(args, 0), plain("-T"), nth(args, len(args)-1).path())
	case "uploadstring":
		return run("curl", nth(args, 0), plain("--data-raw"), nth(args, len(args)-1))
	case "delete":
		return run("rm -r --", v.asWords()...)
	case "length", "count", "name", "keys", "statuscode", "contains", "startswith", "endswith":
		return value{command: v.silent()}
	case "parent", "directory", "directoryname":
		return valueOf(append(v.asWord(), part{literal, "/.."}))
	}
	return v
}

func nth(words []word, i int) word {
	if i < 0 || i >= len(words) {
		return unknown()
	}
	return words[i]
}

func staticCall(name string, args []word) value {
	first := nth(args, 0)
	switch name {
	case "io.file.delete":
		return run("rm --", first.path())
	case "io.directory.delete":
		return run("rm -r --", first.path())
	case "io.file.readalltext", "io.file.readalllines", "io.file.readallbytes":
		return run("cat --", first.path())
	case "io.file.writealltext", "io.file.writealllines", "io.file.writeallbytes":
		return valueOf(nth(args, 1)).redirect(" >" + first.path().render())
	case "io.path.combine":
		return valueOf(joinPath(args))
	case "io.path.gettemppath":
		return valueOf(plain("/tmp/"))
	case "io.path.gettempfilename":
		return run("mktemp")
	case "environment.getenvironmentvariable":
		return valueOf(expand(variableName("env:" + first.text())))
	case "environment.getenvironmentvariables":
		return run("env")
	case "environment.getfolderpath":
		folder := strings.TrimPrefix(strings.TrimPrefix(first.text(), "UserProfile"), "My")
		return valueOf(joinPath([]word{expand("ps_home"), plain(folder)}))
	case "string.isnullorempty", "string.isnullorwhitespace", "io.file.exists":
		return run(":", args...)
	}
	if len(args) == 0 {
		return valueOf(unknown())
	}
	return valueOf(args...)
}

func joinPath(words []word) word {
	var out word
	for i, w := range words {
		if i > 0 {
			out = append(out, part{literal, "/"})
		}
		out = append(out, w...)
	}
	return out
}

func (p *parser) verbatim() word {
	var b strings.Builder
	for {
		text, rest, closed := strings.Cut(p.src, "'")
		if !closed {
			p.fail("the PowerShell has a string that never ends")
			return nil
		}
		b.WriteString(text)
		if p.src = rest; !p.accept("'") {
			return plain(b.String())
		}
		b.WriteByte('\'')
	}
}

// expandable reads a string in which variables expand, and its closer.
func (p *parser) expandable(closer string) word {
	var w word
	for p.src != "" {
		switch {
		case closer == `"` && p.accept(`""`):
			w = append(w, part{literal, `"`})
		case p.accept(closer):
			return w
		default:
			w = append(w, p.piece("\"\n")...)
		}
	}
	p.fail("the PowerShell has a string that never ends")
	return nil
}

// piece reads an escape, an expansion, or text up to one of those or of stops.
func (p *parser) piece(stops string) word {
	switch {
	case p.accept("`n"):
		return plain("\n")
	case p.accept("$("):
		return p.block(')').asWord()
	case p.accept("$"):
		return p.reference()
	}
	p.accept("`")
	start := min(1, len(p.src))
	end := strings.IndexAny(p.src[start:], stops+"`$")
	if end < 0 {
		end = len(p.src) - start
	}
	text := p.src[:start+end]
	p.src = p.src[len(text):]
	return plain(text)
}

// reference reads the variable after a dollar sign.
func (p *parser) reference() word {
	var name string
	if p.accept("{") {
		name, p.src, _ = strings.Cut(p.src, "}")
	} else if name = p.takeWhile(strs.InName); len(p.src) > 1 && p.src[0] == ':' && strs.InName(rune(p.src[1])) {
		p.src = p.src[1:]
		name += ":" + p.takeWhile(strs.InName)
	}
	if name == "" {
		return plain("$")
	}
	return p.variable(name)
}

func (p *parser) variable(name string) word {
	if name = variableName(name); p.lists[name] {
		name += "[@]"
	}
	return expand(name)
}

// wordEnds are the characters that end an argument without quotes.
const wordEnds = " \t\r\n;|(){},>"

func (p *parser) bare() word {
	var w word
	for p.src != "" && strings.IndexByte(wordEnds, p.src[0]) < 0 && !strings.HasPrefix(p.src, "&&") {
		switch {
		case p.accept("'"):
			w = append(w, p.verbatim()...)
		case p.accept(`"`):
			w = append(w, p.expandable(`"`)...)
		default:
			w = append(w, p.piece(wordEnds+`'"&`)...)
		}
	}
	return w
}

// argument reads an argument of a command, which may be a list.
func (p *parser) argument() value {
	v := p.item()
	for p.blank(""); p.accept(","); p.blank("") {
		p.blank("\n")
		v = value{words: append(v.asWords(), p.item().asWords()...)}
	}
	return v
}

func (p *parser) item() value {
	if strings.IndexByte(`$({@"'`, p.peek()) < 0 {
		return valueOf(p.bare())
	}
	v := p.members(p.primary())
	if rest := p.bare(); rest != nil {
		return valueOf(append(v.asWord(), rest...))
	}
	return v
}
