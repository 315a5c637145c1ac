package model

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"os"
	"path"
	"strings"

	"example.com/pawl/internal/analysis/disk"
	"example.com/pawl/internal/analysis/lattice"
	"example.com/pawl/internal/analysis/process"
	"example.com/pawl/internal/analysis/strs"
	"example.com/pawl/internal/analysis/value"
	"example.com/pawl/internal/effect"
	"example.com/pawl/internal/effect/program"
	"example.com/pawl/internal/effect/site"
)

// This file has the programs whose output can be told, and so followed further.

func (c invocation) echo() {
	args, escapes, end := c.Argv[1:], false, "\n"
	isOption := func(word string) bool { return len(word) > 1 && word[0] == '-' && strings.Trim(word[1:], "neE") == "" }
	for ; len(args) > 0 && isOption(args[0].Text); args = args[1:] {
		escapes = escapes || strings.Contains(args[0].Text, "e")
		if strings.Contains(args[0].Text, "n") {
			end = ""
		}
	}
	v := value.Join(args, " ")
	if escapes {
		v.Text = strs.DecodeEscapes(v.Text)
	}
	c.Print(v.With(v.Text + end))
	c.Status = lattice.Succeeds
}

func (c invocation) printf() {
	c.Print(format(value.OperandsOf(c.Argv[1:])))
	c.Status = lattice.Succeeds
}

// format follows printf, whose format is used again until the arguments are spent.
func format(args []value.Value) value.Value {
	if len(args) == 0 {
		return value.Value{}
	}
	result, rest := value.Opaque(args...), args[1:]
	var b strings.Builder
	for left := -1; left != len(rest) && (left < 0 || len(rest) > 0); {
		left = len(rest)
		for text := args[0].Text; text != ""; {
			plain, directive, found := strings.Cut(text, "%")
			b.WriteString(strs.DecodeEscapes(plain))
			end := len(directive) - len(strings.TrimLeft(directive, "-+ #.*0123456789"))
			if !found || end == len(directive) {
				break
			}
			switch text = directive[end+1:]; {
			case directive[end] == '%':
				b.WriteByte('%')
			case len(rest) > 0 && directive[end] == 'b':
				b.WriteString(strs.DecodeEscapes(rest[0].Text))
				rest = rest[1:]
			case len(rest) > 0 && end == 0 && strings.ContainsAny(directive[:1], "sdq"):
				b.WriteString(rest[0].Text)
				rest = rest[1:]
			case len(rest) > 0: // which is padded, cut or converted
				b.WriteString(effect.Hole)
				rest = rest[1:]
			}
			if b.Len() > value.MaxValue {
				return result
			}
		}
	}
	return result.With(b.String())
}

// cat also serves a program that prints some of the lines that cat would.
func (c invocation) cat() {
	v := value.Join(c.Input(), "")
	if strs.IsGlimpse(c.Value("--bytes")) && !c.Has("--lines") {
		v = value.Opaque(v).Without(value.IsSecret)
	}
	if c.Name == "cat" && len(c.Options) == 0 {
		c.OutputWhole(v)
	} else {
		c.Output(v.Selection())
	}
}

func (c invocation) tee() {
	mode, in := process.Overwriting, c.Stdin()
	if c.Has("-a") {
		mode = process.Appending
	}
	if c.In == nil {
		in = value.Opaque()
	}
	if c.Name == "sponge" {
		in = in.Stored()
	}
	for _, p := range c.Operands {
		c.Write(p.Text, c.AfterEmptying(p.Text, in), mode)
	}
	if c.Name != "sponge" {
		c.Print(in)
	}
}

// decode follows base64 and xxd, behind which a command may hide.
func (c invocation) decode() {
	in := value.Join(c.Input(), "")
	if !c.Has("-d -r") {
		c.Output(value.Opaque(in))
		return
	}
	decode := base64.StdEncoding.DecodeString
	if c.Name == "xxd" {
		decode = hex.DecodeString
	}
	c.Output(in.Mapped(func(text string) string {
		decoded, err := decode(strings.Join(strings.Fields(text), ""))
		if err != nil {
			return effect.Hole
		}
		return string(decoded)
	}))
}

