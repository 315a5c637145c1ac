package shell

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"example.com/pawl/internal/analysis/lattice"
	"example.com/pawl/internal/analysis/strs"
	"example.com/pawl/internal/analysis/value"
	"example.com/pawl/internal/effect"
	"example.com/pawl/internal/effect/program"
	"example.com/pawl/internal/effect/site"
)

// A builtin follows a command that the shell runs itself.
type builtin func(sh *shell, name string, args []value.Value) flow

// IsBuiltin reports whether a shell runs a command itself.
func IsBuiltin(name string) bool { return builtinNamed(name) != nil }

func builtinNamed(name string) builtin {
	switch name {
	case "cd", "pushd", "popd":
		return (*shell).changeDir
	case "pwd":
		return (*shell).printDir
	case "true", ":", "false":
		return (*shell).constant
	case "test", "[":
		return (*shell).testCommand
	case "exit", "return":
		return (*shell).leave
	case "break", "continue":
		return (*shell).leaveLoop
	case "set", "shopt":
		return (*shell).setOptions
	case "export", "declare", "typeset", "local", "readonly":
		return (*shell).declareWords
	case "shift":
		return (*shell).shift
	case "unset":
		return (*shell).unset
	case "getopts":
		return (*shell).getopts
	case "read", "mapfile", "readarray":
		return (*shell).read
	case "eval":
		return (*shell).evalWords
	case "source", ".":
		return (*shell).source
	case "trap":
		return (*shell).trap
	case "alias":
		return (*shell).alias
	case "exec", "command", "builtin":
		return (*shell).bypass
	}
	return nil
}

// builtin records that a builtin runs and returns it, or returns nil for a program.
func (sh *shell) builtin(argv []value.Value) builtin {
	name := argv[0].Text
	follow := builtinNamed(name)
	switch {
	case name == "printf" && len(argv) > 2 && argv[1].Text == "-v":
		return (*shell).printToVariable
	case follow == nil:
		follow = sh.zshBuiltin(argv)
	}
	if follow != nil {
		sh.started(value.Texts(argv), !strs.OneOf(name, "eval source . alias"))
	}
	return follow
}

// started records that a builtin runs. What it goes on to run has effects of its own.
func (sh *shell) started(words []string, inert bool) {
	line := &program.Line{Words: words, Name: words[0]}
	if !inert {
		line = sh.proc.Parse(words...)
	}
	sh.proc.Start(line, inert).Reach = program.Looks
}

func (sh *shell) constant(name string, _ []value.Value) flow {
	return sh.ends(lattice.StatusOf(name != "false"))
}

func (sh *shell) printDir(string, []value.Value) flow {
	sh.proc.Print(value.Literal(effect.Native(sh.here().Dir) + "\n"))
	return sh.ends(lattice.Succeeds)
}

// changeDir follows cd, pushd and popd. Unless the folder is surely there, the command
// may also fail and leave the shell where it was.
func (sh *shell) changeDir(name string, args []value.Value) flow {
	proc := sh.here()
	next, ok := sh.destination(name, value.OperandsOf(args))
	failed := sh.ends(lattice.Fails)
	if !ok {
		return failed
	}
	next.path = proc.Absolute(next.path)
	switch options := value.Texts(args); {
	case slices.Contains(options, "-n"): // only the stack changes
		next = directory{proc.Dir, unknownStack()}
	case slices.Contains(options, "-P"):
		next.path = proc.Resolve(next.path, true).Path
	}
	isThere := func(dir string) bool {
		return dir == proc.Dir || proc.Disk.IsSurely(proc.Resolve(dir, true), site.Directory)
	}
	via, _, goesUp := strings.Cut(next.path, "/../")
	if !effect.HasHole(next.path) {
		next.path = path.Clean(next.path)
	}
	exists := isThere(next.path) && (!goesUp || isThere(via))
	sh.set("OLDPWD", value.Literal(effect.Native(proc.Dir)))
	sh.dirs = lattice.One(next)
	if exists {
		return sh.ends(lattice.Succeeds)
	}
	return append(sh.ends(lattice.Succeeds), failed...)
}

