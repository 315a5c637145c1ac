// Package tomltree reads TOML into a tree that keeps what a policy needs and a
// struct decoder loses: line numbers, the exact case of keys and the text of
// numbers. It uses no reflection, which a short-lived process cannot afford.
package tomltree

import "fmt"

// Kind is the type of a [Value].
type Kind uint8

// The kinds. Missing is the kind of a value that is not there.
const (
	Missing Kind = iota
	String
	Number // an integer or a float
	Bool
	Date // a date, a time or both
	Array
	TableKind
)

// String names the kind as a sentence would: "a list".
func (k Kind) String() string {
	return [...]string{"missing", "a string", "a number", "true or false", "a date", "a list", "a table"}[k]
}

// A Value is any TOML value. An array of tables is an Array.
type Value struct {
	Kind  Kind
	Line  int
	Text  string // a string's content, or the literal of another scalar
	Items []Value
	Table *Table
}

// A Table holds keys in the order in which they were written.
type Table struct {
	Line    int
	Entries []Entry

	origin origin
}

// An Entry is one key of a table with its value.
type Entry struct {
	Key string
	Value
}

// Get returns the value of a key, or a [Missing] one. The table may be nil.
func (t *Table) Get(key string) Value {
	if v := t.find(key); v != nil {
		return *v
	}
	return Value{}
}

func (t *Table) find(key string) *Value {
	if t == nil {
		return nil
	}
	for i := range t.Entries {
		if t.Entries[i].Key == key {
			return &t.Entries[i].Value
		}
	}
	return nil
}

// IsTrue reports whether the value is true.
func (v Value) IsTrue() bool { return v.Kind == Bool && v.Text == "true" }

// List returns the items of an array, or any other present value as a list of one.
func (v Value) List() []Value {
	if v.Kind == Array || v.Kind == Missing {
		return v.Items
	}
	return []Value{v}
}

// Holds reports whether a text is the value's own, or that of one of its items.
func (v Value) Holds(text string) bool {
	for i := range v.Items {
		if v.Items[i].Text == text {
			return true
		}
	}
	return v.Kind == String && v.Text == text
}

// Strings returns the text of each value in [Value.List].
func (v Value) Strings() []string {
	list := v.List()
	if len(list) == 0 {
		return nil
	}
	texts := make([]string, len(list))
	for i := range list {
		texts[i] = list[i].Text
	}
	return texts
}

// An Error is a fault at a line of the document.
type Error struct {
	Line    int
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Message) }
