package script

import (
	"slices"
	"strconv"
	"strings"
)

// method calls the method c.name of c.receiver.
func (m *machine) method(c call) *object {
	o := c.receiver
	if field := o.fields[c.name]; field != nil && field.function != nil {
		return m.call(field, c)
	}
	if f := m.methods[c.name]; f != nil && (o == m.self || o.function != nil) {
		return m.invoke(f, c)
	}
	if o.function != nil && c.name == "new" {
		return m.construct(c)
	}
	if full := o.name + "." + c.name; o.name != "" && m.library(full) != nil {
		return m.call(m.named(full), c)
	}
	if result := m.classMethod(c); result != nil {
		return result
	}
	if result := m.databaseMethod(c); result != nil {
		return result
	}
	if result := m.commonMethod(c); result != nil {
		return result
	}
	callee := m.member(o, c.name)
	if callee.class != plain || callee.texts != nil || callee.implies != nil ||
		m.Language == Ruby && isConstant(c.name) {
		return callee
	}
	return m.opaque(callee, c)
}

func isConstant(name string) bool { return 'A' <= name[0] && name[0] <= 'Z' }

// classMethod calls a method that the receiver's class defines, or returns nil.
func (m *machine) classMethod(c call) *object {
	switch c.receiver.class {
	case pathObject:
		if f := pathMethod(c.name); f != nil {
			return f(m, c.withReceiver())
		}
	case environment:
		return m.environmentMethod(c)
	case connection:
		return m.connectionMethod(c)
	case cloud:
		return m.cloudMethod(c)
	case matcher:
		return carry(m, c)
	}
	return nil
}

// commonMethod calls a method of strings, lists and promises, or returns nil.
func (m *machine) commonMethod(c call) *object {
	o := c.receiver
	switch c.name {
	case "strip", "rstrip", "lstrip", "trim", "chomp", "toString", "to_s", "encode", "decode", "freeze", "sort",
		"to_a", "copy":
		return o
	case "format":
		return m.format(o, c, '{')
	case "join":
		return m.joinMethod(c)
	case "split", "partition":
		return m.splitMethod(c)
	case "replace", "replaceAll", "sub", "gsub", "concat":
		return derived(c.withReceiver().args...)
	case "append", "push", "add", "extend", "update":
		m.extend(c)
		return o
	case "slice", "drop", "substring", "substr":
		if isGlimpse(o, c.arg(0).text(), c.arg(1).text()) {
			return &object{}
		}
		if n, err := strconv.Atoi(c.arg(0).text()); err == nil && len(c.args) == 1 {
			return tail(o, n)
		}
	case "first", "shift":
		return item(o, 0)
	case "includes", "include?":
		return contains(o, c.arg(0))
	case "endswith", "endsWith", "end_with?":
		return affix(c, "*", "")
	case "startswith", "startsWith", "start_with?":
		return affix(c, "", "*")
	case "forEach", "each", "each_line", "each_with_index", "map", "flatMap", "collect", "filter", "select":
		return m.iterate(c)
	case "then":
		return either(m.callBack(c, o), &object{class: absent})
	case "pipe":
		return dump(m, c.withReceiver())
	case "read", "read_file": // configparser
		if strings.HasPrefix(o.name, "configparser.") {
			o.origin = m.load(c.arg(0)).origin
		}
	}
	return nil
}

// isSummary reports whether a member says something about data without
// holding any of it.
func isSummary(name string) bool {
	switch name {
	case "length", "size", "count", "keys", "sections", "returncode", "status", "status_code", "ok", "index",
		"indexOf", "test", "has", "hexdigest":
		return true
	}
	return strings.HasSuffix(name, "?")
}

func (m *machine) joinMethod(c call) *object {
	items, separator := c.receiver, c.arg(0)
	if m.Language == Python {
		items, separator = separator, items
	}
	if items.class != list {
		return derived(items)
	}
	return m.joinWith(separator, items.items)
}

func (m *machine) splitMethod(c call) *object {
	text, known := c.receiver.known()
	switch separator := c.arg(0).text(); {
	case separator == "=" && !known: // the name before a value is no secret
		return listOf(&object{}, derived(c.receiver), derived(c.receiver))
	case known && strings.TrimSpace(separator) == "" && c.name == "split":
		words := listOf()
		for word := range strings.FieldsSeq(text) {
			words.items = append(words.items, stringOf(Text(word)))
		}
		m.work += len(words.items)
		return words
	}
	return derived(c.receiver)
}