// destination returns where cd, pushd or popd is told to go, or false if it has nowhere to.
func (sh *shell) destination(name string, args []value.Value) (directory, bool) {
	current := pick(sh, &sh.dirs)
	next := current
	switch {
	case name != "cd" && len(args) > 0 && strings.HasPrefix(args[0].Text, "+"): // turns the stack
		return directory{effect.Hole, unknownStack()}, true
	case name == "popd" || name == "pushd" && len(args) == 0:
		if current.pushed == nil {
			return next, false
		}
		next.path = current.pushed.path
		if next.path != effect.Hole { // which may stand for a whole stack
			next.pushed = current.pushed.pushed
		}
	case len(args) == 0:
		next.path = sh.get("HOME").Text
	case len(args) == 2 && sh.isZsh():
		next.path = strings.Replace(current.path, args[0].Text, args[1].Text, 1)
	case len(args) > 1 && !slices.ContainsFunc(args, isUnknown):
		return next, false
	case args[0].Text == "-":
		next.path = sh.get("OLDPWD").Text
	case sh.proc.Vars.IsSet("CDPATH") && sh.get("CDPATH").Text != "" && !program.Wild("/*|.|..|./*|../*", args[0].Text):
		next.path = effect.Hole
	default:
		next.path = args[0].Text
	}
	if name == "pushd" {
		next.pushed = &directory{current.path, next.pushed}
	}
	return next, true
}

func (sh *shell) leave(name string, args []value.Value) flow {
	to := exit{jump: exiting}
	if name == "return" {
		if !sh.mayReturn { // an error, after which the shell goes on
			return sh.ends(lattice.Unsure)
		}
		to.jump = returning
	}
	given := value.Join(args, " ")
	if given.IsFailure() {
		to.status = lattice.Fails
	} else if code, err := strconv.Atoi(given.Certain()); err == nil {
		to.status = lattice.StatusOf(code%256 == 0)
	}
	return flow{{to, sh.save()}}
}

// leaveLoop follows break and continue. Shells and their versions differ on whether those
// reach the loops around a function or a subshell, so both are followed.
func (sh *shell) leaveLoop(name string, args []value.Value) flow {
	kind := breaking
	if name == "continue" {
		kind = continuing
	}
	var result flow
	for _, reachable := range slices.Compact([]int{sh.loops - sh.outerLoops, sh.loops}) {
		if reachable == 0 { // an error, after which the shell goes on
			result = append(result, sh.ends(lattice.Unsure)...)
			continue
		}
		for _, levels := range counts(args, 1, reachable) {
			result = append(result, ending{exit{kind, min(levels, reachable), lattice.Succeeds}, sh.save()})
		}
	}
	return result
}

// counts returns the numbers that the argument of break or shift may be: 1 if there is
// none, and all those from least to most if it is not known.
func counts(args []value.Value, least, most int) []int {
	if len(args) == 0 {
		return []int{1}
	}
	if n, err := strconv.Atoi(args[0].Certain()); err == nil && n >= least {
		return []int{n}
	}
	var all []int
	for n := least; n <= most; n++ {
		all = append(all, n)
	}
	return all
}

func (sh *shell) shift(_ string, args []value.Value) flow {
	current := pick(sh, &sh.args)
	if current.open {
		return sh.ends(lattice.Unsure)
	}
	var result flow
	for _, n := range counts(args, 0, min(len(current.items), value.MaxItems)) {
		if n > len(current.items) {
			return sh.ends(lattice.Fails)
		}
		sh.args = lattice.One(arguments{items: current.items[n:]})
		result = append(result, sh.ends(lattice.Succeeds)...)
	}
	return result
}

