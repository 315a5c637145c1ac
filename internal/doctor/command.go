package doctor

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"

	"example.com/pawl/engine/settings"
	"example.com/pawl/internal/cmdline"
	"example.com/pawl/internal/environ"
)

const cannotStart = "the hook cannot start"

// A word is one argument of a hook's command.
type word struct {
	value string // once expanded
	known bool   // the value does not depend on what happens at run time
	text  string // as written
	// replace returns the edit that writes something else in its place.
	replace func(text string) []settings.Edit
	node    *syntax.Word // nil in the exec form
}

// environment returns the variables that Claude Code would give the hook.
func (x *hookExam) environment() []string {
	return append(x.meant.Environ(x.Hook, x.Settings.Project), "HOME="+x.Settings.Home)
}

// setWords returns the edits that change a command and, in the exec form, its arguments.
func (x *hookExam) setWords(command string, args []string) []settings.Edit {
	edits := []settings.Edit{set(x.Hook, "command", quote(command))}
	if !slices.Equal(args, x.Args) {
		quoted := make([]string, len(args))
		for i, arg := range args {
			quoted[i] = quote(arg)
		}
		edits = append(edits, set(x.Hook, "args", "["+strings.Join(quoted, ", ")+"]"))
	}
	return edits
}

// checkCommand checks that what a command names can be found and started, and
// collects the code that it runs.
func (x *hookExam) checkCommand() {
	x.code = []*source{{data: []byte(x.String()), text: x.String(), shell: true}}
	if x.Shell == "powershell" && x.Args == nil {
		return
	}
	command, args := cmdline.Anchor(x.Command, x.Args, x.Settings.Project)
	if command != x.Command || !slices.Equal(args, x.Args) {
		x.report("command", Finding{
			Severity: Fault, Kind: "relative-command",
			Message: "a hook starts in the agent's current directory, and this path is relative",
			Cost:    "after any cd, " + cannotStart,
		}, x.setWords(command, args)...)
	}
	if x.Args != nil {
		x.checkCall(x.execWords(), x.Settings.Project, true)
		return
	}
	switch file, err := cmdline.Parse(x.Command, syntax.LangBash); {
	case err == nil:
		w := &walker{hookExam: x, dir: x.Settings.Project, env: x.environment()}
		for i, stmt := range file.Stmts {
			w.stmt(stmt, true, i == len(file.Stmts)-1)
		}
		if at, found := x.bashism(x.Command); found { // "shell": "bash" gets /bin/sh too
			x.report("command", notForDash("bad-command", x.Command[at:]),
				x.setWords("bash -c "+shellQuote(x.Command), nil)...)
		}
	case !errors.Is(err, cmdline.ErrTooLong):
		x.report("command", Finding{
			Severity: Fault, Kind: "bad-command", Message: "the shell cannot read the command: " + err.Error(),
			Cost: cannotStart + ", and the shell's exit status of 2 refuses whatever the hook could have",
		})
	}
}

func (x *hookExam) execWords() (words []word) {
	written := append([]string{x.Command}, x.Args...)
	for i, value := range x.Expand(x.Settings.Project, written) {
		replace := func(text string) []settings.Edit {
			changed := slices.Replace(slices.Clone(written), i, i+1, text)
			return x.setWords(changed[0], changed[1:])
		}
		words = append(words, word{value: value, known: true, text: written[i], replace: replace})
	}
	return words
}

// A walker follows a shell command as far as it is certain.
type walker struct {
	*hookExam
	dir     string // empty once it is not known
	env     []string
	altered bool // variables, functions or the PATH may have changed
}

// stmt visits a statement. It is sure to run, and meant to succeed, unless a
// test guards it or its failure is provided for. It is heard if its failure
// becomes the hook's.
func (w *walker) stmt(s *syntax.Stmt, sure, heard bool) {
	switch cmd := s.Cmd.(type) {
	case *syntax.BinaryCmd:
		passesFailureOn := cmd.Op == syntax.AndStmt || cmd.Op == syntax.OrStmt && !succeeds(cmd.Y)
		w.stmt(cmd.X, sure && cmd.Op != syntax.OrStmt, heard && passesFailureOn)
		left := literals(cmd.X.Cmd)
		afterCd := cmd.Op == syntax.AndStmt && len(left) > 0 && left[0] == "cd"
		w.stmt(cmd.Y, sure && (cmd.Op == syntax.Pipe || afterCd), heard)
	case *syntax.CallExpr:
		known := len(w.code)
		w.call(cmd, sure)
		if !heard && !keepsStatus().MatchString(w.Command) {
			w.checkUnheard(w.code[known:])
		}
	default:
		w.altered = true
	}
}

