package script

import (
	"slices"
	"strings"
)

func (m *machine) delete(targets []*object, recursive bool) *object {
	for _, target := range targets {
		for _, o := range target.elements() {
			if o.class != absent && o.fields == nil && o.function == nil {
				m.emitEach(Action{Op: Delete, Recursive: recursive}, o)
			}
		}
	}
	return &object{}
}

func (c call) path() *object { return c.arg(0, "path", "file", "src") }

func remove(m *machine, c call) *object      { return m.delete([]*object{c.path()}, false) }
func removeAll(m *machine, c call) *object   { return m.delete(m.orTopic(c.args), false) }
func removeTrees(m *machine, c call) *object { return m.delete(c.args, true) }

func removeTree(m *machine, c call) *object {
	if c.flag("noop", "dryRun") {
		return &object{}
	}
	return m.delete([]*object{c.path()}, true)
}

func removeAsAsked(m *machine, c call) *object {
	return m.delete([]*object{c.path()}, c.flag("recursive"))
}

// removeDirectory is harmless unless recursive: the directory must be empty.
func removeDirectory(m *machine, c call) *object {
	if c.flag("recursive") {
		return removeTree(m, c)
	}
	return &object{}
}

// orTopic returns args, or Perl's $_ when there are none.
func (m *machine) orTopic(args []*object) []*object {
	if len(args) == 0 && m.Language == Perl {
		return []*object{m.lookup("$_")}
	}
	return args
}

func move(m *machine, c call) *object     { return m.transfer(Move, c) }
func copyFile(m *machine, c call) *object { return m.transfer(Copy, c) }

func (m *machine) transfer(op Op, c call) *object {
	for _, to := range c.arg(1, "dst").values() {
		for _, from := range c.path().elements() {
			if m.read[to.String()] && m.written[from.only().String()] { // an edit by way of a temporary file
				m.emit(Action{Op: Edit, Target: to})
			} else {
				m.emitEach(Action{Op: op, To: to}, from)
			}
		}
	}
	return &object{}
}

func standardInput() *object { return &object{origin: &origin{input: true}} }

// load reads a file and returns its content.
func (m *machine) load(file *object) *object {
	if name := file.text(); name == "0" || name == "/dev/stdin" || name == "php://stdin" {
		return standardInput()
	}
	content := &object{}
	for _, v := range file.values() {
		m.emit(Action{Op: Read, Target: v})
		m.read[v.String()] = true
		content.origin = union(content.origin, &origin{source: &Source{File: v}})
	}
	return content
}

// store writes a file. That is an edit if it keeps what the file held, or if
// the program has read that.
func (m *machine) store(file *object, keeps bool) *object {
	for _, v := range file.values() {
		op := Overwrite
		if keeps || m.read[v.String()] {
			op = Edit
		}
		m.emit(Action{Op: op, Target: v})
		m.written[v.String()] = true
	}
	return &object{}
}

func readFile(m *machine, c call) *object {
	content := m.load(c.path())
	if m.Language == JavaScript {
		m.callBack(c, &object{}, content)
	} else {
		m.callBack(c, content)
	}
	return content
}

func isURL(o *object) bool {
	return strings.HasPrefix(o.only().String(), "http:") || strings.HasPrefix(o.only().String(), "https:")
}

func readFileOrURL(m *machine, c call) *object {
	if isURL(c.path()) {
		return request(m, c)
	}
	return readFile(m, c)
}

func putContents(m *machine, c call) *object {
	return m.store(c.path(), c.arg(2).name == "FILE_APPEND")
}

func readDotenv(m *machine, c call) *object {
	file := c.option("path", "dotenv_path")
	if m.Language == Python {
		file = c.arg(0, "dotenv_path")
	}
	if file.class == absent {
		file = stringOf(Text(".env"))
	}
	return &object{class: settings, origin: m.load(file).origin}
}

func readNetrc(m *machine, _ call) *object {
	return m.load(pathOf(Part{Env, "HOME"}, Part{Literal, "/.netrc"}))
}

func readAWSCredentials(m *machine, _ call) *object {
	return m.load(pathOf(Part{Env, "HOME"}, Part{Literal, "/.aws/credentials"}))
}

func writeFile(m *machine, c call) *object {
	return m.store(c.path(), strings.HasPrefix(c.option("flag", "flags", "mode").text(), "a"))
}

func appendFile(m *machine, c call) *object { return m.store(c.path(), true) }

func open(m *machine, c call) *object {
	handle := &object{}
	switch mode := c.arg(1, "mode").text(); {
	case strings.HasPrefix(mode, "w"):
		m.store(c.path(), false)
	case strings.HasPrefix(mode, "a"), strings.HasPrefix(mode, "x"):
		m.store(c.path(), true)
	case strings.Contains(mode, "+"):
		handle = m.load(c.path())
		m.store(c.path(), true)
	case isURL(c.path()):
		return request(m, c)
	default:
		handle = m.load(c.path())
	}
	if result := m.callBack(c, handle); result.class != absent {
		return result
	}
	return handle
}

// openPerl opens a file or a pipe, with two arguments or three, and sets the handle.
func openPerl(m *machine, c call) *object {
	mode, file := c.arg(1).text(), c.arg(2)
	if file.class == absent {
		file = c.arg(1).mapText(func(v Value) Value {
			if len(v) == 0 || v[0].Kind != Literal {
				return v
			}
			name := strings.TrimLeft(v[0].Text, "+<>| ")
			mode = strings.TrimSuffix(v[0].Text, name)
			return slices.Concat(Text(name), v[1:])
		})
	}
	handle := &object{}
	switch {
	case strings.Contains(mode, "|"):
		handle = captureCommand(m, call{args: append([]*object{file}, c.args[min(3, len(c.args)):]...)})
	case strings.HasPrefix(mode, ">>"), strings.HasPrefix(mode, "+<"):
		m.store(file, true)
	case strings.Contains(mode, ">"):
		m.store(file, false)
	default:
		handle = m.load(file)
	}
	target, _, _ := cut(c.nodes, ",")
	m.assign(target, handle)
	return &object{}
}

// readAngle evaluates Perl's <HANDLE>, <$handle> or <glob>.
func (m *machine) readAngle(n node) *object {
	inside := m.interpolate(n)
	if handle, ok := m.variable(inside.text()); ok {
		return handle
	}
	if name, ok := inside.known(); ok && (name == "" || name == "STDIN") {
		return standardInput()
	}
	if !strings.ContainsAny(inside.values()[0].String(), "*?/") {
		return derived(inside)
	}
	return globPerl(m, call{args: []*object{inside}})
}

func chdir(m *machine, c call) *object {
	m.emit(Action{Op: Chdir, Target: c.path().only()})
	m.callBack(c)
	return &object{}
}

// only returns the one string that o is, or else an unknown one.
func (o *object) only() Value {
	if len(o.texts) != 1 {
		return unknown()
	}
	return o.texts[0]
}

func chmod(m *machine, c call) *object {
	if mode := strings.TrimPrefix(c.arg(1, "mode").text(), "0o"); mode != "" {
		m.emit(Action{Op: Exec, Argv: []Value{Text("chmod"), Text(mode), c.path().only()}})
	}
	return &object{}
}