func (sh *shell) setOptions(name string, args []value.Value) flow {
	if name == "set" && len(args) == 0 {
		sh.proc.Print(sh.proc.WholeEnvironment())
	}
	on, named := name != "unsetopt", name != "set"
	for i, arg := range args {
		switch text := arg.Text; {
		case name == "set" && text == "--":
			sh.args = lattice.One(arguments{items: args[i+1:]})
			return sh.ends(lattice.Succeeds)
		case name == "shopt" && strings.HasPrefix(text, "-"):
			on = !strings.Contains(text, "u")
		case strings.HasPrefix(text, "-") || strings.HasPrefix(text, "+"):
			on, named = text[0] == '-', strings.HasSuffix(text, "o")
			for letter := range strings.SplitSeq(text[1:], "") {
				sh.setOption(letter, on)
			}
		case named:
			sh.setOption(strings.ToLower(strings.ReplaceAll(text, "_", "")), on)
			named = name != "set"
		default:
			sh.args = lattice.One(arguments{items: args[i:]})
			return sh.ends(lattice.Succeeds)
		}
	}
	if name == "shopt" { // which also tests options
		return sh.ends(lattice.Unsure)
	}
	return sh.ends(lattice.Succeeds)
}

// setOption turns an option on or off, by its name or its letter.
func (sh *shell) setOption(name string, on bool) {
	switch name {
	case "errexit", "e":
		sh.errexit = on
	case "nounset", "u":
		sh.nounset = on
	case "xtrace", "x":
		sh.xtrace = on
	case "noclobber", "C":
		sh.noclobber = on
	case "allexport", "a":
		sh.allexport = on
	case "pipefail":
		sh.pipefail = on
	case "dotglob", "globdots":
		sh.dotglob = on
	case "shwordsplit":
		sh.shWordSplit = on
	case "nocasematch":
		sh.nocasematch = on
	case "lastpipe":
		sh.lastpipe = on
	case "nullglob", "nocaseglob", "extendedglob", "ksharrays", "globsubst", "noglob", "f", "localvarunset":
		sh.proc.Gap(effect.GapCode, "the shell option "+name+" is not followed")
	}
}

func (sh *shell) evalWords(_ string, args []value.Value) flow { return sh.eval(value.Join(args, " ")) }

// bypass follows exec, command and their like, which run what comes after them and is no function.
func (sh *shell) bypass(name string, args []value.Value) flow {
	if name == "command" && len(args) > 1 && strs.OneOf(args[0].Text, "-v -V") {
		sh.proc.Print(value.Literal("/usr/bin/" + args[1].Text + "\n"))
		return sh.ends(lattice.Unsure)
	}
	if name == "exec" && len(args) > 1 && args[0].Text == "-a" {
		args = args[2:]
	}
	sh.proc.Depth++
	defer func() { sh.proc.Depth-- }()
	argv := value.OperandsOf(args)
	result := sh.run(argv)
	if name == "exec" && len(argv) > 0 && !effect.HasHole(argv[0].Text) {
		for i := range result {
			result[i].jump = exiting
		}
	}
	return result
}

// alias treats an alias as the function that would do the same. A script's shell may
// not expand aliases, so the name may also keep its meaning.
func (sh *shell) alias(_ string, args []value.Value) flow {
	for _, arg := range args {
		name, text, ok := strings.Cut(arg.Text, "=")
		if !ok {
			continue
		}
		if strings.HasPrefix(text+" ", name+" ") {
			text = "command " + text
		}
		if stmts, err := parseAs(sh.zsh, "{ "+text+` "$@"; }`); err == nil && len(stmts) == 1 {
			meanings := joinFunctions(name, lattice.One(function{body: stmts[0]}), sh.functions.Get(name))
			sh.functions = sh.functions.With(name, meanings)
		}
	}
	return sh.ends(lattice.Unsure)
}
