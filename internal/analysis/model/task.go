package model

import (
	"path"
	"slices"
	"strings"

	"example.com/pawl/internal/analysis/lang"
	"example.com/pawl/internal/analysis/lang/task"
	"example.com/pawl/internal/analysis/process"
	"example.com/pawl/internal/analysis/value"
	"example.com/pawl/internal/effect"
	"example.com/pawl/internal/effect/program"
)

// include opens a file that a Makefile or justfile names.
func (c invocation) include(p string) (string, bool) {
	text := c.LikelyText(c.Disk.Content(c.Resolve(p, true)))
	return text, !effect.HasHole(text)
}

// runRecipes follows the commands of a task, each in a shell of its own.
func runRecipes(proc *process.Process, commands []string) {
	for _, text := range commands {
		lang.Shell(proc, value.Literal(text))
	}
	proc.Print(value.Opaque())
}

// recipes follows the commands that a task file was found to hold.
func (c invocation) recipes(commands []string, err error) {
	if err != nil {
		c.Unknown(effect.CauseLimit, "run a task that cannot be followed ("+err.Error()+")")
	}
	runRecipes(c.Process, commands)
}

// taskFile returns the text of the file that an option names, or of the usual one.
func (c invocation) taskFile(up bool, names ...string) (string, bool) {
	if named := c.Value("-f"); named != "" {
		code := c.Read(named)
		if _, downloaded := code.Downloaded(); downloaded {
			c.UnknownCode(code)
		}
		text := code.String()
		return text, !effect.HasHole(text)
	}
	f, ok := c.Nearest(up, names...)
	if !ok {
		return "", false
	}
	c.Process.Dir = path.Dir(f.Named)
	return c.include(effect.Native(f.Path))
}

// marked returns words that can be pasted into code.
func marked(words []string) []string {
	for i := range words {
		words[i] = value.Mark(words[i])
	}
	return words
}

func (c invocation) make() {
	if text, ok := c.taskFile(false, "GNUmakefile", "makefile", "Makefile"); ok {
		c.MustSucceed = c.MustSucceed && !c.Has("-i")
		if c.Enter("make " + c.Process.Dir + " " + strings.Join(c.Words, " ")) {
			args, exported := marked(program.Texts(c.Operands)), make([]string, len(c.Env))
			for i, pair := range c.Env {
				exported[i], _, _ = strings.Cut(pair, "=")
				if c.Has("-e --environment-overrides") {
					args = slices.Insert(args, 0, exported[i]+"=$${"+exported[i]+"}")
				}
			}
			c.recipes(task.Make(text, args, exported, c.include))
		}
	}
}

func (c invocation) just() {
	text, ok := c.taskFile(true, "justfile", "Justfile", ".justfile")
	if ok && c.Enter("just "+strings.Join(c.Words, " ")) {
		c.recipes(task.Just(text, marked(program.Texts(c.Operands)), c.include))
	}
}
