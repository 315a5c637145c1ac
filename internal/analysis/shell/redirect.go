package shell

import (
	"cmp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"example.com/pawl/internal/analysis/disk"
	"example.com/pawl/internal/analysis/lang/database"
	"example.com/pawl/internal/analysis/lattice"
	"example.com/pawl/internal/analysis/process"
	"example.com/pawl/internal/analysis/strs"
	"example.com/pawl/internal/analysis/value"
	"example.com/pawl/internal/effect"
	"example.com/pawl/internal/effect/site"
)

// A redirection is a file that a statement's output goes to.
type redirection struct {
	path   string
	mode   process.WriteMode
	stdout bool // it is descriptor 1 that goes there
}

// redirections are those of one statement.
type redirections struct {
	files []redirection
	out   *process.Stream // that standard output goes to
}

// redirected follows a statement with its redirections in place.
func (sh *shell) redirected(stmt *syntax.Stmt) flow {
	if len(stmt.Redirs) == 0 {
		return sh.command(stmt.Cmd)
	}
	proc := sh.here()
	in, out := proc.In, proc.Out
	rs := redirections{out: out}
	defer func(outer string) { sh.sharesOutput = outer }(sh.sharesOutput)
	for _, r := range stmt.Redirs {
		sh.redirect(r, &rs)
	}
	if sh.aborted {
		return nil
	}
	opener, printed := proc.Fork(), sh.save().out
	var result flow
	if slices.ContainsFunc(rs.files, func(f redirection) bool { return lacksFolder(proc, f.path) }) {
		result = sh.ends(lattice.Fails) // and the command does not run
		result[0].state.in = in
	}
	proc.Out = rs.out
	if stmt.Cmd == nil && proc.In != in && sh.isZsh() { // zsh shows the input of an empty command
		proc.Print(proc.Stdin())
	}
	if isBareExec(stmt) && rs.out != out { // all that the shell prints from here on
		proc.Print(value.Opaque())
	}
	inner := sh.compact(sh.command(stmt.Cmd))
	proc.Out = out

	for _, e := range inner {
		contents := []value.Value{{}}
		if rs.out != out {
			if rs.out != nil {
				rs.out.Printed = e.state.out
				contents, _ = opener.Outputs(rs.out)
			}
			e.state.out = printed
		}
		if !keepsInput(stmt) {
			e.state.in = in
		}
		for _, content := range contents {
			sh.restore(e.state)
			rs.write(opener, content)
			result = append(result, ending{e.exit, sh.save()})
		}
	}
	if len(inner) == 0 { // a command that never ends has emptied its files all the same
		rs.write(opener, value.Opaque())
	}
	proc.Record.Replayed = proc.Record.Replayed || len(result) > 1
	return result
}

// lacksFolder reports whether the folder of a file is not there.
func lacksFolder(proc *process.Process, p string) bool {
	f := proc.Resolve(p, true)
	return !site.IsVirtual(f.Path) && proc.Disk.KindOf(f.Child("..")) == site.Absent
}

// write puts a statement's output into its files.
func (rs redirections) write(opener *process.Process, output value.Value) {
	for _, f := range rs.files {
		content := value.Opaque()
		if f.stdout {
			content = opener.AfterEmptying(f.path, output)
		}
		if address, ok := socketAddress(f.path); ok {
			database.SendToCache(opener, content)
			opener.Connect(effect.ParseURL(address), content)
		} else {
			opener.Write(f.path, content, f.mode)
		}
	}
}

// socketAddress returns the HOST:PORT of a path such as /dev/tcp/HOST/PORT.
func socketAddress(p string) (string, bool) {
	if !strings.HasPrefix(p, "/dev/tcp/") && !strings.HasPrefix(p, "/dev/udp/") {
		return "", false
	}
	return strings.Replace(p[len("/dev/tcp/"):], "/", ":", 1), true
}

// isBareExec reports whether a statement is like exec >FILE, which redirects the shell itself.
func isBareExec(stmt *syntax.Stmt) bool {
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	return ok && len(call.Args) == 1 && call.Args[0].Lit() == "exec"
}

// keepsInput reports whether a statement is like exec <FILE.
func keepsInput(stmt *syntax.Stmt) bool {
	return isBareExec(stmt) &&
		slices.ContainsFunc(stmt.Redirs, func(r *syntax.Redirect) bool { return r.N == nil || r.N.Value == "0" })
}

