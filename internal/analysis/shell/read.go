package shell

import (
	"slices"
	"strings"
	"unicode/utf8"

	"example.com/pawl/internal/analysis/lattice"
	"example.com/pawl/internal/analysis/process"
	"example.com/pawl/internal/analysis/value"
	"example.com/pawl/internal/effect"
)

// This file has the builtins that set or unset variables by name.

// A reading is what read, mapfile or readarray is told to do.
type reading struct {
	names   []string
	array   bool
	raw     bool         // a backslash is no escape
	partial bool         // it stops at a count or a delimiter, and not at the end of a line
	input   *value.Value // if it is not standard input
}

func (sh *shell) readOptions(name string, args []value.Value) reading {
	r := reading{array: name != "read", raw: name != "read"}
	for i := 0; i < len(args); i++ {
		text := args[i].Text
		r.raw = r.raw || strings.HasPrefix(text, "-") && strings.Contains(text, "r")
		switch {
		case !strings.HasPrefix(text, "-"):
			r.names = append(r.names, text)
		case strings.HasSuffix(text, "u") && i+1 < len(args):
			i++
			r.input = new(sh.proc.Read(process.Descriptors + args[i].Text))
		case name == "read" && strings.ContainsAny(text[len(text)-1:], "dnNpt"), text == "-d":
			i++
			cuts := strings.ContainsAny(text[len(text)-1:], "dnN") && i < len(args) && args[i].Text != ""
			r.partial = r.partial || cuts
		case strings.HasSuffix(text, "a") || strings.HasSuffix(text, "A"):
			r.array = true
		}
	}
	if len(r.names) == 0 {
		r.names = []string{"REPLY"}
		if name != "read" {
			r.names[0] = "MAPFILE"
		}
	}
	return r
}

func (sh *shell) read(name string, args []value.Value) flow {
	r, in := sh.readOptions(name, args), value.Opaque()
	if r.input != nil {
		in = *r.input
	} else if sh.proc.In != nil {
		in = *sh.proc.In
	}
	in = in.Stored()
	if r.partial {
		in = value.Opaque(in)
	}
	text, separators := in.String(), "\n"
	if name == "read" {
		line, rest, _ := strings.Cut(text, "\n")
		if effect.HasHole(line) { // which may be several lines
			rest = effect.Hole
		} else if in.IsSelection() {
			rest = text
		}
		if r.input == nil && sh.proc.In != nil {
			sh.proc.In = new(in.With(rest))
		}
		if in.IsSelection() { // in which any line may come next
			line = sh.choose(append(in.AnyLine(), in.With(line))).Text
		}
		if !r.raw && strings.Contains(line, `\`) {
			line = effect.Hole
		}
		text, separators = line, sh.get("IFS").Text
	}
	most := len(r.names)
	if r.array {
		most = maxFields
	}
	items := in.Each(splitLine(text, separators, most))
	for i, variable := range r.names {
		switch open := len(r.names) > 1 && effect.HasHole(text); {
		case r.array:
			sh.set(variable, value.Fewer(items)...)
		case open && i == 0 && separators == "=":
			sh.set(variable, value.Opaque(in).Without(value.IsSecretAfter("=")))
		case open:
			sh.set(variable, value.Opaque(in))
		default:
			sh.set(variable, value.Join(items[min(i, len(items)):min(i+1, len(items))], ""))
		}
	}
	return sh.ends(lattice.Unsure)
}

// splitLine cuts a line into fields as read does. The last of the most that it makes has the rest of the line.
func splitLine(line, separators string, most int) []string {
	blanks := strings.Map(func(r rune) rune {
		if r > ' ' {
			return -1
		}
		return r
	}, separators)
	var fields []string
	for line = strings.Trim(line, blanks); line != ""; {
		end := strings.IndexAny(line, separators)
		if end < 0 {
			return append(fields, line)
		}
		rest := strings.TrimLeft(line[end:], blanks)
		if first, size := utf8.DecodeRuneInString(rest); strings.ContainsRune(separators, first) {
			rest = strings.TrimLeft(rest[size:], blanks)
		}
		if len(fields) == most-1 && rest != "" {
			return append(fields, line)
		}
		fields, line = append(fields, line[:end]), rest
	}
	return fields
}

func (sh *shell) getopts(_ string, args []value.Value) flow {
	if len(args) < 2 {
		return sh.ends(lattice.Fails)
	}
	given := args[2:]
	if len(given) == 0 {
		given = pick(sh, &sh.args).items
	}
	sh.set(args[1].Text, value.Opaque())
	sh.forget("OPTIND")
	if len(given) == 0 || !strings.HasPrefix(given[0].Text, "-") && !effect.HasHole(given[0].Text) {
		return sh.ends(lattice.Fails)
	}
	sh.set("OPTARG", value.Opaque(given...))
	return sh.ends(lattice.Unsure)
}

func (sh *shell) unset(_ string, args []value.Value) flow {
	functions := slices.ContainsFunc(args, func(arg value.Value) bool { return arg.Text == "-f" })
	for _, arg := range value.OperandsOf(args) {
		switch name, _, indexed := strings.Cut(arg.Text, "["); {
		case functions:
			sh.functions = sh.functions.With(name, lattice.Set[function]{})
		case indexed:
			sh.set(name, value.Opaque(sh.proc.Lookup(name).Items...))
		default:
			sh.unsetVariable(name)
			if meanings := sh.functions.Get(name); meanings.Members() != nil { // if no variable has the name
				sh.functions = sh.functions.With(name, joinFunctions(name, meanings, lattice.Set[function]{}))
			}
		}
	}
	return sh.ends(lattice.Succeeds)
}

// printToVariable follows printf -v NAME.
func (sh *shell) printToVariable(name string, args []value.Value) flow {
	argv := slices.Concat([]value.Value{value.Literal(name)}, args[2:])
	outputs, _ := sh.capture(func() flow { return sh.program(argv) })
	sh.set(args[1].Text, sh.choose(outputs).Stored())
	return sh.ends(lattice.Unsure)
}
