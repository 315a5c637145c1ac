package script

import (
	"iter"
	"strings"
)

// statements yields the stretches of nodes between line ends and semicolons.
// In the languages with braces, the body of a compound statement or of a
// definition ends it too.
func statements(nodes []node) iter.Seq[[]node] {
	return func(yield func([]node) bool) {
		for len(nodes) > 0 {
			for at(nodes, 0).is("export", "default", "async", "static", "public", "private") &&
				at(nodes, 1).kind == word {
				nodes = nodes[1:]
			}
			end, skip := statementEnd(nodes)
			if end > 0 && !yield(nodes[:end]) {
				return
			}
			nodes = nodes[end+skip:]
		}
	}
}

func statementEnd(nodes []node) (end, skip int) {
	head := nodes[0]
	hasBody := head.isCompound() || head.is("function", "sub")
	for i, n := range nodes {
		prev, next := at(nodes, i-1), at(nodes, i+1)
		switch {
		case n.endsStatement():
			return i, 1
		case hasBody && n.kind == braces && (i == 1 || prev.kind == parens || head.is("sub")) && next.kind == word &&
			!next.is("and", "or", "if", "for"):
			return i + 1, 0
		case hasBody && n.kind == braces && prev.kind == parens && next.is("if", "for"):
			return i + 1, 0
		}
	}
	return len(nodes), 0
}

// block runs statements and returns the value of the last. Functions are
// defined first, since a call may come before them in the text.
func (m *machine) block(nodes []node) *object {
	defer m.leave()
	last := &object{}
	if !m.enter(nodes) {
		return last
	}
	defer m.dropGuards(len(m.guards))
	decorated := false
	for s := range statements(nodes) {
		if name, f := m.definition(s); f != nil {
			m.bind(name, &object{function: f})
			m.methods[name] = f
			if decorated {
				m.handlers = append(m.handlers, f)
			}
		}
		decorated = s[0].is("@") && !at(s, 1).is("staticmethod", "classmethod", "property", "contextmanager")
	}
	for s := range statements(nodes) {
		if _, f := m.definition(s); f == nil {
			last = m.statement(s)
		}
	}
	return last
}

// dropGuards undoes what all but the first n guard clauses narrowed.
func (m *machine) dropGuards(n int) {
	for ; len(m.guards) > n; m.guards = m.guards[:len(m.guards)-1] {
		m.guards[len(m.guards)-1]()
	}
}

// definition returns the function that s defines, if it defines one.
func (m *machine) definition(s []node) (string, *function) {
	body := s[len(s)-1]
	if body.kind != braces && body.kind != suite {
		return "", nil
	}
	method := m.Language == JavaScript && s[0].kind == word && !s[0].isCompound() && at(s, 1).kind == parens &&
		(len(s) == 3 || s[2].is(":"))
	if !method && !s[0].is("def", "function", "sub") {
		return "", nil
	}
	f := &function{body: body.kids, scope: m.scope}
	name := len(s) - 2
	if i := indexKind(s, parens); i > 0 {
		f.params, name = s[i].kids, i-1
	}
	return at(s, name).text, f
}

func (m *machine) statement(s []node) *object {
	head, last := s[0], s[len(s)-1]
	switch {
	case head.is("import", "from") && m.Language == Python:
		m.importPython(s)
	case head.is("import") && m.Language == JavaScript && at(s, 1).kind != parens && !at(s, 1).is("."):
		m.importJavaScript(s[1:])
	case head.is("use", "package") && m.Language == Perl, head.is("@") && m.Language != PHP:
	case head.is("class"):
		m.bind(at(s, 1).text, &object{function: &function{scope: m.scope}, name: at(s, 1).text})
		m.block(last.kids)
	case head.isCompound():
		m.compound(s)
	case head.is("case", "default") && m.Language == JavaScript:
		_, rest, _ := cut(s, ":")
		m.block(rest)
	case last.kind == suite, len(s) == 1 && head.kind == braces, head.is("do") && at(s, 1).kind == braces:
		m.branch(s[max(indexKind(s, suite), indexKind(s, braces))].kids)
	default:
		return m.simple(s)
	}
	return &object{}
}

// simple runs a statement without a body, and its trailing condition or loop.
func (m *machine) simple(s []node) *object {
	if i := find(s, "if", "unless", "while", "until", "for", "foreach"); i > 0 &&
		(m.Language == Ruby || m.Language == Perl) {
		m.control(s[i], nil, s[i+1:], s[:i])
		return &object{}
	}
	if s[0].is("return", "yield") {
		m.scope.result = either(m.scope.result, m.eval(s[1:]))
		return m.scope.result
	}
	if s[0].is("raise", "throw", "assert", "when") {
		s = s[1:]
	}
	return m.eval(s)
}

