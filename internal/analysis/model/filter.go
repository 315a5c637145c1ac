package model

import (
	"slices"
	"strings"

	"example.com/pawl/internal/analysis/lang"
	"example.com/pawl/internal/analysis/lang/filter"
	"example.com/pawl/internal/analysis/process"
	"example.com/pawl/internal/analysis/strs"
	"example.com/pawl/internal/analysis/value"
	"example.com/pawl/internal/effect"
	"example.com/pawl/internal/effect/program"
)

// This file has the programs that show a part of their input, where it matters
// whether that part can hold a secret.

// programAndFiles splits the operands of sed, awk or jq.
func (c invocation) programAndFiles() (text string, files []program.Arg) {
	if c.Has("-f") || c.Has("-e") && c.Setting("model") != "jq" || len(c.Operands) == 0 {
		return strings.Join(program.Texts(c.Values("-e")), "\n"), c.Operands
	}
	return c.Operands[0].Text, c.Operands[1:]
}

// transform follows a filter over files, which it edits if inPlace is set.
func (c invocation) transform(files []program.Arg, inPlace bool, change func(value.Value) value.Value) {
	var parts []value.Value
	for _, p := range files {
		if content := c.Read(p.Text); inPlace {
			edited := change(content)
			edited.Taints = value.Merge(content.Taints, edited.Taints)
			c.Write(p.Text, edited, process.Editing)
		} else {
			parts = append(parts, content)
		}
	}
	if len(files) == 0 {
		parts = []value.Value{c.Stdin()}
	}
	if len(parts) > 0 {
		c.Output(change(value.Join(parts, "")))
	}
}

// hiding returns a filter whose output is not known, and which leaves out the secrets that pass a test.
func hiding(hidden func(value.Taint) bool) func(value.Value) value.Value {
	return func(in value.Value) value.Value { return value.Opaque(in).Without(hidden) }
}

func nothing(value.Taint) bool { return false }

func (c invocation) awk() {
	text, files := c.programAndFiles()
	files = slices.DeleteFunc(slices.Clone(files), func(p program.Arg) bool { return strings.Contains(p.Text, "=") })
	if effect.HasHole(text) || !filter.AwkOnlyFilters(text) {
		c.Reaches(program.RunsCode)
	}
	if strings.Contains(text, "in ENVIRON") {
		c.Print(c.WholeEnvironment())
	}
	for _, use := range strings.Split(text, `ENVIRON["`)[1:] {
		name, _, _ := strings.Cut(use, `"`)
		c.Print(value.Opaque(c.Getenv(name)))
	}
	for _, call := range strings.Split(text, `system("`)[1:] {
		command, rest, _ := strings.Cut(call, `"`)
		if !strings.HasPrefix(rest, ")") {
			command += effect.Hole
		}
		lang.Shell(c.Process, value.Literal(command))
	}
	for _, statement := range strs.Split(text, ";{}\n") {
		before, target, _ := strings.Cut(strings.ReplaceAll(statement, `> "`, `>"`), `>"`)
		name, isWhole := strings.CutSuffix(strings.TrimSpace(target), `"`)
		isRedirection := strings.Contains(before, "print") && strings.Count(before, `"`)%2 == 0
		if isRedirection && isWhole && !strings.HasSuffix(before, ">") && !strings.Contains(name, `"`) {
			c.Write(name, value.Opaque(), process.Overwriting)
		}
	}
	_, printed, _ := strings.Cut(text, "print")
	for _, v := range c.Args(c.Values("-v")) {
		name, _, _ := strings.Cut(v.Text, "=")
		if slices.Contains(strs.Split(printed, " \t\n,;}"), name) {
			c.Print(value.Opaque(v))
		}
	}
	hidden := nothing
	splitsSettings := c.Value("-F") == "=" || strings.Contains(strings.ReplaceAll(text, " ", ""), `FS="="`)
	switch shown := filter.AwkShows(text); {
	case shown == filter.NoField:
		hidden = value.IsSecret
	case shown == filter.FirstField && splitsSettings:
		hidden = value.IsSecretAfter("=")
	}
	c.transform(files, c.Value("-i") == "inplace", hiding(hidden))
}

func (c invocation) cut() {
	hidden := nothing
	switch last, fromStart := strings.CutPrefix(strings.TrimPrefix(c.Value("-c -b"), "1"), "-"); {
	case c.Has("--complement"):
	case fromStart && strs.IsGlimpse(last):
		hidden = value.IsSecret
	case c.Value("-f") == "1" && strs.OneOf(c.Value("-d"), "= :"):
		hidden = value.IsSecretAfter(c.Value("-d"))
	}
	c.transform(c.Operands, false, hiding(hidden))
}

func (c invocation) jq() {
	if len(c.Operands) > 0 && strs.OneOf(c.Operands[0].Text, "e eval ea eval-all") {
		c.Operands = c.Operands[1:]
	}
	text, files := c.programAndFiles()
	text = strings.TrimSpace(text)
	if text == "env" || text == "$ENV" {
		c.Print(c.WholeEnvironment())
	}
	named := c.Args(c.Values("--arg --argjson"))
	for _, p := range c.Values("--rawfile --slurpfile") {
		named = append(named, c.Read(p.Text))
	}
	for _, word := range strs.Split(text, " (){}[],:|+\"") {
		if name, ok := strings.CutPrefix(strings.Replace(word, "$ENV.", "env.", 1), "env."); ok {
			named = append(named, c.Getenv(name))
		}
	}
	if v := value.Opaque(named...); len(v.Taints) > 0 {
		c.Output(v)
	}
	last := strings.TrimSpace(text[strings.LastIndexByte(text, '|')+1:])
	describes := strs.OneOf(last, "keys keys[] keys_unsorted length type empty") || strings.HasPrefix(last, "has(")
	show := hiding(nothing)
	if describes && !strs.AnyOf(effect.NameWords(text), "debug stderr error") {
		show = hiding(value.IsSecret)
	}
	inPlace := c.Name == "yq" && c.Has("-i")
	c.transform(files, inPlace, func(in value.Value) value.Value { return show(picked(in, text)) })
}

// picked returns what a filter leaves of settings that mix secrets with others.
// It picks a secret if it names one, and keeps one if it takes whole sections.
func picked(in value.Value, query string) value.Value {
	if !slices.ContainsFunc(in.Taints, func(o value.Taint) bool { return o.Mixed }) {
		return in
	}
	names := effect.NameWords(query)
	secret := slices.ContainsFunc(names, func(name string) bool {
		return program.Wild("*passw*|*secret*|*token*|*key|*credential*|env|connection|dsn", name)
	}) || strs.AnyOf(names, "database db") && strs.AnyOf(names, "url uri")
	whole := strings.Contains(query[strings.LastIndexByte(query, '|')+1:], "select(") ||
		!slices.ContainsFunc(names, func(name string) bool {
			return !strs.OneOf(name, "value values outputs root module resources to entries")
		})
	in.Taints = slices.Clone(in.Taints)
	for i, o := range in.Taints {
		if o.Mixed {
			in.Taints[i].Secret = secret || o.Secret && whole
		}
	}
	return in
}
