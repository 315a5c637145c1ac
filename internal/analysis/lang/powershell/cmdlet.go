package powershell

import (
	"slices"
	"strings"

	"example.com/pawl/internal/analysis/strs"
)

// invocation is a command with its arguments.
type invocation struct {
	program      value
	args         []argument
	redirections string
	input        *value // what the pipeline feeds it

	named      map[string]value // set by bind
	positional []value
}

type argument struct {
	parameter string // as written, dash included; empty for a value
	value     value
}

func (p *parser) invocation(program value) invocation {
	c := invocation{program: program}
	for !p.atEnd() {
		switch {
		case p.atRedirection():
			c.redirections += p.redirection()
		case p.accept("--%"), p.accept("& "):
		case len(p.src) > 1 && p.src[0] == '-' && strs.InName(rune(p.src[1])):
			start := p.src
			name := p.takeWhile(isCommandName)
			if p.accept(":$false") {
				continue
			}
			if !p.accept(":$true") && !strings.ContainsRune(wordEnds+"\x00", rune(p.peek())) {
				p.src = start
				c.args = append(c.args, argument{value: p.argument()})
				continue
			}
			c.args = append(c.args, argument{parameter: name})
		default:
			c.args = append(c.args, argument{value: p.argument()})
		}
	}
	return c
}

func (p *parser) redirection() string {
	stream := p.takeWhile(func(r rune) bool { return r != '>' })
	operator := p.takeWhile(func(r rune) bool { return r == '>' })
	if p.accept("&1") {
		return ""
	}
	if stream != "" && stream != "1" && stream != "*" {
		operator = "2" + operator
	}
	p.blank("")
	return " " + operator + p.item().asWord().path().render()
}

// switches are the parameters of common cmdlets that take no value.
const switches = "recurse force whatif confirm verbose raw file directory hidden name append noclobber passthru " +
	"nonewline usebasicparsing wait nonewwindow simplematch casesensitive quiet list resolve parent leaf"

// bind sorts the arguments into named and positional ones. The cmdlet's own
// parameters are in valued; any prefix of a name stands for it.
func (c *invocation) bind(valued string) {
	c.named = map[string]value{}
	own, flags := strings.Fields(valued), strings.Fields(switches)
	for i := 0; i < len(c.args); i++ {
		if c.args[i].parameter == "" {
			c.positional = append(c.positional, c.args[i].value)
			continue
		}
		name := strings.ToLower(c.args[i].parameter[1:])
		matches := func(full string) bool { return strings.HasPrefix(full, name) }
		if j := slices.IndexFunc(own, matches); j >= 0 && !slices.Contains(flags, name) || slices.Contains(own, name) {
			name = own[j]
		} else if j := slices.IndexFunc(flags, matches); j >= 0 || name == "rf" {
			c.named[flags[max(j, 0)]] = value{}
			continue
		}
		if i+1 < len(c.args) && c.args[i+1].parameter == "" {
			i++
			c.named[name] = c.args[i].value
		}
	}
}

func (c *invocation) has(name string) bool {
	_, ok := c.named[name]
	return ok
}

// take returns the first of the named parameters that is given, or else the
// next positional argument.
func (c *invocation) take(names ...string) []word {
	for _, name := range names {
		if c.has(name) {
			return c.named[name].asWords()
		}
	}
	if len(c.positional) == 0 {
		return nil
	}
	v := c.positional[0]
	c.positional = c.positional[1:]
	return v.asWords()
}

// paths returns the paths that a cmdlet works on, from its arguments or its input.
func (c *invocation) paths() []word {
	if c.input != nil && !c.has("path") && !c.has("literalpath") {
		return paths(c.input.asWords())
	}
	return paths(c.take("path", "literalpath"))
}

// fed returns v with the pipeline's input, if there is any.
func (c *invocation) fed(v value) value {
	if c.input == nil {
		return v
	}
	return c.input.pipe(v)
}

