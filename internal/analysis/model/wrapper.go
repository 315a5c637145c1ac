package model

import (
	"slices"
	"strings"

	"example.com/pawl/internal/analysis/lang"
	"example.com/pawl/internal/analysis/lang/filter"
	"example.com/pawl/internal/analysis/value"
	"example.com/pawl/internal/effect"
)

// python follows -m, which runs a module of the project, or else one that is
// much like a program.
func (c invocation) python() {
	modules := c.Values("-m")
	if len(modules) == 0 {
		c.ActAsDescribed()
		return
	}
	argv, stem := append(c.Args(modules[:1]), c.Args(c.Operands)...), strings.ReplaceAll(modules[0].Text, ".", "/")
	if f, ok := c.Nearest(false, stem+".py", stem+"/__main__.py"); ok {
		argv[0] = value.Literal(effect.Native(f.Named))
		c.RunScript("python", argv)
		return
	}
	c.Run(argv)
}

// oneLiner follows Perl and Ruby, whose -p, -n and -i make them filters.
func (c invocation) oneLiner() {
	if c.Has("-e") && c.Has("-p -n -i") {
		commands := filter.Sed(c.Value("-e")).Edits // Perl spells a substitution as sed does
		c.transform(c.Operands, c.Has("-i"), func(in value.Value) value.Value {
			return masked(value.Opaque(in), commands)
		})
	}
	c.ActAsDescribed()
}

func (c invocation) env() {
	argv := c.At("wraps")
	for _, split := range c.Values("-S") {
		lang.Shell(c.Process, c.Arg(split).With(split.Text+` "$@"`), argv...)
		return
	}
	for len(argv) > 0 && argv[0].Text == "-" {
		argv = argv[1:]
	}
	for _, arg := range argv {
		if !strings.Contains(arg.Text, "=") {
			c.Wrap(argv)
			return
		}
	}
	if !c.Has("-i") {
		c.Print(c.WholeEnvironment())
	}
}

// fetchAndRun follows npx and its like, which name a package and not a program.
func (c invocation) fetchAndRun() {
	argv := c.Wrapped()
	if len(argv) == 0 {
		c.ActAsDescribed()
		return
	}
	name := argv[0].Text
	if end := strings.LastIndexAny(name, "@="); end > 0 {
		name = strings.TrimRight(name[:end], "=")
	}
	if strings.HasPrefix(name, "@") {
		scope, rest, _ := strings.Cut(name[1:], "/")
		if name = rest; rest == "cli" {
			name = scope
		}
	}
	argv[0] = argv[0].With(name)
	c.Wrap(argv)
}

// scaffold follows npm create NAME, which runs the package create-NAME.
func (c invocation) scaffold() {
	if argv := c.At("wraps"); len(argv) > 0 {
		name, _, _ := strings.Cut(argv[0].Text, "@")
		argv[0] = argv[0].With("create-" + name)
		c.Run(slices.DeleteFunc(argv, func(v value.Value) bool { return v.Text == "--" }))
	}
}

// runInProject follows uv run and its like, which take a script or a program.
func (c invocation) runInProject() {
	if argv := c.Wrapped(); len(argv) > 0 && strings.HasSuffix(argv[0].Text, ".py") {
		c.Run(slices.Insert(argv, 0, value.Literal("python")))
		return
	}
	c.ActAsDescribed()
}

// afterDashes follows a wrapper whose command comes after "--".
func (c invocation) afterDashes() {
	if _, argv, found := c.CutDashes(); found {
		c.Wrap(c.Args(argv))
		return
	}
	c.ActAsDescribed()
}

// eachCommand follows a runner, such as concurrently, whose every operand is a command.
func (c invocation) eachCommand() {
	for _, arg := range c.Rest() {
		text := arg.Text
		if name, ok := strings.CutPrefix(text, "npm:"); ok {
			text = "npm run " + name
		} else if c.Name != "concurrently" {
			text = "npm run " + text
		}
		lang.Shell(c.Process, c.Arg(arg).With(text))
	}
}