func (c invocation) mktemp() {
	dir := c.Value("-p --tmpdir")
	if len(c.Operands) > 0 && !c.Has("-t -p --tmpdir") {
		dir = path.Dir(c.Operands[0].Text)
	}
	if dir == "" || c.needFolder(c.Resolve(dir, true)) {
		c.Status = lattice.Succeeds
	}
	name, kind := cmp.Or(dir, "/tmp")+"/tmp.XXXXXX"+c.Record.NewName(), site.Regular
	if c.Has("-d") {
		kind = site.Directory
	}
	if !c.Has("-u") {
		c.Disk.Put(c.Resolve(name, false), disk.Entry{Kind: kind, Fresh: true})
	}
	c.Print(value.Literal(name + "\n"))
}

// pathName follows basename, dirname, realpath, readlink and which.
func (c invocation) pathName() {
	operands, suffix := c.Args(c.Operands), c.Value("--suffix")
	if c.Name == "basename" && len(operands) == 2 && len(c.Options) == 0 {
		operands, suffix = operands[:1], operands[1].Text
	}
	for _, v := range operands {
		switch p := v.Text; {
		case c.Name == "which":
			v.Text = "/usr/bin/" + p
		case strings.HasSuffix(p, effect.Hole) && c.Name != "realpath",
			c.Name == "readlink" && !c.Has("-f -e -m"), c.Has("--relative-to --relative-base"):
			v.Text = effect.Hole
		case c.Name == "dirname":
			v.Text = path.Dir(strings.TrimSuffix(p, "/"))
		case c.Name == "basename":
			v.Text = strings.TrimSuffix(path.Base(p), suffix)
		default:
			v.Text = effect.Native(c.Resolve(p, true).Path)
		}
		c.Print(v.With(v.Text + "\n"))
	}
}

func (c invocation) printenv() {
	if len(c.Operands) == 0 {
		c.Print(c.WholeEnvironment())
	}
	for _, name := range c.Operands {
		c.Print(c.Getenv(name.Text))
	}
}

func (c invocation) envsubst() { c.Print(c.filledIn(c.Stdin())) }

// filledIn returns a template with the variables that it names in their places.
func (c invocation) filledIn(template value.Value) value.Value {
	parts := []value.Value{template}
	os.Expand(template.String(), func(name string) string {
		parts = append(parts, c.Getenv(name[:strings.IndexAny(name+":", ":-?+")]))
		return ""
	})
	return value.Opaque(parts...)
}

// ps shows every process's environment if it is given the letter e with no dash.
func (c invocation) ps() {
	if len(c.Words) > 1 && strings.Contains(c.Words[1], "e") && strings.Trim(c.Words[1], "aefuwx") == "" {
		c.Print(c.WholeEnvironment())
		return
	}
	c.Print(value.Opaque())
}

// tr follows the swap of one separator for another.
func (c invocation) tr() {
	if len(c.Options) > 0 || len(c.Operands) != 2 {
		c.Output(value.Opaque(c.Stdin()))
		return
	}
	from, to := strs.DecodeEscapes(c.Operands[0].Text), strs.DecodeEscapes(c.Operands[1].Text)
	c.Output(c.Stdin().Mapped(func(text string) string {
		if len(from) != 1 || len(to) != 1 {
			return effect.Hole
		}
		return strings.ReplaceAll(text, from, to)
	}))
}

// listFiles follows ls, whose names may be passed on to something that deletes.
func (c invocation) listFiles() {
	if len(c.Argv) == 2 && len(c.Operands) == 1 { // which often stands in for test -e
		f := c.Resolve(c.Argv[1].Text, true)
		if c.Disk.IsSurely(f, site.Regular) || c.Disk.IsSurely(f, site.Directory) {
			c.Status = lattice.Succeeds
		}
	}
	if c.Out == nil {
		return
	}
	operands := program.Texts(c.Operands)
	if len(operands) == 0 {
		operands = []string{"."}
	}
	c.Print(value.Later(func() string {
		var found []string
		for _, p := range operands {
			dir := c.Resolve(p, true)
			if c.Disk.KindOf(dir) != site.Directory && p != "." || c.Has("-d") {
				found = append(found, p)
				continue
			}
			names, seen := c.Disk.Children(dir)
			if !seen || !c.HasOnly("-a -A -1 -t -r -S -U -X -v -c -u -L -I --color --sort") {
				return effect.Hole
			}
			for _, name := range names {
				if name[0] != '.' || c.Has("-a -A") {
					found = append(found, name)
				}
			}
		}
		return strs.Unlines(found)
	}))
}