func (c *invocation) translate() value {
	program := c.program.asWord()
	name := strings.ToLower(program.text())
	if c.program.command != "" { // code made at run time
		return run("eval", program)
	}
	if slices.ContainsFunc(c.args, func(a argument) bool { return strings.EqualFold(a.parameter, "-whatif") }) {
		return value{}
	}
	if translate, valued := cmdlet(name); translate != nil && !c.isNativeCall(name) {
		c.bind(valued)
		return translate(c)
	}
	isCmdlet := strings.Contains(name, "-") && program.text() != name
	if len(program) == 1 && program[0].kind == literal && !strings.ContainsAny(name, `/\`) {
		program = plain(strings.TrimSuffix(name, ".exe"))
	}
	words := []word{program.path()}
	for _, a := range c.args {
		switch {
		case a.parameter != "" && isCmdlet:
			words = append(words, plain(strings.ToLower(a.parameter)))
		case a.parameter != "":
			words = append(words, plain(a.parameter))
		}
		for _, w := range a.value.asWords() {
			words = append(words, w.native())
		}
	}
	return c.fed(run("", words...))
}

// isNativeCall reports whether curl or wget is the program, and not the alias
// that older versions have.
func (c *invocation) isNativeCall(name string) bool {
	return (name == "curl" || name == "wget") && !slices.ContainsFunc(c.args, func(a argument) bool {
		return slices.Contains([]string{"-uri", "-outfile", "-method", "-body", "-infile", "-usebasicparsing"},
			strings.ToLower(a.parameter))
	})
}

// cmdlet returns the translation of a cmdlet or alias, and its parameters that take a value.
func cmdlet(name string) (translate func(*invocation) value, valued string) {
	const item = "path literalpath filter include exclude destination newname value itemtype"
	switch name {
	case "remove-item", "ri", "rm", "del", "erase", "rd", "rmdir":
		return removeItem, item
	case "get-childitem", "gci", "ls", "dir":
		return getChildItem, item
	case "get-item", "gi", "resolve-path", "rvpa", "convert-path":
		return getItem, item
	case "get-content", "gc", "cat", "type":
		return getContent, item
	case "set-content", "out-file", "export-csv":
		return setContent, item + " filepath inputobject"
	case "add-content", "ac":
		return addContent, item
	case "clear-content", "clc":
		return func(c *invocation) value { return run("truncate -s 0 --", c.paths()...) }, item
	case "new-item", "ni":
		return newItem, item + " name"
	case "copy-item", "cpi", "copy", "cp":
		return func(c *invocation) value { return transfer(c, "cp -r --") }, item
	case "move-item", "mi", "move", "mv", "rename-item", "rni", "ren":
		return func(c *invocation) value { return transfer(c, "mv --") }, item
	case "set-location", "sl", "cd", "chdir", "push-location", "pushd":
		return func(c *invocation) value { return run("cd", c.paths()...) }, item
	case "get-location", "gl", "pwd":
		return func(*invocation) value { return valueOf(expand("ps_pwd")) }, ""
	case "new-temporaryfile":
		return func(*invocation) value { return run("mktemp") }, ""
	case "join-path":
		return func(c *invocation) value {
			return valueOf(joinPath(slices.Concat(c.take("path"), c.take("childpath"), c.take(), c.take())))
		}, "path childpath"
	case "select-string", "sls":
		return selectString, "pattern path literalpath"
	case "write-output", "write-host", "write-error", "write-warning", "echo", "write":
		return writeOutput, "object inputobject message"
	case "out-null", "measure-object", "measure", "test-path":
		return func(c *invocation) value { return value{command: c.fed(run("wc")).silent()} }, ""
	case "select-object", "select", "format-table", "ft", "format-list", "fl", "out-string", "out-host",
		"convertto-json", "convertfrom-json", "convertfrom-stringdata":
		return passThrough, ""
	case "sort-object", "sort":
		return unchanged, ""
	case "where-object", "where", "?":
		return whereObject, "eq like"
	case "foreach-object", "foreach", "%":
		return forEachObject, "process"
	case "invoke-webrequest", "iwr", "invoke-restmethod", "irm", "curl", "wget":
		return webRequest, "uri method body outfile infile headers form"
	case "invoke-expression", "iex":
		return invokeExpression, "command"
	case "start-process", "saps", "start":
		return startProcess, "filepath argumentlist"
	case "invoke-command", "icm", "start-job":
		return invokeCommand, "scriptblock computername"
	case "invoke-sqlcmd":
		return func(c *invocation) value {
			if c.has("inputfile") {
				return run("sqlcmd -i", paths(c.take("inputfile"))...)
			}
			return run("sqlcmd -Q", c.take("query")...)
		}, "query inputfile"
	}
	return nil, ""
}
