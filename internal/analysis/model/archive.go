package model

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"example.com/pawl/internal/analysis/process"
	"example.com/pawl/internal/analysis/value"
	"example.com/pawl/internal/effect/program"
	"example.com/pawl/internal/effect/site"
)

func (c invocation) tar() {
	archive, in := c.Value("-f"), c.Fork()
	if archive == "" {
		archive = "-"
	}
	if dir := c.Value("-C"); dir != "" {
		in.Dir = c.Resolve(dir, true).Named
	}
	switch {
	case c.Has("-c -r -u"):
		mode := process.Overwriting
		if !c.Has("-c") {
			mode = process.Appending
		}
		var sources []string
		for _, p := range c.Operands {
			sources = append(sources, in.Absolute(p.Text))
		}
		c.archive(archive, mode, sources, program.Texts(c.Values("--exclude")))
	case c.Has("-O"):
		c.Print(value.Opaque(c.Read(archive)))
	case c.Has("-x"):
		in.Unpack(c.Read(archive), ".")
	}
}

func (c invocation) unzip() {
	if len(c.Operands) == 0 {
		return
	}
	if archive := c.Read(c.Operands[0].Text); c.Has("-p") {
		c.Print(value.Opaque(archive))
	} else if !c.Has("-l -t") {
		c.Unpack(archive, c.Value("-d"))
	}
}

func (c invocation) zip() {
	operands, excluded := c.Rest(), c.Values("-x")
	if len(operands) == 0 {
		return
	}
	// Every word after -x is a pattern.
	sources := slices.DeleteFunc(slices.Clone(operands[1:]), func(p program.Arg) bool {
		if len(excluded) > 0 && p.Index > excluded[0].Index {
			excluded = append(excluded, p)
			return true
		}
		return false
	})
	name := operands[0].Text
	if path.Ext(name) == "" && name != "-" {
		name += ".zip"
	}
	c.archive(name, process.Editing, program.Texts(sources), program.Texts(excluded))
}

// archive puts files into an archive, which is their backup unless it may leave some out.
func (c invocation) archive(name string, mode process.WriteMode, sources, excluded []string) {
	var parts []value.Value
	for _, p := range sources {
		parts = append(parts, c.Pack(p, excluded).Plus(c.CopyOf(p)))
	}
	content := value.Opaque(parts...)
	if c.Name != "tar" && c.Has("-e -P -p") { // it is encrypted
		content = content.Without(value.IsSecret)
	}
	c.needFolder(c.Resolve(name, true).Child(".."))
	c.Write(name, content, mode)
	for _, p := range sources {
		if c.copiesAll(p) {
			c.BackUp(p, name)
		}
		if c.Has("--remove-files --move") {
			c.Remove(p, true)
		}
	}
}

// compress follows gzip and its like, which put a file under another name.
func (c invocation) compress() {
	if len(c.Operands) == 0 || c.Has("-c") {
		c.OutputWhole(value.Opaque(c.Input()...))
		return
	}
	suffix := cmp.Or(map[string]string{"bzip2": ".bz2", "xz": ".xz", "zstd": ".zst"}[c.Name], ".gz")
	for _, p := range c.Operands {
		to := p.Text + suffix
		if c.Has("-d") || strings.Contains(c.Name, "un") {
			to = strings.TrimSuffix(p.Text, path.Ext(p.Text))
		}
		switch c.Read(p.Text); {
		case c.Has("-t -l") || !c.Has("-f") && c.Disk.KindOf(c.Resolve(to, false)) == site.Regular:
		case c.Has("-k") || c.Name == "zstd":
			c.Copy(p.Text, to, process.Overwriting)
		default:
			c.Move(p.Text, to)
		}
	}
}
