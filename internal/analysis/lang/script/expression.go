package script

import "slices"

// level is how tightly an operator binds, loosest first.
type level uint8

const (
	comprehension level = iota
	assignment
	sequence
	conditional
	disjunction
	conjunction
	negation
	comparison
	sum
	product
	operand
)

func (m *machine) levelOf(n, prev node) level {
	if n.kind != word && n.kind != operator || prev.is(".") {
		return operand
	}
	switch n.text {
	case "for":
		return comprehension
	case "=", "+=", "||=", "??=", "//=", ":=", "-=", "*=", "/=":
		return assignment
	case ",":
		return sequence
	case "?", "if":
		return conditional
	case "||", "??", "or", "rescue":
		return disjunction
	case "&&", "and":
		return conjunction
	case "not":
		return negation
	case "==", "===", "!=", "!==", "<", ">", "<=", ">=", "=~", "!~", "in", "is", "instanceof", "eq", "ne":
		return comparison
	}
	switch {
	case prev.kind == 0 || prev.kind == operator:
		return operand
	case n.is("//") && m.Language == Perl:
		return disjunction
	case n.is("+", "-", "<<", "|"):
		return sum
	case n.is("/", "%", "*", "//"):
		return product
	}
	return operand
}

// loosest returns the first of the loosest operators in nodes. The body of a
// lambda takes all that follows it.
func (m *machine) loosest(nodes []node) (index int, lowest level) {
	lowest = operand
	for i, n := range nodes {
		if m.startsLambda(n) {
			if lowest > sequence {
				return 0, operand
			}
			break
		}
		if l := m.levelOf(n, at(nodes, i-1)); l < lowest {
			index, lowest = i, l
		}
	}
	return index, lowest
}

func (m *machine) startsLambda(n node) bool {
	return m.Language == Python && n.is("lambda") || m.Language == JavaScript && n.is("=>")
}

// eval evaluates an expression.
func (m *machine) eval(nodes []node) *object {
	defer m.leave()
	if !m.enter(nodes) {
		return &object{}
	}
	i, level := m.loosest(nodes)
	left, right := nodes[:i], nodes[i+1:]
	switch level {
	case comprehension:
		result := listOf()
		m.comprehend(left, nodes[i:], result)
		return result
	case assignment:
		return m.assignment(left, nodes[i].text, right)
	case sequence:
		return m.list(nodes)
	case conditional:
		return m.conditional(left, nodes[i], right)
	case negation:
		if i > 0 { // "not in" and "is not"
			return m.eval(slices.Concat(left, right)).negated()
		}
		return m.eval(right).negated()
	case operand:
		return m.unary(nodes)
	}
	return m.fold(nodes, level)
}

// fold evaluates the operators of one level from left to right.
func (m *machine) fold(nodes []node, l level) *object {
	var result *object
	op, start := "", 0
	for i := 0; i <= len(nodes); i++ {
		if i < len(nodes) && m.levelOf(nodes[i], at(nodes, i-1)) != l {
			continue
		}
		if result == nil {
			result = m.eval(nodes[start:i])
		} else {
			undo := func() {}
			if l == conjunction {
				undo = result.implies.apply()
			}
			right := m.eval(nodes[start:i])
			undo()
			result = m.binary(l, op, result, right)
		}
		op, start = at(nodes, i).text, i+1
	}
	return result
}

func (m *machine) binary(l level, op string, a, b *object) *object {
	switch {
	case l == disjunction:
		return m.fallback(a, b)
	case l == conjunction:
		out := *b
		out.truth = min(a.truth, b.truth)
		if out.implies == nil {
			out.implies = a.implies
		}
		return &out
	case l == comparison:
		return compare(op, a, b)
	case op == "<<":
		return m.method(call{receiver: a, name: "append", args: []*object{b}})
	case op == "+" && a.class == list:
		m.work += len(a.items) + len(b.items)
		return listOf(slices.Concat(a.items, b.elements())...)
	case op == "/" && a.class == pathObject, op == "+" && a.class == pathObject && m.Language == Ruby:
		return m.joinPaths(a, b).asPath()
	case op == "+":
		return m.concat(a, b)
	case op == "%":
		return m.format(a, call{args: b.elements()}, '%')
	}
	return derived(a, b)
}

// fallback returns a, or b where a may be missing.
func (m *machine) fallback(a, b *object) *object {
	if a.implies != nil && b.implies != nil && a.implies.subject == b.implies.subject {
		return &object{implies: &narrowing{a.implies.subject, slices.Concat(a.implies.patterns, b.implies.patterns)}}
	}
	if a.truth != maybe || b.truth != maybe {
		return &object{truth: max(a.truth, b.truth)}
	}
	if v := a.values()[0]; len(v) == 1 && v[0].Kind == Env && b.class != absent {
		if name := v[0].Text; name == "HOME" || name == "PWD" || m.IsSet != nil && m.IsSet(name) {
			return a
		}
		return &object{texts: b.texts, origin: originOf(a, b)}
	}
	if a.text() != "" || b.class == plain && b.texts == nil && b.origin == nil {
		return a
	}
	return either(a, b)
}

