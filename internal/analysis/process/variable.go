package process

import (
	"slices"

	"example.com/pawl/internal/analysis/lattice"
	"example.com/pawl/internal/analysis/record"
	"example.com/pawl/internal/analysis/value"
	"example.com/pawl/internal/effect"
)

// Variables are those that a call has set, each with the values that it may have. They
// are immutable, and the zero value is the environment from before the call.
type Variables struct {
	values   lattice.Map[lattice.Set[Binding]]
	exported lattice.Map[lattice.Set[Binding]] // those that may be, as a new program has them
	loaders  lattice.Map[bool]                 // the names that may be set, and make programs load code
}

// With returns the variables with one set to a value.
func (v Variables) With(name string, b Binding) Variables { return v.WithAny(name, lattice.One(b)) }

// WithAny returns the variables with one that may have any value of a set.
func (v Variables) WithAny(name string, values lattice.Set[Binding]) Variables {
	var exported lattice.Set[Binding]
	if slices.ContainsFunc(values.Members(), isExported) {
		for _, b := range values.Members() {
			if !b.Exported {
				b = inherited(name)
			}
			b.Attributes = 0
			exported = exported.Join(lattice.One(b), false)
		}
	}
	isSet := slices.ContainsFunc(values.Members(), func(b Binding) bool { return !b.Inherited })
	return Variables{
		values:   v.values.With(name, values),
		exported: v.exported.With(name, exported),
		loaders:  v.loaders.With(name, isSet && LoadsCode(name)),
	}
}

func isExported(b Binding) bool { return b.Exported }

// Any returns the values that a variable may have.
func (v Variables) Any(name string) lattice.Set[Binding] {
	if values := v.values.Get(name); values.Members() != nil {
		return values
	}
	return lattice.One(inherited(name))
}

// Attributes returns those that a variable has in any branch.
func (v Variables) Attributes(name string) (all Attributes) {
	for _, b := range v.values.Get(name).Members() {
		all |= b.Attributes
	}
	return all
}

// IsArray reports whether a variable may have several items.
func (v Variables) IsArray(name string) bool {
	return slices.ContainsFunc(v.values.Get(name).Members(), func(b Binding) bool { return len(b.Items) > 1 })
}

// IsSet reports whether the call may have set or unset a variable.
func (v Variables) IsSet(name string) bool { return v.values.Get(name).Members() != nil }

// IsExported reports whether the call may have exported a variable.
func (v Variables) IsExported(name string) bool { return v.exported.Get(name).Members() != nil }

// Join returns the variables after either of two branches. If the other adds nothing, it returns v.
func (v Variables) Join(other Variables, widen bool) Variables {
	joined := v
	for name := range v.values.Differences(other.values) {
		before := v.Any(name)
		if values := before.Join(other.Any(name), widen); values != before {
			joined = joined.WithAny(name, values)
		}
	}
	return joined
}

// After returns the variables in those runs that have passed an earlier point: one that the
// call had surely set by then does not have its inherited value.
func (v Variables) After(earlier Variables) Variables {
	later := v
	for name := range v.values.Differences(earlier.values) {
		if slices.ContainsFunc(earlier.Any(name).Members(), func(b Binding) bool { return b.Inherited }) {
			continue
		}
		var values lattice.Set[Binding]
		for _, b := range v.Any(name).Members() {
			if !b.Inherited {
				values = values.Join(lattice.One(b), false)
			}
		}
		later = later.WithAny(name, values)
	}
	return later
}

// Exported returns the variables that a new program starts with.
func (v Variables) Exported() Variables { return Variables{v.exported, v.exported, v.loaders} }

// Lookup returns the value of a variable. If it may have several, the statement is
// followed with each, and from here on the variable has the one that was picked.
func (proc *Process) Lookup(name string) Binding {
	values := proc.Vars.values.Get(name)
	if values.Members() != nil {
		b := record.Pick(proc.Record, values)
		if len(values.Members()) > 1 {
			proc.Vars = proc.Vars.With(name, b)
		}
		if !b.Inherited {
			return b
		}
	}
	if v, ok := proc.usual(name); ok {
		return Scalar(v)
	}
	return inherited(name)
}

// Getenv returns the text of a variable.
func (proc *Process) Getenv(name string) value.Value { return proc.Lookup(name).Value() }

// Setenv sets and exports a variable.
func (proc *Process) Setenv(name string, v value.Value) {
	proc.Vars = proc.Vars.With(name, Binding{Items: []value.Value{v}, Exported: true})
}

// An environment is what some exported variables mean for a new program.
type environment struct {
	of      lattice.Map[lattice.Set[Binding]]
	pairs   []string // NAME=value, for each value
	altered bool     // they may make it run other code, or are not certain
}

// environment returns NAME=value for each value that the call may have exported, and
// whether the variables may make a program run other code or are not certain. It goes on
// from its last answer, unless one of the variables in that has changed.
func (proc *Process) environment() (pairs []string, altered bool) {
	env, exported := &proc.lastEnvironment, proc.Vars.exported
	for name := range exported.Differences(env.of) {
		if env.of.Get(name).Members() != nil {
			*env = environment{}
			break
		}
	}
	for name := range exported.Differences(env.of) {
		proc.Record.Work += 64
		values := exported.Get(name).Members()
		for _, b := range values {
			if b.Exported {
				env.pairs = append(env.pairs, name+"="+b.Value().Text)
			}
			env.altered = env.altered || len(values) > 1 || mayNameCode(b.Value().Text)
		}
	}
	env.of = exported
	return slices.Clip(env.pairs), env.altered || !proc.Vars.loaders.IsEmpty()
}

// WholeEnvironment returns what env prints. A new container has only what it was given.
func (proc *Process) WholeEnvironment() value.Value {
	if proc.Remote != effect.Throwaway {
		return value.Opaque().Plus(value.Taint{Kind: effect.FromEnvironment, Name: "environment", Secret: true})
	}
	var given []value.Value
	for _, values := range proc.Vars.values.All() {
		for _, b := range values.Members() {
			given = append(given, b.Items...)
		}
	}
	return value.Opaque(given...)
}

func inherited(name string) Binding {
	taint := value.Taint{Kind: effect.FromVariable, Name: name, Secret: isSecretVariable(name)}
	return Binding{Items: []value.Value{{Text: effect.Hole, Taints: []value.Taint{taint}}}, Inherited: true}
}
