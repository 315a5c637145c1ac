package script

import (
	"slices"
	"strconv"
	"strings"

	"example.com/pawl/internal/analysis/strs"
)

// maxName bounds the dotted names that are remembered.
const maxName = 200

// call is a call with its arguments evaluated.
type call struct {
	receiver *object // of a method
	name     string
	args     []*object
	keywords map[string]*object
	nodes    []node // the arguments as written
	callback bool   // a library makes the call, with an element as its argument
}

// builtin is the behaviour of a library function.
type builtin func(*machine, call) *object

// arg returns the argument at index i, or else the option with one of the names.
func (c call) arg(i int, names ...string) *object {
	if i >= 0 && i < len(c.args) {
		return c.args[i]
	}
	return c.option(names...)
}

// option returns a keyword argument, or a field of an argument.
func (c call) option(names ...string) *object {
	for _, name := range names {
		if o := c.keywords[name]; o != nil {
			return o
		}
		for _, arg := range c.args[max(len(c.args)-3, 0):] {
			if o := arg.fields[name]; o != nil {
				return o
			}
		}
	}
	return &object{class: absent}
}

// flag reports whether an option is given and not plainly false.
func (c call) flag(names ...string) bool {
	o := c.option(names...)
	return o.class != absent && o.truth != no
}

// data returns the origin of all the arguments, except credentials that are
// put to their proper use.
func (c call) data() *origin { return originOf(c.args...) }

// withReceiver returns the call with its receiver as the first argument.
func (c call) withReceiver() call {
	c.args = slices.Concat([]*object{c.receiver}, c.args)
	return c
}

// chain evaluates an operand and the members, calls and subscripts after it.
func (m *machine) chain(nodes []node) *object {
	if nodes[0].kind == word && m.callsAt(nodes, 1) {
		c, rest := m.arguments(nodes[1:])
		return m.suffixes(m.call(m.lookup(nodes[0].text), c), rest)
	}
	return m.suffixes(m.primary(nodes[0]), nodes[1:])
}

// callsAt reports whether nodes[i] holds the arguments of the name before it.
func (m *machine) callsAt(nodes []node, i int) bool {
	kind := at(nodes, i).kind
	return kind == parens || kind == backtick && m.Language == JavaScript || kind == braces && m.Language == Ruby
}

func (m *machine) suffixes(o *object, nodes []node) *object {
	for len(nodes) > 0 && !m.exhausted() {
		n := nodes[0]
		var c call
		switch {
		case n.is(".") && at(nodes, 1).kind == word &&
			(m.callsAt(nodes, 2) || m.Language == Ruby || m.Language == Perl):
			name := nodes[1].text
			c, nodes = m.arguments(nodes[2:])
			c.receiver, c.name = o, name
			o = m.method(c)
			continue
		case n.is(".") && at(nodes, 1).kind == word:
			o, nodes = m.member(o, nodes[1].text), nodes[1:]
		case m.callsAt(nodes, 0):
			c, nodes = m.arguments(nodes)
			o = m.call(o, c)
			continue
		case n.kind == brackets, n.kind == braces && m.Language == Perl && o.name != "eval" && o.name != "do":
			o = m.index(o, n)
		case n.kind == quoted && m.Language == Python: // adjacent literals
			o = m.concat(o, m.primary(n))
		case n.kind == braces, n.kind == suite:
			m.block(n.kids)
		case n.is("as", "satisfies"):
			return o
		case n.kind != operator && n.kind != newline: // as in Perl's print HANDLE LIST
			return derived(o, m.eval(nodes))
		}
		nodes = nodes[1:]
	}
	return o
}

func (m *machine) primary(n node) *object {
	switch n.kind {
	case word:
		o := m.lookup(n.text)
		isCall := m.Language == Perl || m.Language == Ruby && o.function != nil && o.name == ""
		if isCall && n.text[0] != '$' {
			return m.call(o, call{})
		}
		return o
	case literal:
		return m.given(Text(n.text))
	case quoted:
		return m.interpolate(n)
	case backtick:
		if m.Language == JavaScript {
			return m.interpolate(n)
		}
		return captureCommand(m, call{args: []*object{m.interpolate(n)}})
	case angle:
		return m.readAngle(n)
	case pattern:
		return &object{class: matcher}
	case parens:
		return m.eval(n.kids)
	case brackets:
		return m.list(n.kids)
	case braces:
		return m.record(n.kids)
	default:
		return &object{}
	}
}

