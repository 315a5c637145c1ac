package script

import (
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
)

func pathOf(parts ...Part) *object { return stringOf(parts).asPath() }

func home(*machine, call) *object             { return pathOf(Part{Env, "HOME"}) }
func workingDirectory(*machine, call) *object { return pathOf(Part{Env, "PWD"}) }
func temporaryRoot(*machine, call) *object    { return stringOf(Text("/tmp")) }

func temporary(m *machine, c call) *object {
	o := pathOf(Part{Kind: Temp})
	m.callBack(c, o)
	return o
}

func temporaryPair(m *machine, c call) *object { return listOf(&object{}, temporary(m, c)) }

func newPath(m *machine, c call) *object {
	if len(c.args) == 0 {
		return pathOf(Part{Literal, "."})
	}
	return m.joinPaths(c.args...).asPath()
}

func joinPath(m *machine, c call) *object { return m.joinPaths(c.args...) }

// joinPaths joins components, of which an absolute one starts afresh.
func (m *machine) joinPaths(components ...*object) *object {
	for i, o := range slices.Backward(components) {
		if isAbsolute(o.only()) {
			components = components[i:]
			break
		}
	}
	return appendPath(m, call{args: components})
}

func isAbsolute(v Value) bool {
	return len(v) > 0 && (v[0].Kind == Temp || v[0] == Part{Env, "HOME"} || v[0] == Part{Env, "PWD"} ||
		strings.HasPrefix(v[0].Text, "/"))
}

// appendPath joins components with slashes, whatever they start with.
func appendPath(m *machine, c call) *object {
	if len(c.args) == 0 {
		return &object{}
	}
	return m.joinWith(stringOf(Text("/")), c.args)
}

func (m *machine) joinWith(separator *object, items []*object) *object {
	var pieces []*object
	for i, o := range items {
		if i > 0 {
			pieces = append(pieces, separator)
		}
		pieces = append(pieces, o)
	}
	return m.concat(pieces...)
}

func expandUser(_ *machine, c call) *object {
	return c.arg(0).mapText(func(v Value) Value {
		if len(v) == 0 || v[0].Text != "~" && !strings.HasPrefix(v[0].Text, "~/") {
			return v
		}
		return slices.Concat(Value{{Env, "HOME"}, {v[0].Kind, v[0].Text[1:]}}, v[1:])
	})
}

// expandPath is Ruby's File.expand_path, whose base comes second.
func expandPath(m *machine, c call) *object {
	if len(c.args) > 1 {
		return m.joinPaths(c.args[1], expandUser(m, c))
	}
	return expandUser(m, c)
}

func expandVariables(m *machine, c call) *object {
	text, ok := c.arg(0).known()
	if !ok {
		return derived(c.args...)
	}
	var pieces []*object
	marked := os.Expand(text, func(name string) string { return "\x00" + name + "\x00" })
	for i, piece := range strings.Split(marked, "\x00") {
		o := stringOf(Text(piece))
		if i%2 == 1 {
			o = environmentVariable(o)
		}
		pieces = append(pieces, o)
	}
	return m.concat(pieces...)
}

func dirname(_ *machine, c call) *object { return parent(c.arg(0)) }

func parent(o *object) *object {
	return o.mapText(func(v Value) Value {
		if text, ok := v.Known(); ok && text != "" && path.Base(text) != "." && path.Base(text) != ".." {
			return Text(path.Dir(text))
		}
		return slices.Concat(v, Text("/.."))
	})
}

// pathProperty returns an attribute of a path object, or nil.
func pathProperty(o *object, name string) *object {
	switch name {
	case "parent", "dirname":
		return parent(o)
	case "parents":
		ancestors := listOf()
		for range 6 {
			o = parent(o)
			ancestors.items = append(ancestors.items, o)
		}
		return ancestors
	case "path":
		return o
	case "name":
		if v := o.only(); len(v) == 1 && v[0].Kind == Temp {
			return o
		}
		return &object{implies: &narrowing{o, []string{""}}}
	case "suffix", "extname":
		return &object{implies: &narrowing{o, []string{"*"}}}
	}
	return nil
}

// asPattern returns o with the wildcards in its text made active.
func asPattern(o *object) *object {
	return o.mapText(func(v Value) Value {
		v = slices.Clone(v)
		for i, p := range v {
			if p.Kind == Literal && strings.ContainsAny(p.Text, "*?[") {
				v[i].Kind = Glob
			}
		}
		return v
	})
}

func glob(m *machine, c call) *object {
	matches := asPattern(c.arg(0, "pathname"))
	m.callBack(c, matches)
	return listOf(matches)
}

func globPerl(m *machine, c call) *object { return listOf(asPattern(expandUser(m, c))) }

// below returns the list of the paths under dir that match pattern.
func (m *machine) below(dir, pattern *object) *object {
	return listOf(m.joinPaths(dir, asPattern(pattern)).asPath())
}

func listNames(*machine, call) *object { return listOf(stringOf(Value{{Glob, "*"}})) }

func listPaths(m *machine, c call) *object { return m.below(newPath(m, c), stringOf(Text("*"))) }

func walk(m *machine, c call) *object {
	dirs := m.below(c.arg(0, "top"), stringOf(Text("**")))
	return listOf(listOf(dirs.items[0], listNames(m, c), listNames(m, c)))
}

// pathMethod returns the behaviour of a path object's method, which takes the
// path as its first argument, or nil.
func pathMethod(name string) builtin {
	switch name {
	case "unlink", "delete":
		return remove
	case "rmtree":
		return removeTree
	case "rename", "replace":
		return move
	case "read_text", "read_bytes", "read", "readlines", "text", "json":
		return readFile
	case "write_text", "write_bytes", "write":
		return writeFile
	case "open":
		return open
	case "chmod":
		return chmod
	case "joinpath", "join":
		return newPath
	case "expanduser", "expand_path":
		return expandUser
	case "resolve", "absolute", "realpath", "as_posix":
		return identity
	case "iterdir", "children":
		return listPaths
	case "glob":
		return func(m *machine, c call) *object { return m.below(c.arg(0), c.arg(1)) }
	case "rglob":
		return func(m *machine, c call) *object { return m.below(c.arg(0), m.concat(stringOf(Text("**/")), c.arg(1))) }
	case "with_name":
		return func(m *machine, c call) *object { return m.joinPaths(parent(c.arg(0)), c.arg(1)).asPath() }
	case "with_suffix":
		return withSuffix
	}
	return nil
}

func withSuffix(m *machine, c call) *object {
	stem := c.arg(0).mapText(func(v Value) Value {
		if text, ok := v.Known(); ok {
			return Text(strings.TrimSuffix(text, path.Ext(text)))
		}
		return v
	})
	return m.concat(stem, c.arg(1)).asPath()
}

// format fills the fields of a template that are marked by % or by braces.
func (m *machine) format(template *object, c call, mark byte) *object {
	text, ok := template.known()
	if !ok {
		return derived(append(c.args, template)...)
	}
	var pieces []*object
	for next := 0; ; next++ {
		before, after, found := strings.Cut(text, string(mark))
		pieces = append(pieces, stringOf(Text(before)))
		if !found || after == "" {
			return m.concat(pieces...)
		}
		field, rest := after[:1], after[1:]
		if mark == '{' {
			field, rest, _ = strings.Cut(after, "}")
		}
		index, err := strconv.Atoi(field)
		if err != nil || mark == '%' {
			index = next
		}
		value := c.option(field)
		if value.class == absent {
			value = c.arg(index)
		}
		pieces, text = append(pieces, value), rest
	}
}