func compare(op string, a, b *object) *object {
	switch op {
	case "in":
		return contains(b, a)
	case "==", "===", "eq":
		return equals(a, b)
	case "!=", "!==", "ne":
		return equals(a, b).negated()
	}
	return &object{}
}

func equals(a, b *object) *object {
	text, known := b.known()
	switch own, ok := a.known(); {
	case known && ok && a.argument:
		return &object{truth: truthOf(own == text)}
	case known && a.implies != nil: // the suffix or the name of a path
		return &object{implies: &narrowing{a.implies.subject, []string{a.implies.patterns[0] + text}}}
	case known:
		return &object{implies: &narrowing{a, []string{text}}}
	}
	return &object{}
}

// contains decides whether the command line has an argument.
func contains(haystack, needle *object) *object {
	want, ok := needle.known()
	if !ok || !haystack.argument || haystack.class != list {
		return &object{}
	}
	result := no
	for _, item := range haystack.items {
		if text, ok := item.known(); !ok {
			result = max(result, maybe)
		} else if text == want {
			result = yes
		}
	}
	return &object{truth: result}
}

func (m *machine) assignment(target []node, op string, source []node) *object {
	if i := find(source, ","); i >= 0 && m.Language == JavaScript { // several declarations
		defer m.eval(source[i+1:])
		source = source[:i]
	}
	value := m.eval(source)
	switch op {
	case "=", ":=":
	case "+=":
		value = m.binary(sum, "+", m.eval(target), value)
	case "||=", "??=", "//=":
		value = m.fallback(m.eval(target), value)
	default:
		value = m.binary(product, op[:1], m.eval(target), value)
	}
	if len(target) == 1 && m.Language == JavaScript {
		m.update(target[0].text, value)
	}
	m.assign(target, value)
	return value
}

func (m *machine) conditional(left []node, op node, right []node) *object {
	middle, last, _ := cut(right, ":", "else")
	test, first := left, middle
	if op.is("if") {
		test, first = middle, left
	}
	switch m.eval(test).truth {
	case yes:
		return m.eval(first)
	case no:
		return m.eval(last)
	default:
		return either(m.eval(first), m.eval(last))
	}
}

// comprehend appends to result the values of element under Python's for and
// if clauses.
func (m *machine) comprehend(element, clauses []node, result *object) {
	defer m.leave()
	if !m.enter(clauses) {
		push(result, m.eval(element))
		return
	}
	end := 1 + find(clauses[1:], "for", "if")
	if end == 0 {
		end = len(clauses)
	}
	next := func() { m.comprehend(element, clauses[end:], result) }
	if clauses[0].is("for") {
		m.loop(nil, clauses[1:end], next)
		return
	}
	defer m.eval(clauses[1:end]).implies.apply()()
	next()
}

// push appends a copy of item, which keeps what a test has narrowed it to.
func push(to, item *object) {
	kept := *item
	to.items = append(to.items, &kept)
	to.origin = originOf(to, item)
}

func (m *machine) unary(nodes []node) *object {
	if i := slices.IndexFunc(nodes, m.startsLambda); i >= 0 {
		return &object{function: m.lambda(nodes, i)}
	}
	switch first := nodes[0]; {
	case len(nodes) == 1:
	case first.is("!"):
		return m.eval(nodes[1:]).negated()
	case first.is("typeof", "defined?"):
		m.eval(nodes[1:])
		return &object{}
	case first.is("function", "sub") && nodes[len(nodes)-1].kind == braces:
		_, f := m.definition(nodes)
		return &object{function: f}
	case first.kind == operator, first.kind == newline,
		first.is("await", "new", "async", "void", "my", "our", "const", "let", "var", "return"):
		return m.eval(nodes[1:])
	}
	return m.chain(nodes)
}

// lambda returns the function whose arrow or keyword is nodes[i].
func (m *machine) lambda(nodes []node, i int) *function {
	f := &function{scope: m.scope}
	if m.Language == Python {
		f.params, f.body, _ = cut(nodes[i+1:], ":")
		return f
	}
	f.params, f.body = nodes[max(i-1, 0):i], nodes[i+1:]
	if j := indexKind(nodes[:i], parens); j >= 0 {
		f.params = nodes[j].kids
	}
	if len(f.body) == 1 && f.body[0].kind == braces {
		f.body = f.body[0].kids
	}
	return f
}
