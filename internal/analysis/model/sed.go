package model

import (
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"example.com/pawl/internal/analysis/lang/filter"
	"example.com/pawl/internal/analysis/process"
	"example.com/pawl/internal/analysis/record"
	"example.com/pawl/internal/analysis/strs"
	"example.com/pawl/internal/analysis/value"
	"example.com/pawl/internal/effect"
	"example.com/pawl/internal/effect/program"
)

func (c invocation) sed() {
	suffix := c.Value("-i -I")
	if len(c.Operands) > 1 && c.Has("-i") && isBackupSuffix(c.Operands[0].Text, c.Has("-e -f")) {
		suffix, c.Operands = c.Operands[0].Text, c.Operands[1:]
	}
	text, files := c.programAndFiles()
	sed := filter.Sed(text)
	sed.RunsCode = sed.RunsCode || effect.HasHole(text)
	c.followSedExtras(sed)
	inPlace := c.Has("-i -I")
	for _, p := range files {
		if suffix != "" {
			c.Copy(p.Text, p.Text+suffix, process.Overwriting)
		}
		if inPlace && (strs.OneOf(text, "d 1,$d") || c.Has("-n") && !c.Has("-f") && !sed.Prints && !sed.RunsCode) {
			c.Write(p.Text, value.Value{}, process.Overwriting)
		}
	}
	commands := sed.Edits
	masks := commands
	if len(files) > 0 && !c.Has("-n") { // hiding one setting of a file shows all the others
		masks = slices.DeleteFunc(slices.Clone(commands), namesSetting)
	}
	if sed.ShowsFirst {
		masks = nil
	}
	defer c.showReplacements(commands, len(c.Record.Effects))
	c.transform(files, inPlace, func(in value.Value) value.Value {
		out := value.Opaque(in)
		if !sed.DoesMore && !c.Has("-n -f -z") {
			out = in.Mapped(func(text string) string { return c.runSed(commands, text) })
		}
		out = masked(out, masks)
		if slices.ContainsFunc(commands, func(s filter.Edit) bool { return effect.HasHole(s.With) }) {
			secrets := value.Opaque(c.Argv...).Without(func(t value.Taint) bool { return !t.Secret })
			out.Taints = value.Merge(out.Taints, secrets.Taints)
		}
		return out
	})
}

// isBackupSuffix reports whether sed's first operand is the suffix that macOS requires after -i.
// No script starts with a dot, but a file may, and one comes first if an option gives the script.
func isBackupSuffix(operand string, scriptIsGiven bool) bool {
	return operand == "" || !scriptIsGiven && strings.HasPrefix(operand, ".")
}

// showReplacements gives the writes from an index on the text that the commands put in.
func (c invocation) showReplacements(commands []filter.Edit, first int) {
	var added []string
	for _, command := range commands {
		added = append(added, command.With)
	}
	for i := first; i < len(c.Record.Effects); i++ {
		if e := &c.Record.Effects[i]; e.Kind == effect.Writes {
			e.Text = effect.Text{New: strs.Unlines(added) + effect.Hole}
		}
	}
}

// followSedExtras follows the commands of a program that read or write a file, or start another.
func (c invocation) followSedExtras(extras filter.SedProgram) {
	for _, p := range extras.Reads {
		c.Print(value.Opaque(c.Read(p)))
	}
	for _, p := range extras.Writes {
		c.Reaches(program.Changes)
		c.Write(p, value.Opaque(c.Stdin()), process.Overwriting)
	}
	if extras.RunsCode {
		c.Reaches(program.RunsCode)
	}
}

// masked returns a value less the secrets that the commands hide.
func masked(v value.Value, commands []filter.Edit) value.Value {
	for _, command := range commands {
		v = v.Without(func(t value.Taint) bool { return hides(command, t) })
	}
	return v
}

func namesSetting(s filter.Edit) bool {
	name, _, _ := strings.Cut(strings.TrimLeft(s.Pattern, `^\(`), "=")
	return syntax.ValidName(name)
}

// hides reports whether a command hides a secret: by replacing all that
// follows = or :, or the password of a URL.
func hides(s filter.Edit, o value.Taint) bool {
	repeats := strings.Contains(s.With, "&") || strings.Contains(s.With, `\2`) || strings.Contains(s.With, "$2")
	switch {
	case !o.Secret || s.Deletes || repeats:
		return false
	case process.IsAddress(o) && program.Wild("*:*@*|*//*@*|*.\\*@", s.Pattern):
		return true
	}
	return program.Wild(`*=*.\*|*=*.\*$|*=*.+|*=*.+$|*=*.\\+`, s.Pattern) && value.IsSecretAfter("=")(o) ||
		program.Wild(`*:*.\*`, s.Pattern) && value.IsSecretAfter(":")(o)
}

// runSed returns what commands make of text, or a hole where one needs more than plain replacement.
func (c invocation) runSed(commands []filter.Edit, text string) string {
	if effect.HasHole(text) {
		return effect.Hole
	}
	rows := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	for _, s := range commands {
		if !c.Has("-E") {
			s.Pattern = fromBasicRegexp(s.Pattern)
		}
		if effect.HasHole(s.Pattern) || len(s.Pattern) > strs.MaxPattern ||
			strings.ContainsAny(s.With, `\&`) || strings.Trim(s.Flags, "g") != "" ||
			len(text)*(len(s.With)+1) > record.MaxWork/16 || !c.Record.Spend(len(text)*(len(s.With)+1)) {
			return effect.Hole
		}
		re, err := regexp.Compile(s.Pattern)
		if err != nil {
			return effect.Hole
		}
		if re.Longest(); s.Deletes {
			rows = slices.DeleteFunc(rows, re.MatchString)
			continue
		}
		for i, row := range rows {
			if s.Flags == "g" {
				rows[i] = re.ReplaceAllLiteralString(row, s.With)
			} else if at := re.FindStringIndex(row); at != nil {
				rows[i] = row[:at[0]] + s.With + row[at[1]:]
			}
		}
		text = strs.Unlines(rows)
	}
	return strs.Unlines(rows)
}
