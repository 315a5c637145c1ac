package shell

import (
	"fmt"
	"slices"
	"strconv"

	"mvdan.cc/sh/v3/syntax"

	"example.com/pawl/internal/analysis/process"
	"example.com/pawl/internal/analysis/record"
	"example.com/pawl/internal/analysis/value"
	"example.com/pawl/internal/effect"
)

// maxFields is how many words a command or an array may have.
const maxFields = 10 * record.MaxWords

// lookup returns the value of a parameter: a variable, an argument or one of the shell's own.
func (sh *shell) lookup(name string) process.Binding {
	switch name {
	case "0", "BASH_SOURCE":
		if sh.name != "" {
			return process.Scalar(value.Literal(sh.name))
		}
	case "?":
		return process.Scalar(sh.statusValue())
	case "SECONDS", "RANDOM", "LINENO", "_": // which the shell keeps changing
		return process.Scalar(value.Opaque())
	case "PWD":
		return sh.here().Lookup(name)
	case "@", "*":
		args := pick(sh, &sh.args)
		return process.Binding{Items: args.items, Inherited: args.open}
	case "#":
		if args := pick(sh, &sh.args); !slices.ContainsFunc(args.items, isUnknown) {
			return process.Scalar(value.Literal(strconv.Itoa(len(args.items))))
		}
		return process.Scalar(value.Opaque())
	}
	if name == "" || name[0] < '1' || name[0] > '9' {
		return sh.proc.Lookup(sh.referent(name))
	}
	n, _ := strconv.Atoi(name) // one that is too large becomes the largest
	args := pick(sh, &sh.args)
	if args.open || n > len(args.items) && slices.ContainsFunc(args.items, isUnknown) { // which may be several words
		return process.Binding{Items: []value.Value{value.Opaque(args.items...)}, Inherited: args.open}
	}
	return process.Binding{Items: args.items[min(max(n, 1)-1, len(args.items)):min(n, len(args.items))]}
}

func isUnknown(v value.Value) bool { return v.Text == effect.Hole }

func (sh *shell) get(name string) value.Value { return sh.lookup(name).Value() }

// set gives a variable a value, and leaves it exported if it may have been.
func (sh *shell) set(name string, items ...value.Value) {
	sh.bind(name, process.Binding{Items: items, Exported: sh.allexport || sh.proc.Vars.IsExported(name)})
}

func (sh *shell) assign(a *syntax.Assign) {
	switch {
	case a.Name == nil:
	case a.Array != nil || a.Index != nil:
		sh.assignArray(a)
	case sh.proc.Vars.IsArray(a.Name.Value) && !sh.isZsh(): // Bash sets the first item, and keeps the others
		old := sh.lookup(a.Name.Value)
		sh.proc.Record.Spend(64 * len(old.Items))
		sh.bind(a.Name.Value, old.With("0", sh.assignedValue(a)))
	default:
		sh.set(a.Name.Value, sh.assignedValue(a))
	}
}

// assignedValue returns what NAME=word or NAME+=word gives a variable.
func (sh *shell) assignedValue(a *syntax.Assign) value.Value {
	v := sh.text(a.Value)
	sh.trace(v)
	switch {
	case !a.Append:
		return v
	case sh.attributesOf(a.Name.Value)&process.Converting != 0: // where it may be a sum
		return value.Opaque(sh.get(a.Name.Value), v)
	}
	return value.Join([]value.Value{sh.get(a.Name.Value), v}, "")
}

func (sh *shell) assignArray(a *syntax.Assign) {
	var array process.Binding
	if a.Append || a.Index != nil {
		if old := sh.lookup(a.Name.Value); !old.Inherited {
			array = old
		}
	}
	array.IsArray, array.Exported = true, false
	elements := []*syntax.ArrayElem{{Index: a.Index, Value: a.Value}}
	if a.Array != nil {
		elements = a.Array.Elems
	}
	r := sh.proc.Record
	for _, element := range elements {
		if element.Index != nil {
			key, item := sh.assignedKey(a.Name.Value, element.Index), sh.text(element.Value)
			if i, _ := array.Index(key); i >= 0 {
				r.Spend(64 * len(array.Items)) // which are copied
				if a.Append && a.Index != nil {
					item = value.Join([]value.Value{array.Items[i], item}, "")
				}
			}
			array = array.With(key, item)
		} else if element.Value != nil {
			for _, item := range sh.fields([]*syntax.Word{element.Value}) {
				array = array.Plus(item)
				r.Work += 64
			}
		}
		if len(array.Items) > maxFields {
			r.GiveUp(fmt.Sprintf("more than %d words", maxFields))
		}
		if r.Stopped {
			break
		}
	}
	sh.bind(a.Name.Value, array)
}

// assignedKey returns the key that a subscript sets. Keys count from 0, and zsh's subscripts from 1.
func (sh *shell) assignedKey(name string, x syntax.ArithmExpr) string {
	key := sh.index(name, x)
	if n, err := strconv.Atoi(key); err == nil && n > 0 && sh.isZsh() {
		return strconv.Itoa(n - 1)
	}
	return key
}

// index returns the text of a subscript of an array. Unless that is associative, it is arithmetic.
func (sh *shell) index(name string, x syntax.ArithmExpr) string {
	isText := sh.attributesOf(sh.referent(name))&process.Associative != 0
	word, isWord := x.(*syntax.Word)
	switch {
	case isWord:
		key := sh.text(word)
		if isText || !syntax.ValidName(key.Text) {
			return key.Text
		}
		return sh.number(key).Certain()
	case isText:
		sh.arithmetic(x)
		return effect.Hole
	}
	return sh.calculate(x).Certain()
}
