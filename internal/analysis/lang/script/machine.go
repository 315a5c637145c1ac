package script

// machine evaluates a program's nodes over objects and collects its actions.
type machine struct {
	Program
	builtins  map[string]builtin
	actions   []Action
	read      map[string]bool // the files read so far
	written   map[string]bool
	scope     *scope
	self      *object              // every instance of the program's classes
	methods   map[string]*function // every named function, for calls through an object
	handlers  []*function          // decorated functions, which a framework calls
	wildcards []string             // the modules whose names were all imported, each with its dot
	guards    []func()             // undo what "if not test: continue" narrowed for the rest of its block
	taken     bool                 // the last test was certain to hold, so its else is dead
	depth     int
	work      int
}

// scope holds the variables of one call.
type scope struct {
	parent   *scope
	vars     map[string]*object
	replaced map[string]*object // what the current branch has overwritten
	result   *object
}

// function is one that the program defines.
type function struct {
	params  []node
	body    []node
	scope   *scope
	running bool
}

func newMachine(p Program) *machine {
	return &machine{
		Program:  p,
		builtins: libraryOf(p.Language),
		read:     map[string]bool{},
		written:  map[string]bool{},
		scope:    &scope{vars: map[string]*object{}},
		self:     &object{},
		methods:  map[string]*function{},
	}
}

func (m *machine) run(nodes []node) {
	m.block(nodes)
	for _, f := range m.handlers {
		m.invoke(f, call{})
	}
}

func (m *machine) exhausted() bool { return m.work > maxWork }

// enter accounts for evaluating nodes one level deeper, and reports whether
// to go on. The caller undoes it with leave either way.
func (m *machine) enter(nodes []node) bool {
	m.work += 1 + len(nodes)
	if m.depth++; m.depth > 4*maxDepth {
		m.work += maxWork
	}
	return len(nodes) > 0 && !m.exhausted()
}

func (m *machine) leave() { m.depth-- }

func (m *machine) emit(a Action) {
	m.work += 20 + len(a.Argv) + len(a.Sources)
	m.actions = append(m.actions, a)
}

// emitEach emits a once for each string that target may be.
func (m *machine) emitEach(a Action, target *object) {
	for _, a.Target = range target.values() {
		m.emit(a)
	}
}

func (m *machine) variable(name string) (*object, bool) {
	for s := m.scope; s != nil; s = s.parent {
		if o, ok := s.vars[name]; ok {
			return o, true
		}
	}
	return nil, false
}

func (m *machine) bind(name string, value *object) {
	s := m.scope
	if old, ok := s.vars[name]; ok && s.replaced != nil && s.replaced[name] == nil {
		s.replaced[name] = old
	}
	s.vars[name] = value
}

// update sets a variable of an enclosing function, as a callback may.
func (m *machine) update(name string, value *object) {
	s := m.scope
	for s != nil && s.vars[name] == nil {
		s = s.parent
	}
	if s != nil && s != m.scope {
		s.vars[name] = either(s.vars[name], value)
	}
}

// branch runs body, after which each variable may also have its old value.
func (m *machine) branch(body []node) {
	s := m.scope
	outer, replaced := s.replaced, map[string]*object{}
	s.replaced = replaced
	m.block(body)
	s.replaced = outer
	for name, old := range replaced {
		merged := either(old, s.vars[name])
		m.work += len(merged.texts)
		s.vars[name] = old
		m.bind(name, merged)
	}
}

// invoke runs one of the program's functions.
func (m *machine) invoke(f *function, c call) *object {
	if f.running {
		return &object{}
	}
	outer := m.scope
	m.scope = &scope{parent: f.scope, vars: map[string]*object{}}
	f.running = true
	m.bindParams(f.params, c)
	result := m.block(f.body)
	if m.scope.result != nil {
		result = m.scope.result
	}
	f.running = false
	m.scope = outer
	return result
}

func (m *machine) bindParams(nodes []node, c call) {
	m.work += len(nodes)
	if m.Language == Perl {
		m.bind("$_", listOf(c.args...))
		if c.callback {
			m.bind("$_", c.arg(0))
		}
	}
	params := split(nodes, ",")
	if len(params) > 0 && params[0][0].is("self", "cls") {
		params = params[1:]
	}
	if c.callback && len(params) > 1 && m.Language == Ruby && len(c.args) == 1 {
		m.assign(nodes, c.args[0])
		return
	}
	for i, param := range params {
		target, fallback, _ := cut(param, "=")
		switch value := c.arg(i, at(target, 0).text); {
		case at(target, 0).is("*", "..."):
			m.assign(target[1:], listOf(c.args[min(i, len(c.args)):]...))
		case value.class != absent:
			m.assign(target, value)
		default:
			m.assign(target, m.eval(fallback))
		}
	}
}

// trace calls visit for each place that o's data came from.
func (m *machine) trace(o *origin, visit func(*origin)) {
	seen := map[*origin]bool{}
	for stack := []*origin{o}; len(stack) > 0 && !m.exhausted(); m.work++ {
		o, stack = stack[len(stack)-1], stack[:len(stack)-1]
		if o == nil || seen[o] {
			continue
		}
		seen[o] = true
		visit(o)
		stack = append(stack, o.b, o.a)
	}
}

// expose returns the sources of data that leaves the program. The output of a
// command that leaves with it no longer counts as captured.
func (m *machine) expose(data *origin) []Source {
	var sources []Source
	m.trace(data, func(o *origin) {
		if o.source != nil {
			sources = append(sources, *o.source)
		}
		if o.command > 0 {
			m.actions[o.command-1].Captured = false
		}
	})
	return sources
}
