package pathrule

import (
	"slices"
	"strings"
)

// A Cursor is what a [Tree] says of one path. It is a value, and going down from
// it leaves it as it is.
type Cursor struct {
	tree     *Tree
	nodes    []*node
	matched  []int // the rules that match the path or a folder above it
	excepted []int
	named    []int // those of matched that name the path itself
}

// Root returns the cursor of /.
func (t *Tree) Root() Cursor {
	c := Cursor{tree: t}
	c.enter(t.root)
	return c
}

// At returns the cursor of an absolute, clean path.
func (t *Tree) At(path string) Cursor {
	c := t.Root()
	for name := range strings.SplitSeq(path, "/") {
		if name != "" {
			c = c.Down(name)
		}
	}
	return c
}

// Down returns the cursor of an entry in the cursor's folder.
func (c Cursor) Down(name string) Cursor {
	next := Cursor{tree: c.tree, matched: c.matched, excepted: c.excepted}
	lower := strings.ToLower(name)
	for _, n := range c.nodes {
		if n.loops {
			next.enter(n)
		}
		for i := range n.edges {
			if n.edges[i].admits(name, lower) {
				next.enter(n.edges[i].to)
			}
		}
	}
	return next
}

func (c *Cursor) enter(n *node) {
	if n == nil || slices.Contains(c.nodes, n) {
		return
	}
	c.nodes = append(c.nodes, n)
	for _, rule := range n.matches {
		c.matched = with(c.matched, rule)
		c.named = with(c.named, rule)
	}
	for _, rule := range n.excepts {
		c.excepted = with(c.excepted, rule)
	}
	c.enter(n.any)
}

// A View picks the rules that count. Rules are narrowed in ways that only some
// of those who enforce them can tell.
type View func(*Rule) bool

// Rule returns the last rule in view that matches, or one that denies if none does.
func (c Cursor) Rule(counts View) *Rule {
	if i := c.last(counts); i >= 0 {
		return &c.tree.rules[i]
	}
	return new(Rule)
}

func (c Cursor) last(counts View) int {
	last := -1
	for _, i := range c.matched {
		rule := &c.tree.rules[i]
		switch {
		case i < last || slices.Contains(c.excepted, i):
		case rule.OnlyNew && !slices.Contains(c.named, i):
		case counts(rule):
			last = i
		}
	}
	return last
}

// Varies reports whether the rules in view may decide a path below the cursor's
// otherwise than its own. Globs that continue with ** are left out: see [Cursor.Floats].
func (c Cursor) Varies(counts View) bool {
	last := c.last(counts)
	allowed := last >= 0 && c.tree.rules[last].Allow
	for _, n := range c.nodes {
		if n.loops {
			continue
		}
		for i := range n.edges {
			if c.overrules(n.edges[i].rules, last, allowed, counts) || n.edges[i].to.excepting(last) {
				return true
			}
		}
	}
	return false
}

// Floats reports whether a glob with ** may deny a path at any depth below an allowed one.
func (c Cursor) Floats(counts View) bool {
	last := c.last(counts)
	denies := func(e *edge) bool { return c.overrules(e.rules, last, true, counts) }
	return slices.ContainsFunc(c.nodes, func(n *node) bool { return n.loops && slices.ContainsFunc(n.edges, denies) })
}

// overrules reports whether any of the rules comes after the last one, and decides otherwise.
func (c Cursor) overrules(rules []int, last int, allowed bool, counts View) bool {
	return slices.ContainsFunc(rules, func(i int) bool {
		rule := &c.tree.rules[i]
		return i > last && rule.Allow != allowed && !slices.Contains(c.excepted, i) && counts(rule)
	})
}

// excepting reports whether an exception of the rule ends at or below the node.
func (n *node) excepting(rule int) bool {
	return slices.Contains(n.excepts, rule) ||
		slices.ContainsFunc(n.edges, func(e *edge) bool { return e.to.excepting(rule) })
}

// Names returns the entries of the cursor's folder that globs name outright.
func (c Cursor) Names() (names []string) {
	for _, n := range c.nodes {
		for _, e := range n.edges {
			if !n.loops && !e.wild && !e.fold && !slices.Contains(names, e.name) {
				names = append(names, e.name)
			}
		}
	}
	return names
}

// HasWildcards reports whether other entries than [Cursor.Names] can match a glob without **.
func (c Cursor) HasWildcards() bool {
	return slices.ContainsFunc(c.nodes, func(n *node) bool {
		return !n.loops && slices.ContainsFunc(n.edges, func(e *edge) bool { return e.wild || e.fold })
	})
}

// Mentioned reports whether the cursor's path is the start of a glob, or the whole of one.
func (c Cursor) Mentioned() bool {
	return slices.ContainsFunc(c.nodes, func(n *node) bool { return !n.loops })
}
