package install

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"example.com/pawl/internal/jsonvalue"
)

const byteOrderMark = "\ufeff"

// A document is a JSON file that can be edited without disturbing the rest of
// its text. What is added follows the file's own indentation and line ends.
type document struct {
	root            hujson.Value
	mark            string // the byte-order mark, if the file has one
	newline, indent string
}

// parseDocument takes a blank file for an empty object.
func parseDocument(data []byte) (*document, error) {
	d := &document{newline: "\n", indent: "  "}
	data, marked := bytes.CutPrefix(data, []byte(byteOrderMark))
	if marked {
		d.mark = byteOrderMark
	}
	if bytes.Contains(data, []byte("\r\n")) {
		d.newline = "\r\n"
	}
	if bytes.IndexByte(data, 0) >= 0 {
		return nil, errors.New("it is not UTF-8 text; save it as UTF-8")
	}
	if isBlank(data) {
		data = []byte("{}" + d.newline)
	}
	var err error
	if d.root, err = hujson.Parse(data); err != nil {
		return nil, errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
	}
	top, ok := d.root.Value.(*hujson.Object)
	if !ok {
		return nil, errors.New("it is not a JSON object")
	}
	if len(top.Members) > 0 {
		if before := string(top.Members[0].Name.BeforeExtra); strings.Contains(before, "\n") {
			lead := before[strings.LastIndexByte(before, '\n')+1:]
			d.indent = cmp.Or(lead[:len(lead)-len(strings.TrimLeft(lead, " \t"))], d.indent)
		}
	}
	return d, d.checkKeys()
}

// checkKeys refuses a key that appears twice where it would matter to an edit.
func (d *document) checkKeys() error {
	keys, values := d.top().children()
	i := slices.Index(keys, hookObject)
	if i < 0 {
		return nil
	}
	if _, err := plain(values[i].Value); err != nil || slices.Contains(keys[i+1:], hookObject) {
		return errors.New(`"hooks", or a key inside it, appears twice; merge the two`)
	}
	return nil
}

func isBlank(data []byte) bool {
	return len(bytes.TrimSpace(bytes.TrimPrefix(data, []byte(byteOrderMark)))) == 0
}

func (d *document) bytes() []byte { return append([]byte(d.mark), d.root.Pack()...) }

// plain returns a value without its layout. It fails on a duplicate key.
func plain(v *hujson.Value) (jsonvalue.Value, error) {
	standard := v.Clone()
	standard.Standardize()
	return jsonvalue.Parse(standard.Pack())
}

// render lays out a value that will stand at the given depth.
func (d *document) render(value string, depth int) hujson.Value {
	var out bytes.Buffer
	if err := json.Indent(&out, []byte(value), strings.Repeat(d.indent, depth), d.indent); err != nil {
		panic(err) // the value is one of our own
	}
	v, _ := hujson.Parse(bytes.ReplaceAll(out.Bytes(), []byte("\n"), []byte(d.newline)))
	return v
}

func (d *document) line(depth int) hujson.Extra {
	return hujson.Extra(d.newline + strings.Repeat(d.indent, depth))
}

// A container is an object or an array in a document.
type container struct {
	*hujson.Value
	doc   *document
	depth int
}

func (d *document) top() container { return container{&d.root, d, 0} }

func (c container) kind() hujson.Kind { return c.Value.Value.Kind() }

// children returns the values inside, with their keys if c is an object.
func (c container) children() (keys []string, values []container) {
	switch v := c.Value.Value.(type) {
	case *hujson.Object:
		for i := range v.Members {
			keys = append(keys, v.Members[i].Name.Value.(hujson.Literal).String())
			values = append(values, container{&v.Members[i].Value, c.doc, c.depth + 1})
		}
	case *hujson.Array:
		for i := range v.Elements {
			values = append(values, container{&v.Elements[i], c.doc, c.depth + 1})
		}
	}
	return keys, values
}

func (c container) len() int {
	_, values := c.children()
	return len(values)
}

func (c container) get(key string) (child container, index int) {
	keys, values := c.children()
	if index = slices.Index(keys, key); index < 0 {
		return container{}, -1
	}
	return values[index], index
}

// closing returns the comments and space before the closing bracket.
func (c container) closing() *hujson.Extra {
	if object, ok := c.Value.Value.(*hujson.Object); ok {
		return &object.AfterExtra
	}
	return &c.Value.Value.(*hujson.Array).AfterExtra
}

func (c container) trailingComma() bool {
	_, values := c.children()
	return len(values) > 0 && values[len(values)-1].AfterExtra != nil
}

// push adds a value at the end, under the key if c is an object, and returns it.
func (c container) push(key, value string) container {
	if c.len() == 0 && c.closing().IsStandard() {
		*c.closing() = c.doc.line(c.depth)
	}
	v, lead := c.doc.render(value, c.depth+1), c.doc.line(c.depth+1)
	if c.trailingComma() {
		v.AfterExtra = hujson.Extra{} // a fault that is not ours to mend in passing
	}
	switch parent := c.Value.Value.(type) {
	case *hujson.Object:
		v.BeforeExtra = hujson.Extra(" ")
		parent.Members = append(parent.Members, hujson.ObjectMember{
			Name: hujson.Value{BeforeExtra: lead, Value: hujson.String(key)}, Value: v,
		})
	case *hujson.Array:
		v.BeforeExtra = lead
		parent.Elements = append(parent.Elements, v)
	}
	_, values := c.children()
	return values[len(values)-1]
}

// set replaces the value in place.
func (c container) set(value string) { c.Value.Value = c.doc.render(value, c.depth).Value }

// drop removes a child. Comments before it move to the end of the container.
func (c container) drop(i int) {
	var lead hujson.Extra
	switch parent := c.Value.Value.(type) {
	case *hujson.Object:
		lead = parent.Members[i].Name.BeforeExtra
		parent.Members = slices.Delete(parent.Members, i, i+1)
	case *hujson.Array:
		lead = parent.Elements[i].BeforeExtra
		parent.Elements = slices.Delete(parent.Elements, i, i+1)
	}
	if !lead.IsStandard() {
		*c.closing() = slices.Concat(lead, *c.closing())
	}
	// Space after the last child would be written with a trailing comma.
	if _, values := c.children(); len(values) > 0 {
		last := values[len(values)-1]
		*c.closing(), last.AfterExtra = slices.Concat(last.AfterExtra, *c.closing()), nil
	}
}
