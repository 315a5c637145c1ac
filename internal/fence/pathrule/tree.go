package pathrule

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// A Tree is a list of rules, compiled. It is safe for concurrent use once its
// links have been added.
type Tree struct {
	rules []Rule
	root  *node
}

// A node is a place in the globs, reached by the names of a path.
type node struct {
	edges []*edge
	any   *node // what follows **
	loops bool  // this is such a node, so any name leads back to it

	matches, excepts []int // the rules with a glob that ends here
}

// An edge leads to the node for one more name.
type edge struct {
	name       string
	wild, fold bool
	to         *node
	// rules are those with a glob through this edge, apart from their exceptions.
	rules []int
}

func (e *edge) admits(name, lower string) bool {
	if e.fold {
		name = lower
	}
	if !e.wild {
		return name == e.name
	}
	// Most names differ from the glob in its last character already.
	if last := e.name[len(e.name)-1:]; !strings.ContainsAny(last, `*?]}\`) && !strings.HasSuffix(name, last) {
		return false
	}
	return doublestar.MatchUnvalidated(e.name, name)
}

// Compile returns the tree of the rules.
func Compile(roots Roots, rules []Rule) (*Tree, error) {
	t := &Tree{rules: rules, root: new(node)}
	for i := range rules {
		if err := t.addAll(roots, rules[i].Paths, mark{rule: i}); err != nil {
			return nil, err
		}
		if err := t.addAll(roots, rules[i].Except, mark{rule: i, except: true}); err != nil {
			return nil, err
		}
	}
	return t, nil
}

// A mark says whose glob is being added.
type mark struct {
	rule   int
	except bool
}

func (t *Tree) addAll(roots Roots, globs []string, m mark) error {
	starts := map[string][]*node{"": {t.root}}
	for _, glob := range globs {
		alternatives, err := Alternatives(glob)
		if err != nil {
			return err
		}
		for _, alternative := range alternatives {
			first, rest, _ := strings.Cut(alternative, "/")
			if _, known := starts[first]; !known {
				if starts[first], err = t.starts(roots, first, m); err != nil {
					return fmt.Errorf("the pattern %q %w", glob, err)
				}
			}
			for _, start := range starts[first] {
				start.add(rest, t.rules[m.rule].Fold, m)
			}
		}
	}
	return nil
}

// starts returns the nodes that ~ or . stands for.
func (t *Tree) starts(roots Roots, first string, m mark) (nodes []*node, err error) {
	dirs := roots.Projects
	switch first {
	case "~":
		dirs = []string{roots.Home}
	case ".":
	default:
		return nil, fmt.Errorf("starts with %q, and not with /, ~ or a dot", first)
	}
	for _, dir := range dirs {
		nodes = append(nodes, t.root.reach(dir, m))
	}
	return nodes, nil
}

// reach returns the node of a path that is no glob.
func (n *node) reach(path string, m mark) *node {
	for name := range strings.SplitSeq(path, "/") {
		if name != "" {
			n = n.child(edge{name: name}, m)
		}
	}
	return n
}

func (n *node) add(glob string, fold bool, m mark) {
	for strings.HasSuffix(glob, "/**") { // which is implied
		glob = strings.TrimSuffix(glob, "/**")
	}
	for name := range strings.SplitSeq(glob, "/") {
		switch text, literal := Literal(name); {
		case name == "" || glob == "**":
		case name == "**":
			n = n.star()
		case literal:
			n = n.child(edge{name: text, fold: fold}, m)
		default:
			n = n.child(edge{name: name, wild: true, fold: fold}, m)
		}
	}
	n.end(m)
}

func (n *node) end(m mark) {
	if m.except {
		n.excepts = with(n.excepts, m.rule)
	} else {
		n.matches = with(n.matches, m.rule)
	}
}

func (n *node) star() *node {
	if n.loops {
		return n
	}
	if n.any == nil {
		n.any = &node{loops: true}
	}
	return n.any
}

func (n *node) child(like edge, m mark) *node {
	i := slices.IndexFunc(n.edges, func(e *edge) bool {
		return e.name == like.name && e.wild == like.wild && e.fold == like.fold
	})
	if i < 0 {
		i = len(n.edges)
		n.edges = append(n.edges, &edge{name: like.name, wild: like.wild, fold: like.fold, to: new(node)})
	}
	if !m.except {
		n.edges[i].rules = with(n.edges[i].rules, m.rule)
	}
	return n.edges[i].to
}

// with adds a rule to a set, and never changes a slice that others may hold.
func with(set []int, rule int) []int {
	if slices.Contains(set, rule) {
		return set
	}
	return append(slices.Clip(set), rule)
}

// Link says that the cursor's path is a symbolic link to target. What the rules
// say there for a stated reason, or for certain programs, then holds at the target
// too. Nothing else carries over, so making a link never opens its target.
// Link reports whether anything has carried over.
func (t *Tree) Link(c Cursor, target string) (changed bool) {
	for rule := range t.rules {
		if r := &t.rules[rule]; r.Why == "" && r.By == nil && !t.lifts(c, rule) {
			continue
		}
		m := mark{rule: rule}
		if slices.Contains(c.matched, rule) && !slices.Contains(c.excepted, rule) {
			t.root.reach(target, m).end(m)
			changed = true
		}
		for _, from := range c.nodes {
			if !from.loops && (from.leadsTo(rule) || from.excepting(rule)) {
				t.root.reach(target, m).copyEdges(from.clone(), rule)
				changed = true
			}
		}
	}
	return changed
}

// lifts reports whether a rule allows the cursor's path after one that denies it for a reason.
func (t *Tree) lifts(c Cursor, rule int) bool {
	return slices.Contains(c.matched, rule) && slices.ContainsFunc(c.matched, func(earlier int) bool {
		return earlier < rule && t.rules[earlier].Why != ""
	})
}

func (n *node) leadsTo(rule int) bool {
	return slices.ContainsFunc(n.edges, func(e *edge) bool { return slices.Contains(e.rules, rule) })
}

// clone returns a deep copy, since a link may lead into the very part that is being copied.
func (n *node) clone() *node {
	c := *n
	c.edges = slices.Clone(n.edges)
	for i, e := range c.edges {
		c.edges[i] = &edge{name: e.name, wild: e.wild, fold: e.fold, rules: e.rules, to: e.to.clone()}
	}
	return &c
}

func (n *node) copyEdges(from *node, rule int) {
	for _, e := range from.edges {
		m := mark{rule: rule, except: !slices.Contains(e.rules, rule)}
		to := n.child(*e, m)
		if slices.Contains(e.to.matches, rule) {
			to.end(mark{rule: rule})
		}
		if slices.Contains(e.to.excepts, rule) {
			to.end(mark{rule: rule, except: true})
		}
		to.copyEdges(e.to, rule)
	}
}