func (m *machine) compound(s []node) {
	if last := s[len(s)-1]; last.kind == suite {
		m.control(s[0], nil, s[1:len(s)-1], last.kids)
		return
	}
	var variable, header []node
	body := s[1:]
	if i := indexKind(body, parens); i == 0 || i > 0 && s[0].is("for", "foreach") {
		variable, header, body = body[:i], body[i].kids, body[i+1:]
	}
	if len(body) == 1 && body[0].kind == braces {
		body = body[0].kids
	}
	m.control(s[0], variable, header, body)
}

// control runs the body of a compound statement. The variable is the one that
// Perl names before a loop's list.
func (m *machine) control(keyword node, variable, header, body []node) {
	switch {
	case keyword.is("for", "foreach"):
		m.loop(variable, header, func() { m.block(body) })
	case keyword.is("with"):
		if len(header) == 1 && header[0].kind == parens {
			header = header[0].kids
		}
		for _, item := range split(header, ",") {
			value, target, _ := cut(item, "as")
			m.assign(target, m.eval(value))
		}
		m.block(body)
	case keyword.is("try", "finally", "begin", "module"):
		m.block(body)
	case keyword.is("else", "elif", "elsif") && m.taken:
	default:
		test := m.eval(header)
		if at(header, 0).kind == angle {
			m.bind("$_", test)
		}
		if keyword.is("unless", "until") {
			test = test.negated()
		}
		if m.taken = false; test.truth != no {
			undo := test.implies.apply()
			m.branch(body)
			undo()
		}
		m.taken = test.truth == yes
		if at(body, 0).is("continue", "next", "return") && test.otherwise != nil {
			m.guards = append(m.guards, test.otherwise.apply())
		}
	}
}

// loop runs body with the loop's variables bound to each element in turn.
func (m *machine) loop(target, header []node, body func()) {
	if m.Language == Perl {
		header = []node{{kind: brackets, kids: header}}
		if len(target) == 0 {
			target = []node{{kind: word, text: "$_"}}
		}
	} else if m.Language == PHP {
		header, target, _ = cut(header, "as")
		target = target[max(len(target)-1, 0):]
	} else if target, header, _ = cut(header, "in", "of"); header == nil {
		m.block(target)
		target = nil
	}
	m.each(m.eval(header), func(element *object) {
		m.assign(target, element)
		body()
	})
}

// each calls visit for the elements of o, at least once. Those of a long list
// count as unknown.
func (m *machine) each(o *object, visit func(*object)) {
	switch {
	case o.isMapping():
		visit(&object{}) // only the names
	case o.class != list || len(o.items) == 0 || len(o.items) > maxChoices:
		visit(derived(o))
	default:
		for _, item := range o.items {
			visit(item)
		}
	}
}

// assign binds the names in target, a variable or a pattern, to value.
func (m *machine) assign(target []node, value *object) {
	defer m.leave()
	if !m.enter(target) {
		return
	}
	for at(target, 0).is("const", "let", "var", "my", "our", "local") {
		target = target[1:]
	}
	target, _, _ = cut(target, ":", "=")
	first := at(target, 0)
	switch {
	case find(target, ",") >= 0:
		m.unpack(target, value)
	case len(target) == 1 && first.kind == word:
		m.bind(first.text, value)
	case len(target) == 1 && first.kind == braces:
		for _, entry := range split(first.kids, ",") {
			name := entry
			if _, alias, ok := cut(entry, ":", "as"); ok {
				name = alias
			}
			m.assign(name, m.member(value, entry[0].text))
		}
	case len(target) == 1:
		m.unpack(first.kids, value)
	case len(target) > 2 && target[len(target)-2].is("."):
		m.eval(target[:len(target)-2]).set(target[len(target)-1].text, value)
	case len(target) > 1:
		m.eval(target[:len(target)-1]).set(m.subscript(target[len(target)-1]).text(), value)
	}
}

func (m *machine) unpack(targets []node, value *object) {
	for i, target := range split(targets, ",") {
		m.assign(target, item(value, i))
	}
}

func (m *machine) importPython(s []node) {
	module, names, _ := cut(s, "import")
	prefix := ""
	if len(module) > 0 {
		prefix = dotted(module[1:]) + "."
	}
	if at(names, 0).kind == parens {
		names = names[0].kids
	}
	for _, entry := range split(names, ",") {
		switch name, alias, ok := cut(entry, "as"); {
		case ok:
			m.assign(alias, m.named(prefix+dotted(name)))
		case entry[0].is("*") && len(m.wildcards) < maxChoices:
			m.wildcards = append(m.wildcards, prefix)
		case prefix != "":
			m.assign(name, m.named(prefix+dotted(name)))
		}
	}
}

func (m *machine) importJavaScript(s []node) {
	names, source, _ := cut(s, "from")
	module := m.named(moduleName(m.eval(source).text()))
	for _, entry := range split(names, ",") {
		m.assign(entry[len(entry)-1:], module)
	}
}

func dotted(nodes []node) string {
	var b strings.Builder
	for _, n := range nodes {
		b.WriteString(n.text)
	}
	return b.String()
}
