package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"example.com/pawl/internal/analysis/lattice"
	"example.com/pawl/internal/analysis/process"
	"example.com/pawl/internal/analysis/value"
	"example.com/pawl/internal/effect"
)

// maxReferences is how many variables in a row may each stand for the next, as in Bash.
const maxReferences = 8

// A declaration is one variable that export, local, declare or their kin is given.
type declaration struct {
	name  string
	value *value.Value   // if it is given a single one
	array *syntax.Assign // if it is given an array or an item of one
}

// declarations are the arguments of one such command.
type declarations struct {
	flags string
	list  []declaration
}

// declare follows export, local, declare and their kin, which expand all their words before they set any variable.
func (sh *shell) declare(c *syntax.DeclClause) lattice.Status {
	loadsCode := func(a *syntax.Assign) bool { return a.Name != nil && process.LoadsCode(a.Name.Value) }
	sh.started([]string{c.Variant.Value}, !slices.ContainsFunc(c.Args, loadsCode))
	var ds declarations
	for _, a := range c.Args {
		if a.Name != nil {
			ds.list = append(ds.list, sh.declarationOf(a))
			continue
		}
		words := sh.fields([]*syntax.Word{a.Value})
		sh.trace(words...)
		ds.add(words)
	}
	return sh.declareAll(c.Variant.Value, ds.flags, ds.list)
}

// declareWords follows the same commands where the parser cannot tell them, as after "command".
func (sh *shell) declareWords(kind string, args []value.Value) flow {
	var ds declarations
	ds.add(args)
	return sh.ends(sh.declareAll(kind, ds.flags, ds.list))
}

func (ds *declarations) add(words []value.Value) {
	for _, word := range words {
		switch name, text, hasValue := strings.Cut(word.Text, "="); {
		case strings.HasPrefix(word.Text, "-"):
			ds.flags += word.Text
		case hasValue:
			ds.list = append(ds.list, declaration{name: name, value: new(word.With(text))})
		default:
			ds.list = append(ds.list, declaration{name: name})
		}
	}
}

func (sh *shell) declareAll(kind, flags string, declared []declaration) lattice.Status {
	switch {
	case strings.ContainsAny(flags, "fF"):
		sh.exportsFunctions = sh.exportsFunctions || kind == "export" || strings.Contains(flags, "x")
		return lattice.Unsure
	case declared == nil && kind != "local":
		sh.proc.Print(sh.proc.WholeEnvironment())
	}
	for _, d := range declared {
		if effect.HasHole(d.name) {
			sh.proc.Gap(effect.GapCode, "which variables `"+kind+"` sets is not known")
		} else if syntax.ValidName(d.name) {
			sh.declareOne(kind, flags, d)
		}
	}
	if strings.Contains(flags, "p") { // which also tests whether a variable is set
		return lattice.Unsure
	}
	return lattice.Succeeds
}

func (sh *shell) declarationOf(a *syntax.Assign) declaration {
	d := declaration{name: a.Name.Value}
	switch {
	case a.Naked:
	case a.Array != nil || a.Index != nil:
		d.array = a
	default:
		d.value = new(sh.assignedValue(a))
	}
	return d
}

func (sh *shell) declareOne(kind, flags string, d declaration) {
	isLocal := sh.functionFrame > 0 && kind != "export" && kind != "readonly" && !strings.ContainsAny(flags, "gp")
	hides := isLocal && sh.hide(sh.functionFrame, d.name)
	if strings.Contains(flags, "g") {
		defer sh.setGlobal(d.name, sh.proc.Vars.Any(d.name))
	}
	if kind != "export" && strings.Contains(flags, "n") {
		reference := process.Binding{Attributes: process.Reference}
		if d.value != nil {
			reference.Items = []value.Value{*d.value}
		}
		sh.proc.Vars = sh.proc.Vars.With(d.name, reference)
		return
	}
	if hides && sh.attributesOf(d.name)&process.ReadOnly == 0 {
		sh.mark(d.name, func(b *process.Binding) { b.Attributes = 0 })
	}
	if strings.Contains(flags, "A") {
		sh.mark(d.name, func(b *process.Binding) { b.Attributes |= process.Associative })
	}
	if strings.ContainsAny(flags, "ilu") {
		sh.mark(d.name, func(b *process.Binding) { b.Attributes |= process.Converting })
	}
	switch {
	case d.array != nil:
		sh.assignArray(d.array)
	case d.value != nil:
		sh.set(d.name, *d.value)
	case strings.Contains(flags, "p"):
		sh.proc.Print(sh.get(d.name))
	case hides:
		sh.set(d.name)
	}
	if kind == "export" || strings.Contains(flags, "x") {
		exported := kind != "export" || !strings.Contains(flags, "n")
		sh.mark(d.name, func(b *process.Binding) { b.Exported = exported && !b.Inherited })
	}
	if kind == "readonly" || strings.Contains(flags, "r") {
		sh.mark(d.name, func(b *process.Binding) { b.Attributes |= process.ReadOnly })
	}
}

// mark changes each value that a variable may have.
func (sh *shell) mark(name string, change func(*process.Binding)) {
	var marked lattice.Set[process.Binding]
	for _, b := range sh.proc.Vars.Any(name).Members() {
		change(&b)
		marked = marked.Join(lattice.One(b), false)
	}
	sh.proc.Vars = sh.proc.Vars.WithAny(name, marked)
}

// attributesOf returns the attributes that a variable has in any branch.
func (sh *shell) attributesOf(name string) process.Attributes { return sh.proc.Vars.Attributes(name) }

// referent returns the variable that a name stands for after declare -n, or else the name itself.
func (sh *shell) referent(name string) string {
	for range maxReferences {
		if sh.attributesOf(name)&process.Reference == 0 {
			break
		}
		b := sh.proc.Lookup(name)
		if b.Attributes&process.Reference == 0 {
			break
		}
		if !syntax.ValidName(b.Value().Text) {
			sh.proc.Gap(effect.GapCode, "which variable $"+name+" stands for is not known")
			return effect.Hole
		}
		name = b.Value().Text
	}
	return name
}

// bind gives a variable a new value, as far as its attributes let it.
func (sh *shell) bind(name string, b process.Binding) {
	if name = sh.referent(name); name == effect.Hole {
		return
	}
	attributes := sh.attributesOf(name)
	if attributes&process.Converting != 0 && len(b.Items) > 0 {
		if _, isInteger := parseInteger(b.Value().Text); !isInteger || len(b.Items) > 1 {
			b = process.Binding{Items: []value.Value{value.Opaque(b.Items...)}, Exported: b.Exported}
		}
	}
	b.Attributes = attributes &^ (process.ReadOnly | process.Reference)
	if attributes&process.ReadOnly == 0 {
		sh.proc.Vars = sh.proc.Vars.With(name, b)
		return
	}
	sh.mayAbort = true // the error ends some shells, and Bash goes on with the old value
	sh.mark(name, func(old *process.Binding) {
		if old.Attributes&process.ReadOnly == 0 {
			*old = b
		}
	})
}
