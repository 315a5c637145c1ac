package task

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"example.com/pawl/internal/analysis/strs"
)

// expand replaces make's references in text. A variable that the file does
// not set is left for the shell, since it comes from the environment.
func (m *makefile) expand(text string) string {
	defer m.leave()
	if !m.enter(text) {
		return ""
	}
	var b strings.Builder
	for {
		before, after, _ := strings.Cut(text, "$")
		b.WriteString(before)
		if after == "" || !m.spend("") {
			return b.String()
		}
		reference := after[:1]
		if text = after[1:]; reference == "(" || reference == "{" {
			reference, text, _ = cutOutside(text, ")}", "")
		}
		value := "$"
		if reference != "$" {
			value = m.reference(reference)
		}
		m.spend(value)
		b.WriteString(value)
	}
}

func (m *makefile) reference(text string) string {
	if i := indexOutside(text, " \t", ""); i >= 0 {
		return m.function(text[:i], text[i+1:])
	}
	name, substitution, _ := strings.Cut(m.expand(text), ":")
	value, ok := m.vars[name]
	if !ok {
		if name == "" || strings.ContainsFunc(name, func(r rune) bool { return !strs.InName(r) }) {
			return unknown
		}
		return "${" + name + "}"
	}
	value = m.expand(value)
	if from, to, ok := strings.Cut(substitution, "="); ok {
		if !strings.Contains(from, "%") {
			from, to = "%"+from, "%"+to
		}
		return m.replace(from, to, value)
	}
	return value
}

func (m *makefile) function(name, text string) string {
	var args []string
	for rest, more := text, true; more; {
		var arg string
		arg, rest, more = cutOutside(rest, ",", "")
		args = append(args, arg)
	}
	raw := append(slices.Clip(args), "", "")
	arg := func(i int) string { return m.expand(raw[i]) }
	switch name {
	case "shell":
		return "$(" + m.expand(text) + ")"
	case "wildcard", "strip", "sort", "abspath", "realpath":
		return strings.TrimSpace(m.expand(text))
	case "info", "warning", "error", "eval":
		return ""
	case "addprefix":
		return m.replace("%", arg(0)+"%", arg(1))
	case "addsuffix":
		return m.replace("%", "%"+arg(0), arg(1))
	case "patsubst":
		return m.replace(arg(0), arg(1), arg(2))
	case "dir":
		return m.mapWords(arg(0), func(w string) string { return path.Dir(w) + "/" })
	case "notdir":
		return m.mapWords(arg(0), path.Base)
	case "if":
		if strings.TrimSpace(arg(0)) != "" {
			return arg(1)
		}
		return arg(2)
	case "foreach":
		return m.mapWords(arg(1), func(w string) string {
			m.vars[strings.TrimSpace(args[0])] = strings.ReplaceAll(w, "$", "$$")
			return arg(2)
		})
	case "call":
		for i := 1; i < len(args); i++ {
			m.vars[strconv.Itoa(i)] = strings.ReplaceAll(arg(i), "$", "$$")
		}
		return m.reference(strings.TrimSpace(args[0]))
	}
	return unknown
}

func (m *makefile) mapWords(text string, f func(string) string) string {
	words := strings.Fields(text)
	for i, w := range words {
		if words[i] = f(w); !m.spend(words[i]) {
			return ""
		}
	}
	return strings.Join(words, " ")
}

// replace rewrites the words of text that match the pattern from.
func (m *makefile) replace(from, to, text string) string {
	return m.mapWords(text, func(w string) string {
		if stem, ok := match(from, w); ok {
			return strings.Replace(to, "%", stem, 1)
		}
		return w
	})
}

// match returns what the % of pattern stands for in name.
func match(pattern, name string) (stem string, ok bool) {
	prefix, suffix, _ := strings.Cut(pattern, "%")
	if stem, ok = strings.CutPrefix(name, prefix); !ok {
		return "", false
	}
	return strings.CutSuffix(stem, suffix)
}