var keepsStatus = lazy(`\$\?|\b(set|exec) `)

// checkUnheard checks scripts whose exit status the command line throws away.
func (x *hookExam) checkUnheard(scripts []*source) {
	for _, s := range scripts {
		if x.guards() && exitsTwo().MatchString(s.text) && !saysNo().MatchString(s.text) {
			x.report("command", Finding{
				Severity: Fault, Kind: "ignored-answer", Cost: failsOpen, Remedy: "let the script end the command",
				Message: fmt.Sprintf("%s refuses with exit status 2, which the rest of the command replaces",
					filepath.Base(s.path)),
			})
		}
	}
}

func (w *walker) call(call *syntax.CallExpr, sure bool) {
	var words []word
	for _, arg := range call.Args {
		words = append(words, w.word(arg))
	}
	if len(words) > 1 && words[0].text == "exec" {
		words = words[1:]
	}
	setsPath := slices.ContainsFunc(call.Assigns, func(a *syntax.Assign) bool {
		return a.Name != nil && a.Name.Value == "PATH"
	})
	switch {
	case len(words) == 0 || setsPath || slices.Contains([]string{"source", ".", "eval", "exit", "read"}, words[0].text):
		w.altered = true
	case words[0].text == "cd":
		if w.dir = ""; len(words) == 2 && words[1].known && filepath.IsAbs(words[1].value) {
			w.dir = words[1].value
			w.checkSpelling(words[1])
		}
	case !interp.IsBuiltin(words[0].value):
		w.checkCall(words, w.dir, sure && !w.altered)
	}
}

func (w *walker) word(node *syntax.Word) word {
	start, end := int(node.Pos().Offset()), int(node.End().Offset())
	result := word{text: w.Command[start:end], node: node, replace: func(text string) []settings.Edit {
		return w.setWords(w.Command[:start]+text+w.Command[end:], nil)
	}}
	result.value, result.known = w.expand(node.Parts)
	if rest, ok := strings.CutPrefix(result.value, "~/"); ok && result.text[0] == '~' {
		result.value = filepath.Join(w.Settings.Home, rest)
	}
	return result
}

var escaped = lazy(`\\([ $"'\\])`)

// expand returns the value of a word, without splitting it. An unset variable is left as it is.
func (w *walker) expand(parts []syntax.WordPart) (value string, known bool) {
	known = true
	for _, part := range parts {
		text, ok := "", true
		switch part := part.(type) {
		case *syntax.Lit:
			text, ok = escaped().ReplaceAllString(part.Value, "$1"), !strings.ContainsAny(part.Value, "*?{")
		case *syntax.SglQuoted:
			text = part.Value
		case *syntax.DblQuoted:
			text, ok = w.expand(part.Parts)
		case *syntax.ParamExp:
			text, ok = w.parameter(part)
		default:
			ok = false
		}
		value, known = value+text, known && ok
	}
	return value, known
}

func (w *walker) parameter(param *syntax.ParamExp) (value string, known bool) {
	if param.Param == nil || param.Repl != nil || param.Slice != nil || param.Param.Value == "PWD" {
		return "", false
	}
	value, isSet := environ.Lookup(w.env, param.Param.Value)
	switch {
	case param.Exp != nil:
		return value, isSet && param.Exp.Op == syntax.DefaultUnsetOrNull
	case !isSet:
		return "$" + param.Param.Value, !w.altered
	}
	return value, true
}

