package shell

import (
	"example.com/pawl/internal/analysis/lattice"
	"example.com/pawl/internal/analysis/process"
)

// This file has the scopes of variables. A call of a function opens a frame for its local
// variables, and so does a command for the assignments in front of it. Frames count from 1.

// A shadow is what a frame's variable hides until the frame ends.
type shadow struct {
	hidden lattice.Set[process.Binding]
	maybe  bool // in some branch the frame has no such variable
}

// shadowKey returns the key of a frame's variable. Keys sort from the outermost frame in.
func shadowKey(frame int, name string) string { return string(rune(frame)) + name }

func joinShadows(_ string, a, b shadow) shadow {
	return shadow{a.hidden.Join(b.hidden, false), a.maybe || b.maybe || a == shadow{} || b == shadow{}}
}

// outside returns the values that the variable may have once it is no longer the frame's.
func (s shadow) outside(inside lattice.Set[process.Binding]) lattice.Set[process.Binding] {
	if s.maybe {
		return s.hidden.Join(inside, false)
	}
	return s.hidden
}

// inFrame follows code in a new frame, and then gives back what its variables hid.
func (sh *shell) inFrame(run func() flow) flow {
	sh.frame++
	result, prefix := run(), shadowKey(sh.frame, "")
	sh.frame--
	for i := range result {
		s := &result[i].state
		for key, local := range s.shadowed.Prefixed(prefix) {
			if name := key[len(prefix):]; result[i].jump != exiting { // a trap still sees the frame's variables
				s.vars = s.vars.WithAny(name, local.outside(s.vars.Any(name)))
			}
			s.shadowed = s.shadowed.With(key, shadow{})
		}
	}
	return result
}

// hide makes a variable a frame's own, and reports whether it was not yet.
func (sh *shell) hide(frame int, name string) bool {
	key := shadowKey(frame, name)
	isNew := sh.shadowed.Get(key) == shadow{}
	if isNew {
		sh.shadowed = sh.shadowed.With(key, shadow{hidden: sh.proc.Vars.Any(name)})
	}
	return isNew
}

// unsetVariable follows unset NAME. If the variable is that of a caller's frame, Bash
// brings back the one that it hid.
func (sh *shell) unsetVariable(name string) {
	sh.bind(name, process.Binding{})
	for frame := sh.frame; frame > 0; frame-- {
		key := shadowKey(frame, name)
		local := sh.shadowed.Get(key)
		if local == (shadow{}) {
			continue
		}
		if frame != sh.functionFrame && !sh.isZsh() {
			sh.proc.Vars = sh.proc.Vars.WithAny(name, local.outside(sh.proc.Vars.Any(name)))
			sh.shadowed = sh.shadowed.With(key, shadow{})
		}
		if !local.maybe {
			return
		}
	}
}

// setGlobal follows declare -g, which has just changed a variable from some values. If a frame
// has one of that name, Bash changes the hidden one instead, and zsh does not.
func (sh *shell) setGlobal(name string, before lattice.Set[process.Binding]) {
	for frame := 1; frame <= sh.frame; frame++ {
		key, after := shadowKey(frame, name), sh.proc.Vars.Any(name)
		if local := sh.shadowed.Get(key); local != (shadow{}) {
			sh.shadowed = sh.shadowed.With(key, shadow{local.hidden.Join(after, false), local.maybe})
			sh.proc.Vars = sh.proc.Vars.WithAny(name, before.Join(after, false))
			return
		}
	}
}

// globals returns the variables as they are outside every frame.
func (sh *shell) globals() process.Variables {
	vars := sh.proc.Vars
	for frame := sh.frame; frame > 0; frame-- {
		prefix := shadowKey(frame, "")
		for key, local := range sh.shadowed.Prefixed(prefix) {
			vars = vars.WithAny(key[len(prefix):], local.hidden)
		}
	}
	return vars
}
