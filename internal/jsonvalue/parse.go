package jsonvalue

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// The limits of a document, far above real use. They bound the stack and the
// memory that a tree can take.
const (
	MaxDepth  = 200
	MaxValues = 500_000
)

type parser struct {
	dec    jsontext.Decoder
	data   bytes.Buffer
	values int
}

var parsers sync.Pool

// Parse reads one JSON value. A key that appears twice in an object is an
// error; invalid UTF-8 is replaced.
func Parse(data []byte) (Value, error) {
	p, ok := parsers.Get().(*parser)
	if !ok {
		p = new(parser)
	}
	defer parsers.Put(p)
	p.data, p.values = *bytes.NewBuffer(data), 0
	p.dec.Reset(&p.data, jsontext.AllowInvalidUTF8(true))

	v, err := p.value()
	if err != nil {
		return Value{}, explain(err)
	}
	if len(bytes.TrimSpace(data[p.dec.InputOffset():])) > 0 {
		return Value{}, errors.New("text follows the JSON value")
	}
	return v, nil
}

func explain(err error) error {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("the JSON is empty or cut short")
	case ok && errors.Is(err, jsontext.ErrDuplicateName):
		return fmt.Errorf("the key %q appears twice; send it once", syntax.JSONPointer.LastToken())
	case ok:
		return fmt.Errorf("invalid JSON at byte %d: %w", syntax.ByteOffset, syntax.Err)
	}
	return err
}

func (p *parser) value() (Value, error) {
	if p.values++; p.values <= MaxValues && p.dec.PeekKind() == '"' {
		literal, err := p.dec.ReadValue()
		if err != nil {
			return Value{}, err
		}
		return NewString(Unquote(literal)), nil
	}
	token, err := p.dec.ReadToken()
	switch {
	case err != nil:
		return Value{}, err
	case p.dec.StackDepth() > MaxDepth:
		return Value{}, fmt.Errorf("the JSON is nested more than %d deep", MaxDepth)
	case p.values > MaxValues:
		return Value{}, fmt.Errorf("the JSON holds more than %d values", MaxValues)
	}
	switch token.Kind() {
	case '{':
		return p.object()
	case '[':
		return p.array()
	case '0':
		return NewNumber(token.String()), nil
	case 'n':
		return Value{kind: Null, text: "null"}, nil
	}
	return NewBool(token.Bool()), nil
}

// Unquote returns the content of a string that a decoder has checked. A string
// may be a whole file, so it is copied only once, a run at a time.
func Unquote(literal []byte) string {
	rest := literal[1 : len(literal)-1]
	if !utf8.Valid(rest) {
		text, _ := jsontext.AppendUnquote(nil, literal) // which replaces what is invalid
		return string(text)
	}
	var text strings.Builder
	text.Grow(len(rest))
	for len(rest) > 0 {
		var size int
		switch {
		case rest[0] != '\\':
			if size = bytes.IndexByte(rest, '\\'); size < 0 {
				size = len(rest)
			}
			text.Write(rest[:size])
		case rest[1] != 'u':
			size = 2
			text.WriteByte(escaped[rest[1]])
		default:
			var r rune
			r, size = codePoint(rest)
			text.WriteRune(r)
		}
		rest = rest[size:]
	}
	return text.String()
}

// escaped maps the character after a backslash to the one that it stands for.
var escaped = [...]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// codePoint reads the \uXXXX that starts a text, with the next if the two are a pair.
func codePoint(text []byte) (r rune, size int) {
	const one = len(`\uXXXX`)
	unit := func(escape []byte) rune {
		var pair [2]byte
		_, _ = hex.Decode(pair[:], escape[2:one]) // the decoder has checked the digits
		return rune(pair[0])<<8 | rune(pair[1])
	}
	r = unit(text)
	if utf16.IsSurrogate(r) && bytes.HasPrefix(text[one:], []byte(`\u`)) {
		if whole := utf16.DecodeRune(r, unit(text[one:])); whole != utf8.RuneError {
			return whole, 2 * one
		}
	}
	return r, one
}

func (p *parser) object() (Value, error) {
	members := make([]Member, 0, 2)
	for p.dec.PeekKind() != '}' {
		token, err := p.dec.ReadToken()
		if err != nil {
			return Value{}, err
		}
		m := Member{Key: token.String()}
		if m.Value, err = p.value(); err != nil {
			return Value{}, err
		}
		members = append(members, m)
	}
	_, err := p.dec.ReadToken()
	return NewObject(members...), err
}

func (p *parser) array() (Value, error) {
	var items []Value
	for p.dec.PeekKind() != ']' {
		item, err := p.value()
		if err != nil {
			return Value{}, err
		}
		items = append(items, item)
	}
	_, err := p.dec.ReadToken()
	return NewArray(items...), err
}