func (m *machine) interpolate(n node) *object {
	if len(n.kids) == 1 {
		return m.primary(n.kids[0])
	}
	pieces := make([]*object, len(n.kids))
	for i, kid := range n.kids {
		pieces[i] = m.primary(kid)
	}
	return m.concat(pieces...)
}

func (m *machine) lookup(name string) *object {
	switch name {
	case "self", "this":
		return m.self
	case "True", "true":
		return &object{truth: yes}
	case "False", "false":
		return &object{truth: no}
	case "None", "null", "nil", "undefined", "undef":
		return &object{class: absent}
	}
	if o, ok := m.variable(name); ok {
		return o
	}
	if o := m.self.fields[name]; o != nil {
		return o
	}
	for _, module := range m.wildcards {
		if m.library(module+name) != nil {
			return m.named(module + name)
		}
	}
	return m.named(name)
}

// list evaluates elements that commas separate.
func (m *machine) list(nodes []node) *object {
	if m.Language == Python && find(nodes, "for") >= 0 {
		return m.eval(nodes)
	}
	var items []*object
	for _, element := range split(nodes, ",") {
		items = m.spread(items, element)
	}
	return listOf(items...)
}

// spread appends the value of element, or its items where it is unpacked.
func (m *machine) spread(items []*object, element []node) []*object {
	o := m.eval(element)
	if element[0].is("*", "...") || m.Language == Perl {
		m.work += len(o.items)
		return append(items, o.elements()...)
	}
	return append(items, o)
}

// record evaluates the inside of a dictionary, hash or object literal.
func (m *machine) record(nodes []node) *object {
	if element, _, ok := cut(nodes, "for"); ok && m.Language == Python {
		_, value, _ := cut(element, ":")
		return derived(m.eval(nodes[len(element)-len(value):]))
	}
	o := &object{fields: map[string]*object{}}
	for _, entry := range split(nodes, ",") {
		switch key, value, ok := cut(entry, ":", "=>"); {
		case ok && len(key) == 1 && key[0].kind == word:
			o.set(key[0].text, m.eval(value))
		case ok:
			o.set(m.eval(key).text(), m.eval(value))
		default:
			o.set(entry[0].text, m.eval(entry))
		}
	}
	return o
}

// arguments evaluates the arguments at the start of nodes, and Ruby's block.
func (m *machine) arguments(nodes []node) (c call, rest []node) {
	if first := at(nodes, 0); first.kind == backtick && m.Language == JavaScript {
		return call{args: []*object{m.interpolate(first)}}, nodes[1:]
	} else if first.kind == parens {
		c, nodes = m.argumentList(first.kids), nodes[1:]
	}
	if block := at(nodes, 0); block.kind == braces && m.Language == Ruby {
		f := &function{body: block.kids, scope: m.scope}
		if at(f.body, 0).is("|") {
			f.params, f.body, _ = cut(f.body[1:], "|")
		}
		c.args, nodes = append(c.args, &object{function: f}), nodes[1:]
	}
	return c, nodes
}

func (m *machine) argumentList(nodes []node) call {
	c := call{nodes: nodes}
	m.work += len(nodes)
	if m.Language == Python && find(nodes, "for") >= 0 {
		c.args = []*object{m.eval(nodes)}
		return c
	}
	options := &object{}
	for _, arg := range split(nodes, ",") {
		if separator := at(arg, 1); separator.is("=", ":") || separator.is("=>") && m.Language != JavaScript {
			options.set(arg[0].text, m.eval(arg[2:]))
		} else {
			c.args = m.spread(c.args, arg)
		}
	}
	c.keywords = options.fields
	return c
}

