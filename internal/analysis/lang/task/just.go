package task

import (
	"slices"
	"strings"

	"example.com/pawl/internal/analysis/strs"
)

const justQuotes = "'\"`"

// Just returns the commands that just would run for args: NAME=value operands,
// then recipes, each followed by its arguments.
func Just(text string, args []string, open Open) ([]string, error) {
	j := justfile{open: open, vars: map[string]string{}, aliases: map[string]string{}, recipes: map[string]*recipe{}}
	j.read(text)
	for ; len(args) > 0 && strings.Contains(args[0], "="); args = args[1:] {
		name, value, _ := strings.Cut(args[0], "=")
		j.vars[name] = strs.Quote(value)
	}
	if len(args) == 0 {
		args = []string{j.first}
	}
	for len(args) > 0 {
		args = j.run(args[0], args[1:])
	}
	return j.result(j.commands)
}

type justfile struct {
	budget
	open     Open
	vars     map[string]string // unevaluated
	aliases  map[string]string
	recipes  map[string]*recipe
	first    string
	commands []string
}

type recipe struct {
	params, dependencies, body []string
	running                    bool
}

func (j *justfile) read(text string) {
	defer j.leave()
	if !j.enter(text) {
		return
	}
	current := &recipe{}
	for _, line := range lines(text) {
		if line == "" || line[0] == ' ' || line[0] == '\t' {
			current.body = append(current.body, line)
			continue
		}
		line, _, _ = cutOutside(line, "#", justQuotes)
		head, rest, colon := cutOutside(line, ":", justQuotes)
		words := justFields(head)
		switch value, assigns := strings.CutPrefix(rest, "="); {
		case len(words) == 0 || line[0] == '[':
		case assigns && words[0] == "alias":
			j.aliases[words[len(words)-1]] = strings.TrimSpace(value)
		case assigns:
			j.vars[words[len(words)-1]] = value
		case colon:
			name := strings.TrimPrefix(words[0], "@")
			current = &recipe{params: words[1:], dependencies: justFields(rest)}
			if j.recipes[name] = current; j.first == "" && j.depth == 1 {
				j.first = name
			}
		case strings.HasPrefix(words[0], "import") && j.open != nil:
			if imported, ok := j.open(strings.Trim(words[len(words)-1], justQuotes)); ok {
				j.read(imported)
			}
		}
	}
}

// justFields splits s at the spaces outside quotes and parentheses.
func justFields(s string) []string {
	var fields []string
	for s != "" {
		var field string
		if field, s, _ = cutOutside(s, " \t", justQuotes); field != "" {
			fields = append(fields, field)
		}
	}
	return fields
}

// run adds the commands of a recipe, and returns the arguments that it leaves.
func (j *justfile) run(name string, args []string) []string {
	defer j.leave()
	r := j.recipes[name]
	if r == nil {
		r = j.recipes[j.aliases[name]]
	}
	if !j.enter(name) || r == nil || r.running {
		return nil
	}
	r.running = true
	defer func() { r.running = false }()
	locals := map[string]string{}
	for _, param := range r.params {
		param, fallback, _ := strings.Cut(param, "=")
		value, count := j.evaluate(fallback, locals), min(1, len(args))
		if strings.ContainsAny(param, "*+") {
			count = len(args)
		}
		if count > 0 {
			value, args = strings.Join(args[:count], " "), args[count:]
		}
		locals[strings.TrimLeft(param, "*+$")] = value
	}
	for _, dependency := range r.dependencies {
		words := append(justFields(strings.TrimSuffix(strings.TrimPrefix(dependency, "("), ")")), "''")
		for i := 1; i < len(words); i++ {
			words[i] = j.evaluate(words[i], locals)
		}
		j.run(words[0], words[1:max(1, len(words)-1)])
	}
	j.addBody(r.body, locals)
	return args
}

func (j *justfile) addBody(body []string, locals map[string]string) {
	body = slices.DeleteFunc(slices.Clone(body), func(line string) bool { return strings.TrimSpace(line) == "" })
	if len(body) == 0 {
		return
	}
	indent := body[0][:len(body[0])-len(strings.TrimLeft(body[0], " \t"))]
	for i, line := range body {
		body[i] = j.interpolate(strings.TrimPrefix(line, indent), locals)
	}
	if interpreter, ok := strings.CutPrefix(body[0], "#!"); ok {
		j.commands = append(j.commands,
			interpreter+" <<'END_OF_RECIPE'\n"+strings.Join(body[1:], "\n")+"\nEND_OF_RECIPE")
		return
	}
	for _, line := range body {
		j.commands = append(j.commands, strings.TrimLeft(line, "@- \t"))
	}
}

func (j *justfile) interpolate(line string, locals map[string]string) string {
	var b strings.Builder
	for j.spend(line) {
		before, after, found := strings.Cut(line, "{{")
		if b.WriteString(before); !found {
			break
		}
		var expression string
		expression, line, _ = strings.Cut(after, "}}")
		b.WriteString(j.evaluate(expression, locals))
	}
	return b.String()
}

// evaluate returns an expression as shell text.
func (j *justfile) evaluate(expression string, locals map[string]string) string {
	defer j.leave()
	if expression = strings.TrimSpace(expression); !j.enter(expression) || expression == "" {
		return ""
	}
	if i := indexOutside(expression, "+/", justQuotes); i >= 0 {
		return j.evaluate(expression[:i], locals) + strings.Trim(expression[i:i+1], "+") +
			j.evaluate(expression[i+1:], locals)
	}
	if value, ok := locals[expression]; ok {
		j.spend(value)
		return value
	}
	if value, ok := j.vars[expression]; ok {
		return j.evaluate(value, nil)
	}
	switch expression[0] {
	case '\'', '"':
		return strings.Trim(expression, expression[:1])
	case '`':
		return "$(" + strings.Trim(expression, "`") + ")"
	}
	function, args, _ := strings.Cut(strings.TrimSuffix(expression, ")"), "(")
	first, second, two := cutOutside(args, ",", justQuotes)
	switch function {
	case "", "quote":
		return j.evaluate(args, locals)
	case "env", "env_var", "env_var_or_default":
		if two {
			return j.evaluate(second, locals)
		}
		return "${" + j.evaluate(first, locals) + "}"
	case "home_directory", "home_dir":
		return "${HOME}"
	case "justfile_directory", "justfile_dir", "invocation_directory", "source_directory":
		return "${PWD}"
	case "just_executable":
		return "just"
	}
	return unknown
}
