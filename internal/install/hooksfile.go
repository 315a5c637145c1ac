package install

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"example.com/pawl/hook"
	"example.com/pawl/internal/client/wire"
	"example.com/pawl/internal/jsonvalue"
)

// A HooksFile is the format of every agent with command hooks: a JSON object
// whose "hooks" holds a list for each event, shared with other people's hooks.
type HooksFile struct {
	Events []wire.Alias // those that the guard uses
	// Entry returns the element of an event's list that starts the program.
	Entry     func(e wire.Alias, program string) any
	Versioned bool // the file must say "version": 1
	// Accepts returns why the agent would ignore this file.
	Accepts func(src Registration, data []byte) error
}

// SameNames returns events for an agent that calls them what Claude Code does.
func SameNames(names ...hook.Name) []wire.Alias {
	events := make([]wire.Alias, len(names))
	for i, name := range names {
		events[i] = wire.Alias{Native: string(name), Name: name}
	}
	return events
}

// The places in a file, as the keys of a receipt's Empties. An event's list is
// under the event's name.
const (
	wholeFile  = "file"
	topObject  = "top"
	hookObject = "hooks"
	versionKey = "version" // not a container: it holds one of the next two

	versionAdded, versionFound = "added", "found"
)

func (f HooksFile) add(src Registration, data []byte) ([]byte, map[string]string, error) {
	doc, err := parseDocument(data)
	if err != nil {
		return nil, nil, err
	}
	empties := map[string]string{}
	if data != nil && isBlank(data) {
		empties[wholeFile] = string(data)
	} else if data != nil {
		noteEmpty(doc.top(), topObject, empties)
	}
	if _, i := doc.top().get(versionKey); f.Versioned && i < 0 {
		doc.top().push(versionKey, "1")
		empties[versionKey] = versionAdded
	} else if f.Versioned {
		empties[versionKey] = versionFound
	}
	hooks, err := enter(doc.top(), hookObject, "{}", empties)
	if err != nil {
		return nil, nil, err
	}
	for _, e := range f.Events {
		list, err := enter(hooks, e.Native, "[]", empties)
		if err != nil {
			return nil, nil, err
		}
		entry, err := marshal(f.Entry(e, src.Program))
		if err != nil {
			return nil, nil, err
		}
		place(list, entry)
	}
	sweep(hooks, empties, func(name string) bool {
		return slices.ContainsFunc(f.Events, func(e wire.Alias) bool { return e.Native == name })
	})
	return doc.bytes(), empties, f.Accepts(src, doc.bytes())
}

// enter returns the container under a key, adding it as empty if it is missing.
func enter(parent container, key, empty string, empties map[string]string) (container, error) {
	child, i := parent.get(key)
	switch {
	case i < 0:
		return parent.push(key, empty), nil
	case child.kind() != hujson.Kind(empty[0]):
		return child, fmt.Errorf("%q is of the wrong type; write %s if there is nothing in it", key, empty)
	}
	noteEmpty(child, key, empties)
	return child, nil
}

func noteEmpty(c container, place string, empties map[string]string) {
	if c.len() == 0 {
		empties[place] = string(*c.closing())
	}
}

// place leaves the entry as the list's only mention of the hook. An earlier one
// is replaced where it stands, since Codex's approvals go by position.
func place(list container, entry string) {
	_, elements := list.children()
	at := slices.IndexFunc(elements, func(element container) bool {
		all := handlers(element)
		return len(all) > 0 && !slices.ContainsFunc(all, func(h container) bool { return hookIn(h) == "" })
	})
	if at < 0 {
		strip(list, -1)
		list.push("", entry)
		return
	}
	if !sameJSON(elements[at], entry) {
		elements[at].set(entry)
	}
	strip(list, at)
}

// strip takes the hook out of every element of a list but one, and reports
// whether it found any.
func strip(list container, except int) (found bool) {
	_, elements := list.children()
	for i, element := range slices.Backward(elements) {
		group, nested := element.get("hooks")
		switch {
		case i == except:
		case nested >= 0 && strip(group, -1):
			if found = true; group.len() == 0 {
				list.drop(i)
			}
		case hookIn(element) != "":
			found = true
			list.drop(i)
		}
	}
	return found
}

// sweep takes the hook out of every event that is not to be kept.
func sweep(hooks container, empties map[string]string, keep func(event string) bool) {
	names, lists := hooks.children()
	for i, name := range slices.Backward(names) {
		if !keep(name) && strip(lists[i], -1) && !restore(lists[i], name, empties) {
			hooks.drop(i)
		}
	}
}

// restore reports whether a container should stay: it holds something, or it
// was there, empty, before the hook was, in which case it gets its text back.
func restore(c container, place string, empties map[string]string) bool {
	inside, wasEmpty := empties[place]
	if c.len() == 0 && wasEmpty && hujson.Extra(inside).IsValid() {
		*c.closing() = hujson.Extra(inside)
	}
	return c.len() > 0 || wasEmpty || !c.closing().IsStandard()
}

func (f HooksFile) remove(_ Registration, data []byte, empties map[string]string) ([]byte, error) {
	doc, err := parseDocument(data)
	if err != nil {
		return nil, err
	}
	top := doc.top()
	hooks, i := top.get(hookObject)
	sweep(hooks, empties, func(string) bool { return false })
	_, lists := hooks.children()
	othersRemain := slices.ContainsFunc(lists, func(list container) bool { return list.len() > 0 })
	if !restore(hooks, hookObject, empties) {
		top.drop(i)
	}
	if _, i := top.get(versionKey); f.Versioned && i >= 0 {
		// Other people's hooks need the version as much as ours did.
		if noted := empties[versionKey]; noted == versionAdded && !othersRemain || noted == "" && top.len() == 1 {
			top.drop(i)
		}
	}
	if restore(top, topObject, empties) {
		return doc.bytes(), nil
	}
	if blank, ok := empties[wholeFile]; ok {
		return append([]byte{}, blank...), nil
	}
	return nil, nil
}

func (f HooksFile) program(_ Registration, data []byte) (string, error) {
	doc, err := parseDocument(data)
	if err != nil {
		return "", err
	}
	hooks, i := doc.top().get(hookObject)
	if i < 0 || hooks.kind() != '{' {
		return "", nil
	}
	_, lists := hooks.children()
	for _, list := range lists {
		_, elements := list.children()
		for _, element := range elements {
			for _, h := range handlers(element) {
				if program := hookIn(h); program != "" {
					return program, nil
				}
			}
		}
	}
	return "", nil
}

// handlers returns the handlers in an element of an event's list, which is a
// group of them or, for some agents, a handler itself.
func handlers(element container) []container {
	if group, i := element.get("hooks"); i >= 0 {
		_, all := group.children()
		return all
	}
	return []container{element}
}

// hookIn returns the pawl-hook that a handler starts, or "".
func hookIn(handler container) string {
	h, _ := plain(handler.Value) // parsing checked the hooks
	command := h.Get("command").Str()
	return cmp.Or(HookProgram(h.Get("exec").Str(), false),
		HookProgram(command, h.Get("args").Kind() != jsonvalue.Array))
}

func marshal(value any) (string, error) {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return strings.TrimSpace(out.String()), err
}

func sameJSON(c container, text string) bool {
	var have, want any
	v, _ := plain(c.Value) // parsing checked the hooks
	return errors.Join(json.Unmarshal(v.Append(nil), &have), json.Unmarshal([]byte(text), &want)) == nil &&
		reflect.DeepEqual(have, want)
}
