package secret

import (
	"slices"
	"strconv"
	"strings"

	"example.com/pawl/internal/jsonvalue"
)

// JSON redacts a value, and keeps its fields, order and types, which a client
// checks before it accepts a rewritten result. A key that holds a secret is
// numbered, to stay unique.
func (r Redactor) JSON(v jsonvalue.Value) (out jsonvalue.Value, changed bool) {
	r.run(func(p *pass) {
		var named bool
		out, named = p.fields("", v)
		out, changed = p.texts(out)
		changed = changed || named
	})
	return out, changed
}

// Holds reports whether [Redactor.JSON] would change a value. It takes long
// strings a piece at a time, so that its memory is bounded.
func (r Redactor) Holds(v jsonvalue.Value) (found bool) {
	r.run(func(p *pass) {
		_, named := p.fields("", v)
		found = p.holds(v) || named
	})
	return found
}

// A Hidden is a secret that [Redactor.Fields] replaced.
type Hidden struct{ Value, Placeholder string }

// Fields hides the secrets that only a value's structure gives away: by the name
// of their field, or by the strings before them in a list. It leaves the rest of
// [Redactor.JSON] to a caller that reads only a part of each string.
func (r Redactor) Fields(v jsonvalue.Value) (out jsonvalue.Value, hidden []Hidden) {
	r.run(func(p *pass) {
		out, _ = p.fields("", v)
		hidden = p.hidden
	})
	return out, hidden
}

// fields is [Redactor.Fields] for a value under a secret's name, or under none.
func (p *pass) fields(name string, v jsonvalue.Value) (_ jsonvalue.Value, changed bool) {
	switch v.Kind() {
	case jsonvalue.Object:
		return p.object(name, v)
	case jsonvalue.Array:
		return p.list(name, v.Items())
	case jsonvalue.String:
		if start := afterScheme(v.Str(), 0); name != "" && p.hidesField(name, v.Str()[start:]) {
			return p.replace(v, v.Str()[:start]+placeholder(name)), true
		}
	case jsonvalue.Number:
		if p.strict && name != "" {
			return p.replace(v, placeholder(name)), true
		}
		if p.strict && isCard(v.Text()) {
			return p.replace(v, placeholder(cardLabel(v.Text()))), true
		}
	}
	return v, false
}

func (p *pass) hidesField(name, value string) bool {
	if p.strict {
		return isLiteral(value) && (IsName(name) || value[0] != '/') // pwd may be a directory
	}
	if name == kubernetesLabel {
		return isEncoded(value) && !p.spares(value)
	}
	return isSecretValue(name, value, asData) && !p.spares(value)
}

func (p *pass) replace(v jsonvalue.Value, with string) jsonvalue.Value {
	p.hidden = append(p.hidden, Hidden{v.Text(), with})
	return jsonvalue.NewString(with)
}

func (p *pass) object(outer string, v jsonvalue.Value) (_ jsonvalue.Value, changed bool) {
	members, changed := mapList(v.Members(), func(_ int, m jsonvalue.Member) (_ jsonvalue.Member, changed bool) {
		m.Value, changed = p.fields(p.nameOf(outer, v, m), m.Value)
		return m, changed
	})
	return jsonvalue.NewObject(members...), changed
}

// nameOf returns the secret's name that a member of an object stands under, if
// any: its own key, the name that is paired with it, or that of the object.
func (p *pass) nameOf(outer string, object jsonvalue.Value, m jsonvalue.Member) string {
	switch {
	case m.Value.Kind() < jsonvalue.Number:
		return ""
	case outer == kubernetesLabel, m.Key == "data" && object.Get("kind").Str() == "Secret":
		return kubernetesLabel
	case isValueField(m.Key):
		for _, other := range object.Members() {
			if name := pairedName(other.Key, other.Value.Str()); name != "" {
				return name
			}
		}
		return outer
	case isBareKey(m.Key) && isBareSecret(m.Key, m.Value.Str()):
		return m.Key
	case isPrivatePart(m.Key) && object.Get("kty").Str() != "":
		return "private-key"
	case mayHoldSecret(m.Key), p.strict && oneOf(m.Key, "pin"):
		return m.Key
	case p.strict, oneOf(outer, "secrets", "functionKeys") && !describes(lastWord(m.Key)):
		return outer
	}
	return ""
}

