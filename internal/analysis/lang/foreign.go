package lang

import (
	"path"
	"strings"

	"example.com/pawl/internal/analysis/lang/database"
	"example.com/pawl/internal/analysis/lang/query"
	"example.com/pawl/internal/analysis/lang/script"
	"example.com/pawl/internal/analysis/process"
	"example.com/pawl/internal/analysis/value"
	"example.com/pawl/internal/effect"
)

// A reader turns what a script in another language than the shell's does into effects.
type reader struct {
	*process.Process
	pasted []value.Taint // the secrets that the shell has put into the code
}

func (r reader) scan(language script.Language, code Code) {
	text := code.Text.String()
	if strings.Trim(text, effect.Hole+" \t\n") == "" && text != "" {
		r.UnknownCode(code.Text)
		return
	}
	if !r.MayFollow(text) {
		return
	}
	r.Gap(effect.GapCode, "only the plain calls in "+code.Language+" code are read")
	p := script.Program{Language: language, Source: value.Mark(text)}
	p.IsSet = func(name string) bool { return r.Vars.IsExported(name) || !r.TakesDefault(name) }
	if code.File != "" {
		p.Path = effect.Native(r.Resolve(code.File, true).Path)
	}
	for _, arg := range code.Args {
		p.Args = append(p.Args, script.Text(value.Mark(arg.Text)))
	}
	// Which hole holds a secret can be told only if all do.
	given := value.Join(append([]value.Value{code.Text.With(text)}, code.Args...), "")
	pasted := given.Without(func(o value.Taint) bool { return !o.Secret })
	if len(pasted.Taints) >= strings.Count(given.Text, effect.Hole) && len(pasted.Taints) > 0 {
		p.Pasted = value.HoleMark
	}
	actions, err := script.Scan(p)
	if err != nil {
		r.Record.GiveUp("a script that is too intricate (" + err.Error() + ")")
	}
	sub := reader{r.Fork(), pasted.Taints}
	sub.MustSucceed, sub.In = false, nil
	sub.Depth++
	for _, action := range actions {
		switch {
		case action.Op == script.RunInput && r.In != nil:
			FollowInput(r.Process, Code{Language: code.Language})
		case action.Op == script.RunFile:
			name := sub.spell(action.Target)
			if text, ok := sub.LoadScript(name); ok {
				Follow(sub.Process, Code{Language: code.Language, Text: text, File: name.Text, Args: code.Args})
			}
		case sub.Record.Spend(0):
			sub.perform(action)
		}
	}
	r.Print(value.Opaque(r.Stdin()))
}

func (r reader) perform(a script.Action) {
	target := r.spell(a.Target)
	switch a.Op {
	case script.Shell:
		Shell(r.startedBy(a), value.Value{Text: value.Unmark(a.Target.String()), Taints: r.pasted})
	case script.Exec:
		var argv []value.Value
		for _, word := range a.Argv {
			argv = append(argv, r.expandPath(word)...)
		}
		r.startedBy(a).Run(argv)
	case script.Chdir:
		r.Dir = path.Clean(r.Absolute(target.Text))
	case script.Print:
		r.Print(r.gather(a.Sources))
	case script.Connect, script.Send:
		r.Connect(effect.ParseURL(target.Text), r.gather(a.Sources))
	case script.RunRemote:
		r.UnknownCode(value.Download(target.Text))
	case script.SQL:
		if a.To == nil || !database.IsDisposable(r.Process, r.spell(a.To).Text) {
			database.Follow(r.Process, query.SQL(query.Standard, a.Target.String()))
		}
	case script.Mongo:
		database.Follow(r.Process, query.Mongo(a.Target.String()))
	case script.Redis:
		database.Follow(r.Process, query.Redis(a.Target.String()))
	default:
		for _, p := range r.expandPath(a.Target) {
			r.performOnFile(a, p.Text)
		}
	}
}

func (r reader) performOnFile(a script.Action, p string) {
	switch a.Op {
	case script.Delete:
		r.Remove(p, a.Recursive)
	case script.Move:
		r.Move(p, r.Into(p, r.spell(a.To).Text))
	case script.Copy:
		r.Copy(p, r.Into(p, r.spell(a.To).Text), process.Overwriting)
	case script.Overwrite:
		r.Write(p, value.Opaque(), process.Overwriting)
	case script.Edit:
		r.Write(p, value.Opaque(), process.Editing)
	case script.Read:
		r.Read(p)
	}
}

// startedBy returns the process of a command that a script starts.
func (r reader) startedBy(a script.Action) *process.Process {
	sub := r.Fork()
	if a.Dir != nil {
		sub.Dir = path.Clean(r.Absolute(r.spell(a.Dir).Text))
	}
	if a.Captured {
		sub.Out = &process.Stream{}
	}
	return sub
}

func (r reader) gather(sources []script.Source) value.Value {
	var parts []value.Value
	for _, s := range sources {
		switch {
		case s.File != nil:
			for _, p := range r.expandPath(s.File) {
				parts = append(parts, r.Disk.Content(r.Resolve(p.Text, true)))
			}
		case s.Pasted:
			parts = append(parts, value.Value{Taints: r.pasted})
		case s.Variable != "":
			parts = append(parts, r.Getenv(s.Variable))
		default:
			parts = append(parts, r.WholeEnvironment())
		}
	}
	return value.Opaque(parts...)
}

func (r reader) fieldOf(v script.Value) value.Word {
	var f value.Word
	for _, part := range v {
		p := value.Piece{Text: value.Unmark(part.Text), Quoted: part.Kind != script.Glob}
		switch part.Kind {
		case script.Env:
			variable := r.Getenv(part.Text)
			p.Text, f.Taints = variable.Text, value.Merge(f.Taints, variable.Taints)
		case script.Temp:
			p.Text = "/tmp/tmp.script"
		case script.Unknown:
			p.Text = effect.Hole
		}
		f.Pieces = append(f.Pieces, p)
	}
	return f
}

func (r reader) spell(v script.Value) value.Value { return r.fieldOf(v).Value() }

func (r reader) expandPath(v script.Value) []value.Value {
	f := r.fieldOf(v)
	if f.Wild() {
		return r.Glob(f, false)
	}
	return []value.Value{f.Value()}
}
