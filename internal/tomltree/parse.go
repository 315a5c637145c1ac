package tomltree

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"sync"
	"unicode/utf8"
	"unsafe"

	"github.com/pelletier/go-toml/v2/unstable"
)

// The limits of a document, far above real use.
const (
	MaxDepth = 64     // nested arrays and inline tables
	MaxKeys  = 10_000 // in one table
	// MaxParts bounds the commas, dots and opening brackets, and so the items of
	// lists, the parts of keys and the tables. go-toml holds a whole expression in
	// memory at once, so they are counted before it starts.
	MaxParts = 250_000
)

// origin is how a table came to be, which decides who may add to it.
type origin uint8

const (
	implied origin = iota // named on the way to another header
	header                // [name] or [[name]]
	dotted                // name.key = ...
	inline                // {...}
)

type parser struct {
	toml unstable.Parser
	data []byte

	offset, line int // the last position looked up; lookups move forwards

	// Tables and their entries are cut from larger blocks, to save allocations.
	tables  []Table
	entries []Entry
}

// parsers saves a process that reads several documents from touching fresh
// memory for each.
var parsers sync.Pool

// Parse reads a document, which may begin with a byte-order mark. The tree
// shares data's memory, so data must never change. Every error is an [*Error].
func Parse(data []byte) (*Table, error) {
	parts := 0
	for _, mark := range []byte(",.[{") {
		parts += bytes.Count(data, []byte{mark})
	}
	if parts > MaxParts {
		message := fmt.Sprintf("the file holds more than %d commas, dots and brackets", MaxParts)
		return nil, &Error{Line: 1, Message: message}
	}
	p, ok := parsers.Get().(*parser)
	if !ok {
		p = new(parser)
	}
	defer parsers.Put(p)
	p.data, p.offset, p.line = bytes.TrimPrefix(data, []byte("\ufeff")), 0, 1
	p.toml.Reset(p.data)
	root := &Table{Line: 1}
	current := root
	for p.toml.NextExpression() {
		var err error
		if node := p.toml.Expression(); node.Kind == unstable.KeyValue {
			err = p.assign(current, node, 0)
		} else {
			p.trim(current)
			current, err = p.open(root, node)
		}
		if err != nil {
			return nil, err
		}
	}
	if err := p.toml.Error(); err != nil {
		if syntax, ok := errors.AsType[*unstable.ParserError](err); ok {
			offset := cap(p.data) - cap(syntax.Highlight)
			p.seek(offset)
			// go-toml would name the character's first byte.
			if r, size := utf8.DecodeRune(p.data[min(offset, len(p.data)):]); size > 1 {
				return nil, p.errorf("unexpected character %#U; "+
					"outside a string, TOML takes only plain quotes, spaces and letters", r)
			}
		}
		return nil, p.errorf("%v", err)
	}
	p.trim(current)
	return root, nil
}

func (p *parser) seek(offset int) {
	if offset > p.offset && offset <= len(p.data) {
		p.line += bytes.Count(p.data[p.offset:offset], []byte("\n"))
		p.offset = offset
	}
}

func (p *parser) errorf(format string, args ...any) error {
	return &Error{Line: p.line, Message: fmt.Sprintf(format, args...)}
}

func (p *parser) text(node *unstable.Node) string {
	p.seek(int(node.Raw.Offset))
	return unsafe.String(unsafe.SliceData(node.Data), len(node.Data))
}

func (p *parser) newTable(o origin) Value {
	if len(p.tables) == 0 {
		p.tables = make([]Table, 16)
	}
	t := &p.tables[0]
	p.tables = p.tables[1:]
	*t = Table{Line: p.line, origin: o}
	return Value{Kind: TableKind, Line: p.line, Table: t}
}

// lend gives the rest of the block of entries to a table that a header has
// just opened; trim takes back what it did not use.
func (p *parser) lend(t *Table) *Table {
	if cap(p.entries) < 8 {
		p.entries = make([]Entry, 0, 48)
	}
	t.Entries, p.entries = p.entries, nil
	return t
}

func (p *parser) trim(t *Table) {
	if n := len(t.Entries); cap(t.Entries)-n > cap(p.entries) {
		t.Entries, p.entries = t.Entries[:n:n], t.Entries[n:n]
	}
}