// checkCall checks the program of a simple command, and the script that it is given.
func (x *hookExam) checkCall(words []word, dir string, sure bool) {
	values := make([]string, len(words))
	for i, w := range words {
		values[i] = w.value
	}
	if len(words) > 3 && slices.Equal(values[:3], adapter) {
		x.adapted = true
		x.checkCall(words[:1], dir, sure)
		x.checkCall(words[3:], dir, sure)
		return
	}
	for _, i := range slices.Compact([]int{0, cmdline.Script(values)}) {
		w, path := words[i], values[i]
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		bare := i == 0 && !strings.ContainsAny(w.value, `/\`)
		switch {
		case !w.known:
		case sure && x.checkSpelling(w):
		case bare && sure:
			x.checkOnPath(w.value)
		case !bare && filepath.IsAbs(path):
			x.checkFileToRun(path, i == 0, sure)
		}
	}
}

var (
	variable     = lazy(`^~/|\$\{?(\w+)\}?`)
	personalPath = lazy(`^(/home/|/Users/|[A-Z]:[\\/]Users[\\/])[^/\\]+[/\\]`)
)

// checkSpelling checks how a path is written, and reports whether that keeps it
// from naming the file that is meant.
func (x *hookExam) checkSpelling(w word) (broken bool) {
	if _, err := os.Stat(w.value); err != nil && variable().MatchString(w.value) {
		x.unexpanded(w)
		return true
	}
	if w.node != nil && slices.ContainsFunc(w.node.Parts, isUnquotedRoot) {
		f := Finding{
			Severity: Advice, Kind: "unquoted-variable", Message: w.text + " is not in quotes",
			Cost: "wherever the path has a space, " + cannotStart,
		}
		if strings.ContainsAny(w.value, " \t") {
			f.Severity, f.Cost = Fault, "the path has a space, so "+cannotStart
		}
		x.report("command", f, w.replace(doubleQuoted(w.text))...)
	}
	return x.File.Scope == settings.Project && !variable().MatchString(w.text) && x.checkPersonal(w)
}

func isUnquotedRoot(part syntax.WordPart) bool {
	param, ok := part.(*syntax.ParamExp)
	return ok && param.Param != nil && strings.HasPrefix(param.Param.Value, "CLAUDE_")
}

// doubleQuoted puts a path in one pair of quotes that lets variables through.
func doubleQuoted(text string) string {
	text = strings.NewReplacer(`"`, "", "'", "", `\ `, " ", `\$`, "$").Replace(text)
	if rest, ok := strings.CutPrefix(text, "~/"); ok {
		text = "$HOME/" + rest
	}
	return `"` + text + `"`
}

func (x *hookExam) unexpanded(w word) {
	match := variable().FindStringSubmatch(w.value)
	name := match[1]
	if name == "" {
		name = "HOME"
	}
	f := Finding{Severity: Fault, Kind: "unexpanded-variable", Cost: cannotStart}
	value, isSet := environ.Lookup(x.environment(), name)
	switch {
	case !isSet:
		f.Kind, f.Message = "unset-variable", "nothing sets "+name
		f.Remedy = "the project's root is $CLAUDE_PROJECT_DIR"
		x.report("command", f)
	case w.node != nil:
		f.Message = "the quotes in " + w.text + " keep the shell from expanding it"
		x.report("command", f, w.replace(doubleQuoted(w.text))...)
	default:
		f.Message = fmt.Sprintf(`with "args" there is no shell to expand %s; `+
			`only ${CLAUDE_PROJECT_DIR} and a plugin's two are filled in`, match[0])
		var edits []settings.Edit
		if name == "CLAUDE_PROJECT_DIR" || name == "CLAUDE_PLUGIN_ROOT" {
			edits = w.replace(strings.Replace(w.text, match[0], "${"+name+"}", 1))
		} else if name == "HOME" && x.File.Scope != settings.Project {
			edits = w.replace(strings.Replace(w.text, strings.TrimSuffix(match[0], "/"), value, 1))
		}
		x.report("command", f, edits...)
	}
}

// checkPersonal reports a path that exists on one person's machine only.
func (x *hookExam) checkPersonal(w word) (found bool) {
	inProject, isOurs := strings.CutPrefix(w.value, x.Settings.Project+"/")
	inHome, isHome := strings.CutPrefix(w.value, x.Settings.Home+"/")
	if !isOurs && !isHome && !personalPath().MatchString(w.value) {
		return false
	}
	if _, err := os.Stat(w.value); err == nil && !x.shared() {
		return false
	}
	// Someone else's checkout has the same files as this one.
	for rest, more := filepath.ToSlash(w.value), !isOurs && !isHome; more && !isOurs; {
		if _, rest, more = strings.Cut(rest, "/"); more {
			info, err := os.Stat(filepath.Join(x.Settings.Project, rest))
			inProject, isOurs = rest, err == nil && !info.IsDir()
		}
	}
	var edits []settings.Edit
	switch {
	case isOurs && w.node == nil:
		edits = w.replace("${CLAUDE_PROJECT_DIR}/" + inProject)
	case isOurs:
		edits = w.replace(`"$CLAUDE_PROJECT_DIR/` + inProject + `"`)
	case isHome && w.node != nil:
		edits = w.replace(`"$HOME/` + inHome + `"`)
	}
	x.report("command", Finding{
		Severity: Fault, Kind: "personal-path", Message: w.value + " is one person's path, in settings that are shared",
		Cost: "for everyone else " + cannotStart,
	}, edits...)
	return true
}
