package hook

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/pawl/internal/jsonvalue"
)

// An object is a JSON object whose values have not been decoded.
type object []member

type member struct {
	key   string
	value []byte
}

// A decoder reads JSON in place. It is reused, with the tables by which it finds duplicate keys.
type decoder struct {
	jsontext.Decoder
	source bytes.Buffer
	data   []byte
}

var decoders sync.Pool

// newDecoder returns a decoder, which must be released. A client may cut a string
// in the middle of a character, so invalid UTF-8 is no error.
func newDecoder(data []byte) *decoder {
	dec, ok := decoders.Get().(*decoder)
	if !ok {
		dec = new(decoder)
	}
	dec.source, dec.data = *bytes.NewBuffer(data), data
	dec.Reset(&dec.source, jsontext.AllowInvalidUTF8(true))
	return dec
}

func (dec *decoder) release() { decoders.Put(dec) }

// nextValue returns a key or a value as it is written.
func (dec *decoder) nextValue() ([]byte, error) {
	value, err := dec.ReadValue()
	end := int(dec.InputOffset())
	return dec.data[end-len(value) : end : end], err
}

// readObject returns the members that precede an error along with it.
func readObject(data []byte) (object, error) {
	data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\ufeff")))
	if len(data) == 0 {
		return nil, errors.New("it is empty")
	}
	if data[0] != '{' {
		return nil, errors.New("it is not a JSON object")
	}
	obj := make(object, 0, 10)
	dec := newDecoder(data)
	defer dec.release()
	_, err := dec.ReadToken()
	for err == nil && dec.PeekKind() != '}' {
		var key []byte
		if key, err = dec.nextValue(); err != nil {
			break
		}
		m := member{key: jsonvalue.Unquote(key)}
		if m.value, err = dec.nextValue(); err == nil {
			obj = append(obj, m)
		}
	}
	if err != nil {
		return obj, explain(err)
	}
	if _, err := dec.ReadToken(); err != nil || int(dec.InputOffset()) < len(data) {
		return obj, errors.New("text follows the JSON object")
	}
	return obj, nil
}

func explain(err error) error {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("the JSON is cut short")
	case ok && errors.Is(err, jsontext.ErrDuplicateName):
		return fmt.Errorf("the key %q appears twice; send it once", syntax.JSONPointer.LastToken())
	case ok:
		return fmt.Errorf("invalid JSON at byte %d: %w", syntax.ByteOffset, syntax.Err)
	}
	return err
}

func (o object) get(key string) (member, bool) {
	for _, m := range o {
		if m.key == key {
			return m, true
		}
	}
	return member{}, false
}

// decode fills the fields of r that the keys name.
func (o object) decode(r record, keys ...string) error {
	for _, key := range keys {
		if m, ok := o.get(key); ok {
			if err := m.decode(r.field(key)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (m member) isNull() bool { return m.value[0] == 'n' }

func (m member) mistyped(want string) error { return fmt.Errorf("%s must be %s", m.key, want) }

// decode stores the value through a pointer from [record.field]. Null leaves
// all but a raw field as it is.
func (m member) decode(field any) error {
	if raw, ok := field.(*json.RawMessage); ok {
		*raw = m.value
		return nil
	}
	if m.isNull() {
		return nil
	}
	switch field := field.(type) {
	case *string:
		if m.value[0] != '"' {
			return m.mistyped("a string")
		}
		*field = jsonvalue.Unquote(m.value)
	case *bool:
		if *field = m.value[0] == 't'; !*field && m.value[0] != 'f' {
			return m.mistyped("true or false")
		}
	case *float64:
		n, err := strconv.ParseFloat(string(m.value), 64)
		if err != nil {
			return m.mistyped("a number")
		}
		*field = n
	case *MCPServer:
		return m.decodeRecord(field, serverFields)
	case *ToolCall:
		return m.decodeRecord(field, callFields)
	case *[]string:
		return decodeList(m, field)
	case *[]ToolCall:
		return decodeList(m, field)
	}
	return nil
}

func (m member) decodeRecord(r record, keys []string) error {
	obj, err := readObject(m.value)
	if err != nil {
		return m.mistyped("an object")
	}
	return obj.decode(r, keys...)
}

func decodeList[T any](m member, list *[]T) error {
	dec := newDecoder(m.value)
	defer dec.release()
	if token, _ := dec.ReadToken(); token.Kind() != '[' {
		return m.mistyped("a list")
	}
	for dec.PeekKind() != ']' {
		value, err := dec.nextValue()
		if err != nil {
			return err
		}
		var item T
		if err := (member{"each of " + m.key, value}).decode(&item); err != nil {
			return err
		}
		*list = append(*list, item)
	}
	return nil
}

// put adds a field from [record.field], unless it is zero and not wanted even so.
func (o *object) put(key string, field any, always bool) {
	if always || !isZero(field) {
		*o = append(*o, member{key, encode(field)})
	}
}

func isZero(field any) bool {
	switch field := field.(type) {
	case *string:
		return *field == ""
	case *json.RawMessage:
		return len(*field) == 0
	case *bool:
		return !*field
	case *float64:
		return *field == 0
	case *MCPServer:
		return *field == MCPServer{}
	case *[]string:
		return len(*field) == 0
	case *[]ToolCall:
		return len(*field) == 0
	}
	return field == nil
}

// putAll adds the fields of r that the keys name, leaving out zero ones.
func (o *object) putAll(r record, keys ...string) {
	for _, key := range keys {
		o.put(key, r.field(key), false)
	}
}

func encode(field any) []byte {
	var obj object
	switch field := field.(type) {
	case string:
		return quote(nil, field)
	case object:
		return field.bytes()
	case *string:
		return encode(*field)
	case *json.RawMessage:
		return *field
	case *bool:
		return strconv.AppendBool(nil, *field)
	case *float64:
		return jsontext.AppendFloat(nil, *field, 64)
	case *MCPServer:
		obj.putAll(field, serverFields...)
	case *ToolCall:
		obj.putAll(field, callFields...)
	case *[]string:
		return encodeList(*field)
	case *[]ToolCall:
		return encodeList(*field)
	}
	return encode(obj)
}

func encodeList[T any](list []T) []byte {
	items := make([][]byte, len(list))
	for i := range list {
		items[i] = encode(&list[i])
	}
	return fmt.Appendf(nil, "[%s]", bytes.Join(items, []byte(",")))
}

func quote(dst []byte, text string) []byte {
	dst, _ = jsontext.AppendQuote(dst, text) // invalid UTF-8 is replaced
	return dst
}

func (o object) bytes() []byte {
	out := []byte{'{'}
	for i, m := range o {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(append(quote(out, m.key), ':'), m.value...)
	}
	return append(out, '}')
}

// checked returns the object on one line, having verified its raw values.
func (o object) checked() ([]byte, error) {
	value := jsontext.Value(o.bytes())
	err := value.Format(jsontext.AllowInvalidUTF8(true), jsontext.PreserveRawStrings(true))
	return value, err
}