// descend follows all but the last part of a node's key, creating tables of
// the given origin as it goes, and returns that last part.
func (p *parser) descend(t *Table, node *unstable.Node, o origin) (*Table, string, error) {
	var key string
	for parts, depth := node.Key(), 0; parts.Next(); depth++ {
		if key = p.text(parts.Node()); parts.IsLast() {
			break
		}
		v := t.find(key)
		if v == nil {
			t.Entries = append(t.Entries, Entry{key, p.newTable(o)})
			v = t.find(key)
		} else if o == implied && isTableArray(v) {
			v = &v.Items[len(v.Items)-1]
		}
		switch {
		case v.Kind != TableKind, v.Table.origin == inline, o == dotted && v.Table.origin != dotted:
			return nil, "", p.redefined(key, v)
		case depth >= MaxDepth || len(t.Entries) > MaxKeys:
			return nil, "", p.tooLarge()
		}
		t = v.Table
	}
	if len(t.Entries) >= MaxKeys {
		return nil, "", p.tooLarge()
	}
	return t, key, nil
}

func isTableArray(v *Value) bool {
	return v.Kind == Array && len(v.Items) > 0 && v.Items[0].Kind == TableKind && v.Items[0].Table.origin == header
}

func (p *parser) redefined(key string, first *Value) error {
	return p.errorf("%q is already defined on line %d", key, first.Line)
}

func (p *parser) tooLarge() error {
	return p.errorf("a table is nested more than %d deep or has more than %d keys", MaxDepth, MaxKeys)
}

// open handles a [table] or [[table]] header.
func (p *parser) open(root *Table, node *unstable.Node) (*Table, error) {
	parent, key, err := p.descend(root, node, implied)
	if err != nil {
		return nil, err
	}
	old, fresh := parent.find(key), p.newTable(header)
	repeats := node.Kind == unstable.ArrayTable
	switch {
	case old == nil && repeats:
		parent.Entries = append(parent.Entries, Entry{key, Value{Kind: Array, Line: p.line, Items: []Value{fresh}}})
	case old == nil:
		parent.Entries = append(parent.Entries, Entry{key, fresh})
	case repeats && isTableArray(old):
		old.Items = append(old.Items, fresh)
	case !repeats && old.Kind == TableKind && old.Table.origin == implied:
		old.Table.origin = header
		return old.Table, nil
	default:
		return nil, p.redefined(key, old)
	}
	return p.lend(fresh.Table), nil
}

func (p *parser) assign(t *Table, node *unstable.Node, depth int) error {
	t, key, err := p.descend(t, node, dotted)
	if err != nil {
		return err
	}
	if old := t.find(key); old != nil {
		return p.redefined(key, old)
	}
	v, err := p.value(node.Value(), depth)
	t.Entries = append(t.Entries, Entry{key, v})
	return err
}

func (p *parser) value(node *unstable.Node, depth int) (Value, error) {
	if depth > MaxDepth {
		return Value{}, p.tooLarge()
	}
	v := Value{Text: p.text(node)}
	v.Line = p.line
	switch node.Kind {
	case unstable.String:
		v.Kind = String
		if strings.Contains(v.Text, "\r\n") && bytes.Contains(p.toml.Raw(node.Raw), []byte("\r\n")) {
			v.Text = strings.ReplaceAll(v.Text, "\r\n", "\n")
		}
	case unstable.Integer, unstable.Float:
		v.Kind = Number
	case unstable.Bool:
		v.Kind = Bool
	case unstable.Array:
		return p.array(node, depth)
	case unstable.InlineTable:
		v = p.newTable(inline)
		for members := node.Children(); members.Next(); {
			if err := p.assign(v.Table, members.Node(), depth+1); err != nil {
				return v, err
			}
		}
	default:
		v.Kind = Date
	}
	return v, nil
}

func (p *parser) array(node *unstable.Node, depth int) (Value, error) {
	n := 0
	for items := node.Children(); items.Next(); {
		n++
	}
	v := Value{Kind: Array, Line: p.line, Items: make([]Value, 0, n)}
	for items := node.Children(); items.Next(); {
		item, err := p.value(items.Node(), depth+1)
		if err != nil {
			return v, err
		}
		v.Items = append(v.Items, item)
	}
	return v, nil
}
