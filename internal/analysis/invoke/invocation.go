package invoke

import (
	"path"
	"slices"
	"strings"

	"example.com/pawl/internal/analysis/lang"
	"example.com/pawl/internal/analysis/lattice"
	"example.com/pawl/internal/analysis/process"
	"example.com/pawl/internal/analysis/value"
	"example.com/pawl/internal/effect"
	"example.com/pawl/internal/effect/program"
	"example.com/pawl/internal/effect/site"
)

// An Invocation is a program at work: its command line as its description reads it, and its process.
type Invocation struct {
	*process.Process
	*program.Line
	Argv   []value.Value
	Status lattice.Status // of the program, if a model can tell

	index int // of its Runs effect
}

// Effect returns the command's own effect, for a model to add what it knows.
func (c *Invocation) Effect() *effect.Effect { return &c.Record.Effects[c.index] }

// Reaches records that the command goes at least so far, whatever its description says.
func (c *Invocation) Reaches(reach program.Reach) { c.Parent.Reach = max(c.Parent.Reach, reach) }

// Arg returns an argument with the taints of its word.
func (c *Invocation) Arg(arg program.Arg) value.Value { return c.Argv[arg.Index].With(arg.Text) }

// Args is [Invocation.Arg] for several arguments.
func (c *Invocation) Args(args []program.Arg) []value.Value {
	values := make([]value.Value, len(args))
	for i, arg := range args {
		values[i] = c.Arg(arg)
	}
	return values
}

// At returns the arguments in the places that a key of the description lists.
func (c *Invocation) At(key string) []value.Value {
	args, _ := c.Places(key)
	return c.Args(args)
}

// act does what the program's description says.
func (c *Invocation) act(modelNamed func(string) Model) {
	if c.Plain {
		c.ContactNamed()
		c.Print(c.madeOfInput())
		return
	}
	for _, dir := range c.At("chdir") {
		if c.Setting("remote") == "" {
			c.Process.Dir = c.Resolve(dir.Text, true).Named
		}
	}
	c.track()
	if c.Is("resets_env") {
		c.Vars = c.Vars.Join(process.Variables{}, false)
	}
	for _, helper := range c.At("also_runs") {
		c.Reaches(program.RunsCode)
		lang.Shell(c.Process, helper.With(strings.TrimPrefix(helper.Text, "exec=")))
	}
	if name := c.Setting("model"); name != "" {
		modelNamed(name)(c)
		return
	}
	c.ActAsDescribed()
}

// ActAsDescribed does what the description's keys say, other than its model.
func (c *Invocation) ActAsDescribed() {
	c.TouchFiles()
	rows := c.query()
	c.transmit()
	switch {
	case c.delegate():
	case c.Setting("prints") != "":
		c.Output(value.Opaque(c.Input()...))
	default:
		if !c.Described() || c.IsConventional() && c.Parent.Reach >= program.RunsCode {
			c.Parent.Given = c.namedFiles()
		}
		c.ContactNamed()
		c.Output(value.Opaque(c.madeOfInput(), rows))
	}
}

// TouchFiles reads, changes and deletes the files that the description lists.
func (c *Invocation) TouchFiles() {
	for _, p := range c.At("reads") {
		c.Read(p.Text)
	}
	for _, p := range c.At("edits") {
		c.Write(p.Text, value.Opaque(c.Disk.Content(c.Resolve(p.Text, true))), process.Editing)
	}
	for _, p := range c.At("overwrites") {
		c.Write(p.Text, value.Opaque(), process.Overwriting)
	}
	deleted := c.At("deletes")
	if c.Is("globs") {
		deleted = c.Globs(deleted)
	}
	isThere := func(p value.Value) bool { return !c.Disk.IsSurely(c.Resolve(p.Text, false), site.Absent) }
	if c.Name == "rm" && c.Has("--force") && !c.Disk.Overlay.Unlisted && !slices.ContainsFunc(deleted, isThere) {
		c.Status = lattice.Succeeds // it has nothing to do
	}
	for _, p := range deleted[min(1, len(deleted)):] {
		c.Disk.Expect(c.Resolve(p.Text, false))
	}
	for _, p := range deleted {
		c.Remove(p.Text, c.Is("recursive"))
	}
}

// Input returns what the program shows: its files, or else its standard input.
func (c *Invocation) Input() []value.Value {
	var parts []value.Value
	files, _ := c.Places("prints")
	for _, p := range files {
		// Where the description leaves doubt, a word that names no file is a filter or an option's value.
		doubtful := p.Loose || c.Setting("options") == "" && len(files) > 1
		if !doubtful || c.Disk.KindOf(c.Resolve(p.Text, true)) != site.Absent {
			parts = append(parts, c.Read(p.Text))
		}
	}
	if len(parts) == 0 {
		parts = append(parts, c.Stdin())
	}
	return parts
}

// Output prints what the program makes of its input, or saves it. That is no patch any more.
func (c *Invocation) Output(v value.Value) { c.OutputWhole(v.Without(value.IsPatch)) }

// OutputWhole is [Invocation.Output] for a program that leaves nothing out.
func (c *Invocation) OutputWhole(v value.Value) {
	switch fixed := c.Setting("outputs"); {
	case fixed != "":
		v = value.Literal(c.ToolPath(fixed) + "\n")
	case c.Is("quiet"):
		v = value.Opaque()
	}
	names := c.Setting("secret_names")
	secret := c.Is("secret") || names != "" && program.Wild(names, strings.Join(program.Texts(c.Rest()), " "))
	if mixed := c.Is("mixed"); secret || mixed {
		v = v.Plus(value.Taint{Kind: effect.FromCommand, Name: c.Parent.Text(), Secret: secret, Mixed: mixed})
	}
	if c.Is("downloads") {
		v.Taints = value.Merge(v.Taints, value.Download(c.Name).Taints)
	}
	c.saveByConvention()
	saves := c.At("saves")
	for _, p := range saves {
		c.Write(p.Text, v, process.Overwriting)
	}
	if len(saves) == 0 {
		c.Print(v)
	}
}

// madeOfInput returns the output of a program that may have made it from its
// standard input or from the files that it names.
func (c *Invocation) madeOfInput() value.Value {
	v := value.Value{Text: effect.Hole, Taints: slices.Clone(c.Stdin().Taints)}
	for i := range v.Taints {
		v.Taints[i].Buried = true
	}
	if c.Out == nil {
		return v
	}
	operands := c.Rest()
	for _, operand := range operands[:min(len(operands), value.MaxTaints/8)] {
		if !effect.HasHole(operand.Text) {
			named := c.Site.Rebase(path.Clean(c.Absolute(operand.Text)))
			operand := value.Taint{Kind: value.FromOperand, File: effect.File{Named: named}}
			v.Taints = append(v.Taints, operand)
			v.Taints = append(v.Taints, c.Disk.CopiesIn(effect.File{Path: named, Remote: c.Remote})...)
		}
	}
	return v
}

// transmit follows what the program sends over the network.
func (c *Invocation) transmit() {
	data := c.At("sends")
	for _, p := range c.At("uploads") {
		data = append(data, c.Pack(p.Text, nil))
	}
	for _, key := range []string{"sends", "uploads"} {
		if _, stdin := c.Places(key); stdin && c.In != nil {
			data = append(data, *c.In)
		}
	}
	hosts := c.At("connects")
	for _, host := range hosts {
		c.Connect(effect.ParseURL(host.Text), data...)
	}
	if len(hosts) == 0 {
		for _, v := range data {
			c.Send(v, effect.Request{Host: "the server behind " + c.Name})
		}
	}
}
