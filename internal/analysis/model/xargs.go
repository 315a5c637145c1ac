package model

import (
	"slices"
	"strconv"
	"strings"

	"example.com/pawl/internal/analysis/strs"
	"example.com/pawl/internal/analysis/value"
	"example.com/pawl/internal/effect"
)

func (c invocation) xargs() {
	command, in := c.At("wraps"), value.Opaque()
	if len(command) == 0 {
		command = []value.Value{value.Literal("echo")}
	}
	if p := c.Value("-a"); p != "" {
		in = c.Read(p)
	} else if c.In != nil {
		in = *c.In
	}
	mark := c.Value("-I -J -i")
	if mark == "" && c.Has("-i") {
		mark = "{}"
	}
	items := value.Fewer(in.Each(c.xargsItems(in.String(), mark != "")))
	c.In = nil
	batch, _ := strconv.Atoi(c.Value("-n")) // 0 if there is no limit
	switch {
	case mark != "":
		c.forEach(command, mark, items)
	case c.Value("-L") == "1" && !c.Has("-0 -d"):
		for _, line := range value.Fewer(in.Lines()) {
			c.runApart(slices.Concat(command, line.Each(c.xargsItems(line.Text, false))))
		}
		c.runApart(command)
	case batch > 0 && len(items) > 0:
		for some := range slices.Chunk(items, batch) {
			c.runApart(slices.Concat(command, some))
		}
	default:
		c.Run(append(command, items...))
	}
}

// xargsItems splits the input of xargs. Quotes in it make an item unknown.
func (c invocation) xargsItems(text string, byLine bool) []string {
	if c.Has("-0 -d") {
		return strs.Split(text, "\r\n"+strs.DecodeEscapes(c.Value("-d")))
	}
	items := strings.Fields(text)
	if byLine {
		items = strs.Lines(text)
	}
	for i, item := range items {
		if quote := strings.IndexAny(item, `'"\`); quote >= 0 {
			items[i] = item[:quote] + effect.Hole
		}
	}
	return items
}

// runApart follows one of several commands that a program may start.
func (c invocation) runApart(argv []value.Value) {
	sub := c.Fork()
	sub.In, sub.MustSucceed = nil, false
	sub.Run(argv)
}

// parallel follows GNU parallel, whose command is shell text.
func (c invocation) parallel() {
	command := c.At("wraps")
	var items []value.Value
	if i := slices.Index(value.Texts(command), ":::"); i >= 0 {
		command, items = command[:i], command[i+1:]
	} else {
		items = c.Stdin().Lines()
	}
	code := value.Join(command, " ")
	for _, edited := range []string{"{.}", "{/}", "{//}", "{/.}", "{1}", "{2}"} {
		code.Text = strings.ReplaceAll(code.Text, edited, effect.Hole)
	}
	if !strings.Contains(code.Text, "{}") {
		code.Text += " {}"
	}
	c.forEach([]value.Value{value.Literal("sh"), value.Literal("-c"), code}, "{}", items)
}

// forEach runs a command for each item, which takes the place of a mark. With
// no item it still runs once, so that the command itself is judged.
func (c invocation) forEach(command []value.Value, mark string, items []value.Value) {
	if len(items) == 0 {
		items = []value.Value{value.Literal("/tmp/nothing-found")}
	}
	for _, item := range value.Fewer(items) {
		argv := make([]value.Value, len(command))
		for i, word := range command {
			if argv[i] = word; strings.Contains(word.Text, mark) && c.Record.Spend(len(word.Text)*len(item.Text)) {
				argv[i] = value.Opaque(word, item).With(strings.ReplaceAll(word.Text, mark, item.Text))
			}
		}
		c.runApart(argv)
	}
}