func (p *pass) list(name string, items []jsonvalue.Value) (_ jsonvalue.Value, changed bool) {
	named, changed := mapList(items, func(i int, item jsonvalue.Value) (jsonvalue.Value, bool) {
		if i > 0 && namesNext(items[i-1].Str(), len(items)) {
			return p.fields(strings.TrimLeft(items[i-1].Str(), "-"), item)
		}
		return p.fields(name, item)
	})
	lines, spanning := p.lines(named)
	return jsonvalue.NewArray(lines...), changed || spanning
}

// namesNext reports whether a string, in a list of that length, names the next
// one as a secret: ["--password", "..."] or ["API_KEY", "..."].
func namesNext(text string, length int) bool {
	return (strings.HasPrefix(text, "--") || length == 2) && skip(text, 0, slug) == len(text) && IsName(text)
}

// lines reads a list of strings as the lines of one text, in which a private
// key or a name and its value may take several.
func (p *pass) lines(items []jsonvalue.Value) (_ []jsonvalue.Value, changed bool) {
	const maxLine = 1 << 10
	isLong := func(v jsonvalue.Value) bool { return v.Kind() != jsonvalue.String || len(v.Str()) > maxLine }
	if len(items) < 2 || slices.ContainsFunc(items, isLong) {
		return items, false
	}
	var text strings.Builder
	for _, item := range items {
		text.WriteString(item.Str())
		text.WriteByte('\n')
	}
	spans, offset := p.find(text.String()), 0
	return mapList(items, func(_ int, item jsonvalue.Value) (jsonvalue.Value, bool) {
		for len(spans) > 0 && spans[0].end <= offset {
			spans = spans[1:]
		}
		line := hide(item.Str(), offset, spans)
		offset += len(item.Str()) + 1
		if line == item.Str() {
			return item, false
		}
		return p.replace(item, line), true
	})
}

// texts redacts each string and key of a value by itself.
func (p *pass) texts(v jsonvalue.Value) (_ jsonvalue.Value, changed bool) {
	switch v.Kind() {
	case jsonvalue.String:
		spans := p.find(v.Str())
		return jsonvalue.NewString(hide(v.Str(), 0, spans)), len(spans) > 0
	case jsonvalue.Array:
		items, changed := mapList(v.Items(), func(_ int, item jsonvalue.Value) (jsonvalue.Value, bool) {
			return p.texts(item)
		})
		return jsonvalue.NewArray(items...), changed
	case jsonvalue.Object:
		members, changed := mapList(v.Members(), p.member)
		return jsonvalue.NewObject(members...), changed
	}
	return v, false
}

func (p *pass) member(i int, m jsonvalue.Member) (_ jsonvalue.Member, changed bool) {
	m.Value, changed = p.texts(m.Value)
	if len(m.Key) < MinKey {
		return m, changed
	}
	if spans := p.find(m.Key); len(spans) > 0 {
		m.Key, changed = hide(m.Key, 0, spans)+"#"+strconv.Itoa(i), true
	}
	return m, changed
}

// holds reports whether [pass.texts] would change a value. It looks at all of
// it, so that every guess is noted.
func (p *pass) holds(v jsonvalue.Value) (found bool) {
	const piece = 1 << 20
	for text := v.Str(); text != ""; text = text[min(piece, len(text)):] {
		found = len(p.find(text[:min(piece+maxSecret, len(text))])) > 0 || found
	}
	for _, item := range v.Items() {
		found = p.holds(item) || found
	}
	for _, m := range v.Members() {
		found = p.holds(m.Value) || len(m.Key) >= MinKey && len(p.find(m.Key)) > 0 || found
	}
	return found
}

// mapList maps a list, which it copies only if an element changes.
func mapList[T any](list []T, f func(int, T) (T, bool)) (_ []T, changed bool) {
	for i, old := range list {
		if next, ok := f(i, old); ok {
			if !changed {
				list, changed = slices.Clone(list), true
			}
			list[i] = next
		}
	}
	return list, changed
}
