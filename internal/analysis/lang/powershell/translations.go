package powershell

import (
	"slices"
	"strings"
)

// drive returns the rest of w if it is on a drive such as env:.
func drive(w word, name string) (string, bool) {
	rest, ok := strings.CutPrefix(strings.ToUpper(w.text()), name+":")
	return strings.TrimPrefix(rest, "/"), ok
}

// environment returns the command that shows w, if w is on the env: drive.
func environment(w word) (value, bool) {
	name, ok := drive(w, "ENV")
	switch {
	case name == "" || name == "*":
		return run("env"), ok
	case w.hasGlob():
		return run("env | grep", plain(strings.Trim(name, "*"))), ok
	}
	return run("printenv", plain(name)), ok
}

// filtered returns the paths below dirs that the cmdlet's options select.
func (c *invocation) filtered(dirs []word) []word {
	patterns := slices.Concat(c.named["filter"].asWords(), c.named["include"].asWords())
	if len(patterns) > maxFilters {
		patterns = nil // which selects everything
	}
	var out []word
	for _, dir := range dirs {
		selected := patterns
		if i := slices.IndexFunc(dir, func(p part) bool { return p.kind == wildcard }); i >= 0 {
			if len(patterns) == 0 {
				out = append(out, dir)
				continue
			}
			dir = append(slices.Clip(dir[:i]), part{literal, "."})
		} else if len(patterns) == 0 {
			selected = []word{plain("*")}
		}
		if c.has("recurse") && len(patterns) > 0 {
			dir = append(slices.Clip(dir), part{wildcard, "/**"})
		}
		for _, pattern := range selected {
			out = append(out, joinPath([]word{dir, pattern.path()}))
		}
	}
	return out
}

func removeItem(c *invocation) value {
	targets := c.paths()
	for len(c.positional) > 0 {
		targets = append(targets, paths(c.take())...)
	}
	if _, ok := drive(nth(targets, 0), "ENV"); ok {
		return value{}
	}
	for _, hive := range [...]string{"HKLM", "HKCU"} {
		if key, ok := drive(nth(targets, 0), hive); ok {
			return run("reg delete", plain(hive+"/"+key))
		}
	}
	if c.has("filter") || c.has("include") {
		targets = c.filtered(targets)
	}
	if c.has("recurse") {
		return run("rm -rf --", targets...)
	}
	return run("rm -f --", targets...)
}

func getChildItem(c *invocation) value {
	dirs := c.paths()
	if v, ok := environment(nth(dirs, 0)); ok {
		return v
	}
	if len(c.positional) > 0 {
		c.named["filter"] = c.positional[0]
	}
	if len(dirs) == 0 {
		dirs = []word{plain(".")}
	}
	return valueOf(c.filtered(dirs)...)
}

func getItem(c *invocation) value {
	items := c.paths()
	if v, ok := environment(nth(items, 0)); ok {
		return v
	}
	return valueOf(items...)
}

func getContent(c *invocation) value {
	v := getItem(c)
	if v.command != "" {
		return v
	}
	return run("cat --", v.words...)
}

func setContent(c *invocation) value {
	operator := " >"
	if c.has("append") {
		operator = " >>"
	}
	file := nth(c.take("path", "literalpath", "filepath"), 0).path().render()
	content := valueOf(c.take("value", "inputobject")...)
	if c.input != nil {
		content = *c.input
	}
	if strings.Contains(content.statement(), "cat -- "+file) { // written back: an edit
		operator = " >>"
	}
	return content.redirect(operator + file)
}

func addContent(c *invocation) value {
	c.named["append"] = value{}
	return setContent(c)
}

func newItem(c *invocation) value {
	target := joinPath(slices.Concat(c.paths(), c.named["name"].asWords()))
	switch kind := strings.ToLower(c.named["itemtype"].asWord().text()); {
	case strings.HasPrefix(kind, "d"):
		return run("mkdir -p --", target)
	case c.has("force") && !strings.HasSuffix(kind, "link"):
		return c.named["value"].redirect(" >" + target.render())
	}
	return run("touch --", target)
}

