package task

import (
	"slices"
	"strings"
)

// Make returns the commands that make would run for args, its goals and
// NAME=value operands. Each runs in a shell of its own. Exported names the variables
// that are known to be in the environment.
func Make(text string, args, exported []string, open Open) ([]string, error) {
	m := makefile{
		open:    open,
		vars:    map[string]string{"MAKE": "make", "RM": "rm -f", "CURDIR": "$${PWD}", "CC": "cc", "CXX": "c++"},
		fixed:   map[string]bool{},
		targets: map[string]*target{},
	}
	for _, name := range exported {
		m.vars[name] = "$${" + name + "}"
	}
	var goals []string
	for _, arg := range args {
		if name, value, ok := strings.Cut(arg, "="); ok {
			m.vars[name], m.fixed[name] = value, true
		} else {
			goals = append(goals, arg)
		}
	}
	m.vars["MAKECMDGOALS"] = strings.Join(goals, " ")
	m.read(text)
	if len(goals) == 0 {
		goals = strings.Fields(m.expand("$(.DEFAULT_GOAL)"))
	}
	for _, goal := range goals {
		m.build(goal)
	}
	return m.result(m.commands)
}

type makefile struct {
	budget
	open     Open
	vars     map[string]string // unexpanded
	fixed    map[string]bool   // set on the command line
	targets  map[string]*target
	patterns []string // the targets with a %
	commands []string
}

type target struct {
	prerequisites []string
	assignments   []string
	recipe        []string
	built         bool
}

// condition is an open ifeq or ifdef. Where it cannot be decided, both of its
// branches are read.
type condition struct{ skip, taken bool }

func (m *makefile) read(text string) {
	defer m.leave()
	if !m.enter(text) {
		return
	}
	var current []*target
	var conditions []condition
	for all := lines(text); len(all) > 0 && m.spend(""); all = all[1:] {
		skip := len(conditions) > 0 && conditions[len(conditions)-1].skip
		if recipe, ok := strings.CutPrefix(all[0], "\t"); ok && current != nil {
			for _, t := range current {
				if !skip && m.spend("") {
					t.recipe = append(t.recipe, recipe)
				}
			}
			continue
		}
		line, _, _ := cutOutside(strings.ReplaceAll(all[0], "\\\n", " "), "#", "")
		switch keyword, rest := firstWord(line); {
		case slices.Contains([]string{"ifeq", "ifneq", "ifdef", "ifndef", "else", "endif"}, keyword):
			conditions = m.conditional(conditions, keyword, rest)
		case skip || keyword == "":
		case keyword == "define":
			end := slices.IndexFunc(all, func(l string) bool { return strings.TrimSpace(l) == "endef" })
			if end < 0 {
				return
			}
			m.vars[strings.TrimRight(rest, " :=")], all = strings.Join(all[1:end], "\n"), all[end:]
		case keyword == "include" || keyword == "-include" || keyword == "sinclude":
			m.include(rest)
		default:
			current = m.statement(line)
		}
	}
}

func (m *makefile) include(files string) {
	for file := range strings.FieldsSeq(m.expand(files)) {
		if m.open == nil || strings.Contains(file, ".env") { // values there are secrets, and stay out of commands
			continue
		}
		if text, ok := m.open(file); ok {
			m.read(text)
		}
	}
}

func (m *makefile) conditional(open []condition, keyword, rest string) []condition {
	var c condition
	if keyword == "else" || keyword == "endif" {
		if len(open) == 0 {
			return nil
		}
		c, open = open[len(open)-1], open[:len(open)-1]
		if keyword == "endif" {
			return open
		}
		keyword, rest = firstWord(rest)
	}
	holds, known := m.test(keyword, rest)
	c.skip = c.taken || known && !holds || len(open) > 0 && open[len(open)-1].skip
	c.taken = c.taken || known && holds
	return append(open, c)
}