// call calls a function that is not a method.
func (m *machine) call(callee *object, c call) *object {
	if callee.function != nil && callee.name != "" {
		return m.construct(c)
	}
	if callee.function != nil {
		return m.invoke(callee.function, c)
	}
	c.name = callee.name
	if f := m.library(callee.name); f != nil {
		return f(m, c)
	}
	return m.opaque(callee, c)
}

// construct makes an instance of one of the program's classes.
func (m *machine) construct(c call) *object {
	for _, name := range [...]string{"__init__", "constructor", "initialize"} {
		if f := m.methods[name]; f != nil {
			m.invoke(f, c)
		}
	}
	return m.self
}

// opaque stands for a call that is not understood. It runs the callbacks. The
// result holds the data of the receiver but not of the arguments: a client
// that is given a key does not print it.
func (m *machine) opaque(callee *object, c call) *object {
	result := &object{origin: callee.origin}
	m.callBack(c, derived(callee), derived(callee))
	if callee.name != "" && len(callee.name) < maxName {
		result.name = callee.name + "()"
	}
	return result
}

// callBack calls the functions among c's arguments, and returns the last result.
func (m *machine) callBack(c call, args ...*object) *object {
	result := &object{class: absent}
	for _, arg := range c.args {
		if arg.function != nil || m.Language == JavaScript && m.library(arg.name) != nil {
			result = m.call(arg, call{args: args, callback: true})
		}
	}
	if target := c.keywords["target"]; target != nil && target.function != nil {
		m.call(target, call{args: c.option("args").items})
	}
	return result
}

func (m *machine) member(o *object, key string) *object {
	if field := o.fields[key]; field != nil {
		return field
	}
	switch {
	case o.class == environment:
		return environmentVariable(stringOf(Text(key)))
	case o.class == pathObject && pathProperty(o, key) != nil:
		return pathProperty(o, key)
	case isSummary(key):
		return &object{}
	case o.name != "" && len(o.name) < maxName && o.origin == nil:
		return m.named(o.name + "." + key)
	case o.class == database || o.class == cloud:
		return o
	}
	return derived(o)
}

func (m *machine) subscript(n node) *object {
	if n.kind == braces && len(n.kids) == 1 && n.kids[0].kind == word && n.kids[0].text[0] != '$' {
		return stringOf(Text(n.kids[0].text))
	}
	return m.eval(n.kids)
}

func (m *machine) index(o *object, n node) *object {
	if from, to, ok := cut(n.kids, ":", ".."); ok {
		start := m.eval(from).text()
		if isGlimpse(o, start, m.eval(to).text()) ||
			len(to) == 0 && len(from) == 2 && isGlimpse(o, "", m.eval(from[1:]).text()) {
			return &object{}
		}
		if i, err := strconv.Atoi(start); err == nil && len(to) == 0 {
			return tail(o, i)
		}
		return derived(o)
	}
	key := m.subscript(n)
	i, err := strconv.Atoi(key.text())
	switch {
	case o.class == environment && o.fields[key.text()] == nil:
		return environmentVariable(key)
	case o.name == "Dir":
		return glob(m, call{args: []*object{key}})
	case err == nil:
		return item(o, i)
	case key.text() != "" && !strings.Contains(key.text(), "."):
		return m.member(o, key.text())
	}
	return derived(o)
}

// isGlimpse reports whether a slice takes only the first few characters of a variable.
func isGlimpse(o *object, from, to string) bool {
	if o.class == list || o.origin == nil || o.origin.source == nil {
		return false
	}
	isVariable := o.origin.source.Variable != "" || o.origin.source.Pasted
	return isVariable && (from == "" || from == "0") && strs.IsGlimpse(to)
}

// item returns the element of o at index i.
func item(o *object, i int) *object {
	switch {
	case o.class == list && i >= 0 && i < len(o.items):
		return o.items[i]
	case o.argument:
		return &object{class: absent}
	}
	return derived(o)
}

// tail returns o without its first n elements.
func tail(o *object, n int) *object {
	if o.class != list || n < 0 {
		return derived(o)
	}
	items := slices.Clip(o.items[min(n, len(o.items)):])
	return &object{class: list, items: items, origin: o.origin, argument: o.argument}
}