func (sh *shell) redirect(r *syntax.Redirect, rs *redirections) {
	fd := ""
	if r.N != nil {
		fd = r.N.Value
	}
	if name, ok := strings.CutPrefix(fd, "{"); ok { // the shell picks a number
		fd = sh.proc.Record.NewName()
		sh.set(strings.TrimSuffix(name, "}"), value.Literal(fd))
	}
	switch r.Op {
	case syntax.Hdoc, syntax.DashHdoc:
		aborted := sh.aborted
		sh.open(fd, sh.heredoc(r))
		sh.aborted = aborted // an error here fails only the command
	case syntax.WordHdoc:
		sh.open(fd, value.Join([]value.Value{sh.text(r.Word), value.Literal("\n")}, ""))
	case syntax.RdrIn:
		sh.open(fd, sh.proc.Read(sh.target(r)))
	case syntax.RdrInOut:
		target := sh.target(r)
		sh.open(fd, sh.proc.Read(target))
		rs.files = append(rs.files, redirection{path: target, mode: process.Editing})
	case syntax.DplIn:
		if target := sh.target(r); target != "-" {
			sh.open(fd, sh.proc.Read(process.Descriptors+target))
		}
	default:
		sh.redirectOutput(r, cmp.Or(fd, "1"), rs)
	}
}

func (sh *shell) target(r *syntax.Redirect) string {
	return value.Join(sh.fields([]*syntax.Word{r.Word}), " ").Text
}

func (sh *shell) redirectOutput(r *syntax.Redirect, fd string, rs *redirections) {
	stdout := fd == "1"
	f := redirection{path: sh.target(r), mode: process.Overwriting, stdout: stdout}
	switch r.Op {
	case syntax.DplOut:
		if strings.Trim(f.path, "0123456789-") == "" {
			if f.path == "1" {
				sh.sharesOutput += " " + fd
			} else if stdout && !strs.OneOf(f.path, sh.sharesOutput) {
				rs.out = nil
			}
			return
		}
	case syntax.AppOut, syntax.AppAll, syntax.AppClob, syntax.AppAllClob:
		f.mode = process.Appending
	case syntax.RdrOut, syntax.RdrAll:
		if sh.noclobber {
			f.mode = process.Editing // it fails if the file is there
		}
	}
	if f.path == "!" {
		sh.isZsh() // where >! is one operator
	}
	if stdout {
		rs.out, sh.sharesOutput = &process.Stream{}, ""
	}
	rs.files = append(rs.files, f)
}

// open makes content the statement's input. A numbered descriptor also keeps
// it for the rest of the call, as it does after exec.
func (sh *shell) open(fd string, content value.Value) {
	sh.proc.In = &content
	if fd != "" && fd != "0" {
		f := sh.proc.Resolve(process.Descriptors+fd, true)
		sh.proc.Disk.Put(f, disk.Entry{Kind: site.Regular, Content: content, Fresh: true})
	}
}

// pipe follows two commands of a pipeline.
func (sh *shell) pipe(c *syntax.BinaryCmd) flow {
	proc := sh.here()
	outer, mustSucceed := sh.context, proc.MustSucceed
	sh.checked = sh.checked && sh.pipefail
	proc.MustSucceed = mustSucceed && sh.pipefail
	outputs, _ := sh.capture(func() flow {
		if c.Op == syntax.PipeAll {
			sh.sharesOutput = "2"
		}
		return sh.stmt(c.X)
	})
	sh.context, proc.MustSucceed = outer, mustSucceed

	var result flow
	start, first := sh.save(), len(proc.Record.Effects)
	for _, output := range outputs {
		sh.restore(start)
		proc.In = &output
		result = append(result, sh.lastOfPipeline(start, c.Y)...)
	}
	if len(outputs) > 1 {
		proc.Record.Replayed = true
		proc.Record.MayNotRun(first)
	}
	for i, e := range result {
		if e.jump == proceeding && e.status == lattice.Succeeds {
			result[i].status = lattice.Unsure // pipefail may be on
		}
	}
	return result
}

// lastOfPipeline follows the command that Bash runs in a subshell, and zsh in the shell itself.
func (sh *shell) lastOfPipeline(start state, stmt *syntax.Stmt) flow {
	run := func() flow { return sh.stmt(stmt) }
	if sh.zsh {
		result := run()
		for i := range result {
			result[i].state.in = start.in
		}
		return result
	}
	inner := sh.apart(run)
	var inPlace flow // lastpipe has no effect where there is job control
	if start.lastpipe {
		inPlace = slices.Clone(inner)
		for i := range inPlace {
			inPlace[i].state.in, inPlace[i].state.traps = start.in, start.traps
		}
	}
	if slices.ContainsFunc(inner, func(e ending) bool {
		s := &e.state
		return e.jump != proceeding ||
			s.vars != start.vars || s.dirs != start.dirs || s.args != start.args || s.functions != start.functions
	}) {
		sh.isZsh()
	}
	return append(leaveSubshell(start, sh.finish(inner)), inPlace...)
}