func (m *makefile) test(keyword, operands string) (holds, known bool) {
	switch keyword {
	case "ifdef", "ifndef":
		_, defined := m.vars[operands]
		return keyword == "ifdef", defined
	case "ifeq", "ifneq":
		a, b, ok := cutOutside(strings.TrimSuffix(strings.TrimPrefix(operands, "("), ")"), ",", "")
		a, b = strings.TrimSpace(m.expand(a)), strings.TrimSpace(m.expand(b))
		return (a == b) == (keyword == "ifeq"), ok && !strings.Contains(a+b, "$")
	}
	return true, true
}

// statement reads an assignment or a rule, and returns the rule's targets.
func (m *makefile) statement(line string) []*target {
	names, rest, isRule := cutOutside(line, ":", "")
	rest = strings.TrimLeft(rest, ":")
	if !isRule || strings.HasPrefix(rest, "=") || indexOutside(names, "=", "") >= 0 {
		m.assign(line)
		return nil
	}
	rest, recipe, hasRecipe := cutOutside(rest, ";", "")
	current := []*target{}
	for name := range strings.FieldsSeq(m.expand(names)) {
		t := m.target(name)
		if indexOutside(rest, "=", "") >= 0 {
			t.assignments = append(t.assignments, rest)
			continue
		}
		t.prerequisites = append(t.prerequisites, strings.Fields(m.expand(rest))...)
		if hasRecipe {
			t.recipe = append(t.recipe, recipe)
		}
		current = append(current, t)
	}
	return current
}

func (m *makefile) target(name string) *target {
	if m.targets[name] == nil {
		m.targets[name] = &target{}
		if strings.Contains(name, "%") {
			m.patterns = append(m.patterns, name)
		} else if name[0] != '.' && m.vars[".DEFAULT_GOAL"] == "" {
			m.vars[".DEFAULT_GOAL"] = name
		}
	}
	return m.targets[name]
}

func (m *makefile) assign(line string) {
	left, value, ok := cutOutside(line, "=", "")
	words := strings.Fields(m.expand(strings.TrimRight(left, ":?+!")))
	if !ok || len(words) == 0 || m.fixed[words[len(words)-1]] {
		return
	}
	name, value := words[len(words)-1], strings.TrimSpace(value)
	old, defined := m.vars[name]
	switch left[len(left)-1] {
	case ':':
		value = strings.ReplaceAll(m.expand(value), "$", "$$")
	case '!':
		value = "$(shell " + value + ")"
	case '+':
		value = strings.TrimSpace(old + " " + value)
	case '?':
		if defined {
			return
		}
	}
	m.spend(value)
	m.vars[name] = value
}

// rule returns the rule for name and, if it is a pattern, what its % matched.
func (m *makefile) rule(name string) (t *target, stem string) {
	if t = m.targets[name]; t != nil {
		return t, ""
	}
	for _, pattern := range m.patterns {
		if stem, ok := match(pattern, name); m.spend("") && ok {
			instance := *m.targets[pattern]
			instance.prerequisites = nil
			m.targets[name] = &instance
			return &instance, stem
		}
	}
	return nil, ""
}

func (m *makefile) build(name string) {
	defer m.leave()
	t, stem := m.rule(name)
	if !m.enter(name) || t == nil || t.built {
		return
	}
	t.built = true
	for _, line := range t.assignments {
		m.assign(line)
	}
	for _, prerequisite := range t.prerequisites {
		m.build(prerequisite)
	}
	m.vars["@"], m.vars["*"], m.vars["^"] = name, stem, strings.Join(t.prerequisites, " ")
	m.vars["<"], _ = firstWord(m.vars["^"])
	var commands []string
	for _, line := range t.recipe {
		for _, command := range lines(m.expand(line)) {
			if command = strings.TrimLeft(command, "@-+ \t"); command != "" {
				commands = append(commands, command)
			}
		}
	}
	if m.targets[".ONESHELL"] != nil && commands != nil {
		commands = []string{strings.Join(commands, "\n")}
	}
	m.commands = append(m.commands, commands...)
}
