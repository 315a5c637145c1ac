package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"example.com/pawl/internal/analysis/disk"
	"example.com/pawl/internal/analysis/lattice"
	"example.com/pawl/internal/analysis/process"
	"example.com/pawl/internal/analysis/strs"
	"example.com/pawl/internal/analysis/value"
	"example.com/pawl/internal/effect"
	"example.com/pawl/internal/effect/site"
)

// capture follows code in a subshell, and returns each text that it may print. If there
// are too many, exact is false, and the one text has all that any branch prints.
func (sh *shell) capture(run func() flow) (outputs []value.Value, exact bool) {
	outer, out, stream := sh.save(), sh.proc.Out, &process.Stream{}
	defer func(outer string) { sh.sharesOutput = outer }(sh.sharesOutput)
	sh.proc.Out, sh.sharesOutput = stream, ""
	if sh.resume(sh.subshell(run)) {
		outer.disk = sh.proc.Disk.Overlay
	} else { // it never ends, but its reader may
		stream.Printed = process.Printed{}.Join(stream.Printed, true)
	}
	sh.proc.Out = out
	sh.restore(outer)
	return sh.proc.Outputs(stream)
}

// choose returns one of several values. The statement is followed with each.
func (sh *shell) choose(values []value.Value) value.Value {
	if i, ok := sh.proc.Record.Choose(len(values)); ok {
		return values[i]
	}
	return value.Opaque(values...)
}

// substitute returns the output of $(...). If split is set, it will be split into words.
func (sh *shell) substitute(p *syntax.CmdSubst, split bool) value.Value {
	sh.substitutions++
	outputs, exact := sh.capture(func() flow {
		if word := fileToRead(p); word != nil {
			sh.proc.Print(sh.here().Read(sh.text(word).Text))
			return sh.ends(lattice.Unsure)
		}
		sh.errexit, sh.checked = false, false
		return sh.optional(func() flow { return sh.list(p.Stmts) })
	})
	output := sh.choose(outputs)
	switch {
	case !exact && !split:
		return value.Opaque(output).Stored()
	case output.Sure:
		return value.Literal(output.String())
	}
	output = output.With(strings.TrimRight(output.String(), "\n")).Stored().Guessed()
	if output.IsSelection() && !split && strings.Contains(output.Text, "\n") {
		return sh.choose(append(output.AnyLine(), output))
	}
	return output
}

// fileToRead returns the word in $(<FILE), or nil.
func fileToRead(p *syntax.CmdSubst) *syntax.Word {
	if len(p.Stmts) != 1 || p.Stmts[0].Cmd != nil || len(p.Stmts[0].Redirs) != 1 {
		return nil
	}
	if r := p.Stmts[0].Redirs[0]; r.Op == syntax.RdrIn {
		return r.Word
	}
	return nil
}

// processFile returns the name of the pipe that <(...) or >(...) stands for.
func (sh *shell) processFile(p *syntax.ProcSubst) string {
	pipe := effect.File{Path: process.Descriptors + sh.proc.Record.NewName(), Remote: sh.proc.Remote}
	if p.Op != syntax.CmdOut {
		outputs, _ := sh.capture(func() flow { return sh.optional(func() flow { return sh.list(p.Stmts) }) })
		sh.proc.Disk.Put(pipe, disk.Entry{Kind: site.Regular, Content: sh.choose(outputs)})
		return pipe.Path
	}
	reader := *sh
	reader.proc = sh.proc.Fork()
	reader.proc.MustSucceed = false
	sh.proc.Disk.Put(pipe, disk.Entry{Feeds: func(in value.Value) {
		reader.proc.In = &in
		reader.resume(reader.subshell(func() flow { return reader.list(p.Stmts) }))
	}})
	return pipe.Path
}

// heredoc expands the body of a here-document.
func (sh *shell) heredoc(r *syntax.Redirect) value.Value {
	if r.Hdoc == nil {
		return value.Value{}
	}
	delimiter := r.Word.Lit()
	quoted := delimiter == "" || strings.Contains(delimiter, `\`)
	e := expansion{shell: sh}
	for _, part := range r.Hdoc.Parts {
		if lit, ok := part.(*syntax.Lit); !ok {
			e.part(part, true)
		} else if quoted {
			e.source(lit.Value, true)
		} else {
			e.source(strs.Unescape(lit.Value, "$`\\"), true)
		}
	}
	body := e.current.Value()
	if r.Op == syntax.DashHdoc {
		var b strings.Builder
		for line := range strings.Lines(body.Text) {
			b.WriteString(strings.TrimLeft(line, "\t"))
		}
		body.Text = b.String()
	}
	return body
}
