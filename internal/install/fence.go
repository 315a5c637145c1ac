package install

import (
	"errors"
	"io/fs"
	"os"

	"example.com/pawl/internal/fence"
	"example.com/pawl/internal/jsonvalue"
)

// The places of the fence's setting, as the keys of a receipt's Empties.
const (
	envObject = "env"
	// inheritedPrefix is noted if the person's own prefix came from their shell, and not from the file.
	inheritedPrefix = "inherited prefix"
)

// planFence puts the site's prefix in the file's environment, or takes the fence out if
// it has none. A prefix that the person already has moves to a variable of its own, and back again.
func (c *Change) planFence(format Format, data []byte, prefix *fence.Prefix) ([]byte, error) {
	if c.Scope == Project { // whether the fence works is a fact about one machine
		return data, nil
	}
	c.togglesFence, c.fenced = true, prefix != nil
	if _, isScript := format.(Script); isScript { // which looks for the shells that noteFence links
		return data, nil
	}
	doc, err := parseDocument(data)
	if err != nil {
		return nil, err
	}
	if c.receipt.Empties == nil {
		c.receipt.Empties = map[string]string{}
	}
	empties := c.receipt.Empties
	old, installed := fence.PrefixIn(variablesOf(doc))
	if prefix == nil && !installed {
		return data, nil
	}

	wanted := fence.Prefix{Program: old.Earlier}
	switch {
	case prefix != nil:
		wanted = *prefix
		wanted.Earlier = old.Earlier
		inherited, _ := fence.PrefixIn(c.site.Getenv)
		if old == (fence.Prefix{}) && inherited.Earlier != "" && c.Scope == User {
			wanted.Earlier, empties[inheritedPrefix] = inherited.Earlier, "yes"
		}
	case empties[inheritedPrefix] != "":
		wanted.Program = ""
		delete(empties, inheritedPrefix)
	}
	env, err := enter(doc.top(), envObject, "{}", empties)
	if err != nil {
		return nil, err
	}
	for _, variable := range wanted.Variables() {
		setText(env, variable.Name, variable.Value)
	}
	if _, i := doc.top().get(envObject); !restore(env, envObject, empties) {
		doc.top().drop(i)
	}
	return doc.bytes(), nil
}

// variablesOf returns a lookup in the environment that a file sets.
func variablesOf(doc *document) func(string) string {
	var variables jsonvalue.Value
	if env, i := doc.top().get(envObject); i >= 0 {
		variables, _ = plain(env.Value) // the agent's check of the file reports a duplicate
	}
	return func(name string) string { return variables.Get(name).Str() }
}

// setText sets a key of an object, or removes it if the text is empty.
func setText(object container, key, text string) {
	value := jsonvalue.NewString(text).String()
	switch old, i := object.get(key); {
	case text == "" && i >= 0:
		object.drop(i)
	case text == "":
	case i < 0:
		object.push(key, value)
	case !sameJSON(old, value):
		old.set(value)
	}
}

// noteFence records whether the person has the fence on.
func (c *Change) noteFence() error {
	state, isScript := c.site.State(), IsScript(c.before) || IsScript(c.after)
	marker := fence.InstalledFile(state)
	switch {
	case !c.togglesFence || c.Scope != User:
		return nil
	case isScript && c.fenced:
		return fence.LinkShells(state, c.Program)
	case isScript:
		return fence.LinkShells(state, "")
	case c.fenced:
		return fence.WriteFile(marker, nil)
	}
	if err := os.Remove(marker); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