func (m *machine) extend(c call) {
	for _, arg := range c.args {
		added := []*object{arg}
		if c.name == "extend" {
			added = arg.elements()
		}
		m.work += len(added)
		for _, o := range added {
			push(c.receiver, o)
		}
	}
}

// affix returns a test that, where it holds, narrows the receiver.
func affix(c call, before, after string) *object {
	n := &narrowing{subject: c.receiver}
	if c.receiver.implies != nil {
		n.subject = c.receiver.implies.subject
	}
	for _, o := range c.arg(0).elements() {
		text, ok := o.known()
		if !ok {
			return &object{}
		}
		n.patterns = append(n.patterns, before+text+after)
	}
	if n.patterns == nil {
		return &object{}
	}
	return &object{implies: n}
}

func (m *machine) iterate(c call) *object {
	results := listOf()
	m.each(c.receiver, func(element *object) {
		result := m.callBack(c, element)
		if c.name == "filter" || c.name == "select" {
			defer result.implies.apply()()
			result = element
		}
		push(results, result)
	})
	return results
}

// arrayMap calls a function, which may be given by name, for each element.
func arrayMap(m *machine, c call) *object {
	f := c.arg(0)
	if name := f.text(); name != "" {
		f = m.lookup(name)
	}
	results := listOf()
	m.each(c.arg(1), func(element *object) { push(results, m.call(f, call{args: []*object{element}})) })
	return results
}

func (m *machine) environmentMethod(c call) *object {
	switch c.name {
	case "get", "fetch", "pop":
		return getenv(m, c)
	case "copy", "to_h", "toObject":
		return c.receiver
	case "items", "to_a", "each", "each_pair", "map", "select":
		pair := listOf(&object{}, derived(c.receiver))
		m.callBack(c, pair)
		return listOf(pair)
	case "values", "inspect", "to_json":
		return derived(c.receiver)
	}
	return &object{}
}

func environmentVariable(name *object) *object {
	o := &object{}
	for _, v := range name.values() {
		text, ok := v.Known()
		if !ok || text == "" {
			return &object{origin: &origin{source: &Source{}}}
		}
		if text == "USERPROFILE" {
			text = "HOME"
		}
		o.texts = append(o.texts, Value{{Env, text}})
		o.origin = union(o.origin, &origin{source: &Source{Variable: text}})
	}
	return o
}

func getenv(m *machine, c call) *object {
	return m.fallback(environmentVariable(c.arg(0, "key")), c.arg(1, "default"))
}

func identity(_ *machine, c call) *object      { return c.arg(0) }
func carry(_ *machine, c call) *object         { return &object{origin: c.data()} }
func listArguments(_ *machine, c call) *object { return listOf(c.args...) }

// iterable returns what a loop over the argument sees: of a mapping, its names.
func iterable(_ *machine, c call) *object {
	if len(c.args) == 0 {
		return listOf()
	}
	if c.args[0].isMapping() {
		return &object{}
	}
	return c.args[0]
}

// shift takes the first argument of a Perl function, or of the program.
func shift(m *machine, c call) *object {
	if len(c.args) > 0 {
		return c.args[0]
	}
	args, ok := m.variable("$_")
	if !ok {
		args = m.commandLine()
	}
	m.bind("$_", tail(args, 1))
	return item(args, 0)
}

func require(m *machine, c call) *object {
	if strings.HasSuffix(c.arg(0).only().String(), ".json") {
		return m.load(c.arg(0))
	}
	return m.named(moduleName(c.arg(0).text()))
}

func show(m *machine, c call) *object {
	if file := c.keywords["file"]; file != nil && !isOutput(file) {
		return &object{}
	}
	if sources := m.expose(c.data()); sources != nil {
		m.emit(Action{Op: Print, Sources: sources})
	}
	return &object{}
}

func isOutput(stream *object) bool {
	return slices.Contains([]string{"sys.stdout", "sys.stderr", "sys.stdout.buffer", "process.stdout",
		"process.stderr"}, stream.name)
}

// dump writes its first argument to the stream in its second, or returns it.
func dump(m *machine, c call) *object {
	if isOutput(c.arg(1)) {
		return show(m, call{args: c.args[:1]})
	}
	return derived(c.arg(0))
}

func printPerl(m *machine, c call) *object {
	first, second := at(c.nodes, 0), at(c.nodes, 1)
	if _, opened := m.variable(first.text); opened && second.spaced && second.kind != operator {
		return &object{} // to a file
	}
	if first.is("STDOUT", "STDERR") {
		c = m.argumentList(second.kids)
	}
	return show(m, call{args: m.orTopic(c.args)})
}