func transfer(c *invocation, program string) value {
	from := c.paths()
	to := paths(c.take("destination", "newname"))
	if len(to) == 0 {
		to = []word{plain(".")}
	}
	return run(program, slices.Concat(from, to)...)
}

func selectString(c *invocation) value {
	grep := "grep -e"
	if c.has("quiet") {
		grep = "grep -q -e"
	}
	pattern := nth(c.take("pattern"), 0)
	if c.input != nil && c.input.command != "" {
		return c.fed(run(grep, pattern))
	}
	return run(grep, slices.Concat([]word{pattern}, c.paths())...)
}

func writeOutput(c *invocation) value {
	words := c.take("object", "inputobject", "message")
	for len(c.positional) > 0 {
		words = append(words, c.take()...)
	}
	if len(words) == 0 {
		return passThrough(c)
	}
	return run("echo", words...)
}

func passThrough(c *invocation) value {
	names := c.take("property", "expandproperty")
	if c.input != nil && len(names) == 1 && strings.EqualFold(names[0].text(), "name") {
		return value{command: c.input.silent()}
	}
	return unchanged(c)
}

func unchanged(c *invocation) value {
	if c.input == nil {
		return value{}
	}
	return *c.input
}

// whereObject narrows a listing by a test on names, as in Where-Object Name -like *.log.
func whereObject(c *invocation) value {
	if c.input == nil {
		return value{}
	}
	// { $_.Name -like '*.log' } says the same. Reading again a block that holds
	// others would double the work at each level.
	if len(c.positional) > 0 && c.positional[0].block != "" && !strings.Contains(c.positional[0].block, "{") {
		test := parser{src: strings.TrimPrefix(strings.TrimSpace(c.positional[0].block), "$_.")}
		if inner := test.invocation(value{}); len(inner.args) == 3 {
			c.args, c.positional = inner.args, nil
			c.bind("eq like")
		}
	}
	pattern := slices.Concat(c.named["eq"].asWord(), c.named["like"].asWord())
	switch property := strings.ToLower(nth(c.take(), 0).text()); {
	case len(pattern) == 0 || c.input.command != "" || property != "name" && property != "extension":
		return *c.input
	case property == "extension":
		pattern = slices.Concat(plain("*"), pattern)
	}
	c.named["filter"], c.named["recurse"] = valueOf(pattern), value{}
	return valueOf(c.filtered(c.input.words)...)
}

func forEachObject(c *invocation) value {
	body := c.named["process"]
	if len(c.positional) > 0 {
		body = c.positional[0]
	}
	if c.input == nil || body.block == "" {
		return passThrough(c)
	}
	return loop(variableName("_"), *c.input, body.command)
}

func webRequest(c *invocation) value {
	words := c.take("uri")
	for _, o := range [...][2]string{
		{"method", "-X"}, {"body", "--data-raw"}, {"form", "--data-raw"}, {"outfile", "-o"}, {"infile", "-T"},
	} {
		if !c.has(o[0]) {
			continue
		}
		w := c.named[o[0]].asWord()
		switch o[1] {
		case "-X":
			w = plain(strings.ToUpper(w.text()))
		case "-o", "-T":
			w = w.path()
		}
		words = append(words, plain(o[1]), w)
	}
	if c.input != nil {
		words = append(words, plain("--data-binary"), plain("@-"))
	}
	return c.fed(run("curl", words...))
}

func invokeExpression(c *invocation) value {
	if c.input != nil {
		return c.fed(run("pwsh -Command -"))
	}
	return run("pwsh -Command", c.take("command")...)
}

func startProcess(c *invocation) value {
	line := valueOf(slices.Concat(paths(c.take("filepath")), c.take("argumentlist"))...)
	return run("eval", line.asWord())
}

func invokeCommand(c *invocation) value {
	body := c.named["scriptblock"]
	if i := slices.IndexFunc(c.positional, func(v value) bool { return v.block != "" }); i >= 0 {
		body = c.positional[i]
	}
	if c.has("computername") {
		return run("ssh", nth(c.take("computername"), 0), plain(body.statement()))
	}
	return value{command: body.statement()}
}
