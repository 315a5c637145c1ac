package model

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"example.com/pawl/internal/analysis/lattice"
	"example.com/pawl/internal/analysis/process"
	"example.com/pawl/internal/analysis/record"
	"example.com/pawl/internal/analysis/strs"
	"example.com/pawl/internal/analysis/value"
	"example.com/pawl/internal/effect"
	"example.com/pawl/internal/effect/program"
	"example.com/pawl/internal/effect/site"
	"example.com/pawl/internal/paths"
)

// A finder evaluates the expression of find for one file at a time. A test that
// it cannot decide, such as -mtime, may go either way.
type finder struct {
	words []value.Value
	at    int

	path   string
	isDir  bool
	pruned bool
	acted  func(action int) // called with the position of each action that may be reached
}

func (f *finder) peek() string {
	if f.at < len(f.words) {
		return f.words[f.at].Text
	}
	return ""
}

func (f *finder) take() string {
	word := f.peek()
	f.at++
	return word
}

// either evaluates alternatives, whose actions are reached unless live is [lattice.Fails].
func (f *finder) either(live lattice.Status) lattice.Status {
	result := f.all(live)
	for strs.OneOf(f.peek(), "-o -or ,") {
		if f.take() == "," {
			result = lattice.Fails
		}
		result = lattice.Either(result, f.all(lattice.Both(live, result.Negated())))
	}
	return result
}

func (f *finder) all(live lattice.Status) lattice.Status {
	result := lattice.Succeeds
	for f.at < len(f.words) && !strs.OneOf(f.peek(), "-o -or , )") {
		result = lattice.Both(result, f.primary(lattice.Both(live, result)))
	}
	return result
}

func (f *finder) primary(live lattice.Status) lattice.Status {
	start := f.at
	switch word := f.take(); word {
	case "!", "-not":
		return f.primary(live).Negated()
	case "(":
		defer f.take()
		return f.either(live)
	case "-prune":
		f.pruned = f.pruned || live == lattice.Succeeds
	case "-exec", "-execdir", "-ok", "-okdir":
		f.at += len(commandAt(f.words, f.at)) + 1
		f.reach(start, live)
		return lattice.Unsure
	case "-printf":
		f.at++
		f.reach(start, live)
	case "-delete", "-print", "-print0":
		f.reach(start, live)
	case "-maxdepth", "-mindepth", "-regextype":
		f.at++
	case "-a", "-and", "-depth", "-xdev", "-mount", "-follow", "-true", "-ls":
	default:
		return f.test(word)
	}
	return lattice.Succeeds
}

func (f *finder) reach(action int, live lattice.Status) {
	if live != lattice.Fails {
		f.acted(action)
	}
}

func (f *finder) test(word string) lattice.Status {
	const takeValues = "-*name|-*path|-*type|-*time|-*min|-*newer*|-size|-perm|-user|-group|-*id|-*regex|" +
		"-links|-inum|-samefile"
	if !program.Wild(takeValues, word) {
		return lattice.Unsure
	}
	arg, subject := f.take(), f.path
	if strings.HasSuffix(word, "name") && word != "-wholename" {
		subject = path.Base(subject)
	}
	switch {
	case effect.HasHole(arg):
	case strs.OneOf(word, "-name -path -wholename"):
		return lattice.StatusOf(strs.MatchText(strings.ReplaceAll(arg, "{", `\{`), subject))
	case strs.OneOf(word, "-iname -ipath"):
		return lattice.StatusOf(strs.MatchText(strings.ToLower(arg), strings.ToLower(subject)))
	case word == "-type" && strs.OneOf(arg, "d f"):
		return lattice.StatusOf((arg == "d") == f.isDir)
	case word == "-regex" && len(arg) < strs.MaxPattern && !strings.ContainsAny(arg, "(|{"):
		// Such an expression means the same in every dialect.
		if matched, err := regexp.MatchString("^(?:"+arg+")$", subject); err == nil {
			return lattice.StatusOf(matched)
		}
	case strs.OneOf(word, "-type -xtype") && strs.OneOf(arg, "l p s"):
		return lattice.Fails // links, pipes and sockets hold nothing
	}
	return lattice.Unsure
}

// commandAt returns the words of an -exec, which start at the given position.
func commandAt(words []value.Value, start int) []value.Value {
	words = words[min(start, len(words)):]
	if end := slices.IndexFunc(words, func(v value.Value) bool { return v.Text == ";" || v.Text == "+" }); end >= 0 {
		return words[:end]
	}
	return words
}

// optionValue returns the word after the first of an option in find's expression.
func optionValue(words []value.Value, option string) string {
	if i := slices.Index(value.Texts(words), option); i >= 0 && i+1 < len(words) {
		return words[i+1].Text
	}
	return ""
}

func (c invocation) find() {
	words := c.Argv[1:]
	for len(words) > 0 && strs.OneOf(words[0].Text, "-H -L -P -E -x -s -X -O0 -O1 -O2 -O3 --") {
		words = words[1:]
	}
	n := slices.IndexFunc(words, func(v value.Value) bool {
		return strings.HasPrefix(v.Text, "-") || v.Text == "(" || v.Text == "!"
	})
	if n < 0 {
		n = len(words)
	}
	c.TouchFiles()
	c.findIn(value.Texts(words[:n]), words[n:])
}

func (c invocation) findIn(roots []string, words []value.Value) {
	if len(words) > record.MaxNesting {
		c.Record.GiveUp("a very long expression of find")
		return
	}
	if len(roots) == 0 {
		roots = []string{"."}
	}
	if !strs.AnyOf(value.Texts(words), "-delete -exec -execdir -ok -okdir -print -print0 -printf") {
		words = slices.Concat(value.Literals([]string{"("}), words, value.Literals([]string{")", "-print"}))
	}
	var hit value.Value
	if !slices.ContainsFunc(words, func(v value.Value) bool {
		return strings.Contains(v.Text, "env") || paths.IsSecret("/"+strings.Trim(v.Text, "*"))
	}) &&
		!slices.ContainsFunc(roots, func(root string) bool { return c.Site.IsSecret(c.Resolve(root, true)) }) {
		hit.Taints = []value.Taint{{Kind: value.FromSearch}}
	}
	for i := 0; i < len(words); i++ {
		action := i
		switch words[i].Text {
		case "-print", "-print0", "-printf":
			list := value.Later(func() string { return strs.Unlines(c.found(roots, words, action)) })
			if words[i].Text == "-printf" && !strs.OneOf(optionValue(words[i:], "-printf"), `%p\n %p\0`) {
				list = value.Opaque()
			}
			list.Taints = hit.Taints
			c.Print(list)
		case "-delete":
			// Only an empty directory is deleted, and an empty file holds nothing.
			if wantsEmpty(words) {
				c.Reaches(program.RunsCode) // which files is not followed
				continue
			}
			for _, p := range c.found(roots, words, action) {
				c.Remove(p, effect.HasHole(p))
			}
		case "-exec", "-execdir", "-ok", "-okdir":
			command := commandAt(words, i+1)
			i += len(command) + 1
			if found := hit.Each(c.found(roots, words, action)); strings.HasSuffix(words[action].Text, "dir") {
				c.besideEach(command, found)
			} else {
				c.forEach(command, "{}", found)
			}
		}
	}
}

// besideEach runs a command in the folder of each file.
func (c invocation) besideEach(command, files []value.Value) {
	start := c.Process.Dir
	if len(files) == 0 {
		c.forEach(command, "{}", nil)
	}
	for _, f := range value.Fewer(files) {
		p := c.Absolute(f.Text)
		c.Process.Dir = path.Dir(p)
		c.forEach(command, "{}", []value.Value{f.With(p)})
		c.Process.Dir = start
	}
}

func wantsEmpty(words []value.Value) bool {
	return (slices.Contains(value.Texts(words), "-empty") || optionValue(words, "-size") == "0") &&
		!strs.AnyOf(value.Texts(words), "-o -or , ! -not")
}

// found returns the paths for which an action may be reached. Beyond the
// project the disk is not searched: the paths are partly known.
func (c invocation) found(roots []string, words []value.Value, action int) []string {
	deepest, err := strconv.Atoi(optionValue(words, "-maxdepth"))
	if err != nil {
		deepest = -1
	}
	shallowest, _ := strconv.Atoi(optionValue(words, "-mindepth"))    // none is 0
	depthFirst := strs.AnyOf(value.Texts(words), "-delete -depth -d") // where -prune comes too late
	var paths []string
	for _, root := range roots {
		before := len(paths)
		f := finder{words: words}
		f.acted = func(at int) {
			if at == action {
				paths = append(paths, f.path)
			}
		}
		inProject := c.Site.Place(c.Resolve(root, true)) == effect.InProject
		whole := inProject && c.Descend(root, deepest, func(p string, depth int, isDir bool) bool {
			if f.path, f.isDir, f.at, f.pruned = p, isDir, 0, false; depth >= shallowest {
				f.either(lattice.Succeeds)
			}
			// What is inside build output is as disposable as the whole.
			isOutput := depth > 0 && isDir && site.IsBuildOutput(path.Base(p))
			return (!f.pruned || depthFirst) && len(paths) <= process.MaxMatches && !isOutput
		})
		if !whole || len(paths) > process.MaxMatches {
			paths = append(paths[:before], possiblePaths(root, value.Texts(words[:action]))...)
		}
	}
	return paths
}

// possiblePaths returns partly known paths that stand for all that some tests select below a root.
func possiblePaths(root string, tests []string) []string {
	below := strings.TrimSuffix(root, "/") + "/" + effect.Hole // not cleaned, which would drop a "."
	var paths []string
	for _, name := range wantedNames(tests) {
		paths = append(paths, strings.TrimSuffix(below+"/"+withHoles(name), "/"))
		for secret := range strings.FieldsSeq(".env id_rsa credentials") { // which a search such as id_* is after
			if strings.Index(name, "*") > 2 && strs.MatchName(name, secret) {
				paths = append(paths, below+"/"+secret)
			}
		}
	}
	return paths
}

// withHoles returns a pattern of names with holes for whatever is not plain text.
func withHoles(pattern string) string {
	if first := strings.IndexAny(pattern, `[\`); first >= 0 {
		return withHoles(pattern[:first]) + effect.Hole
	}
	return strings.NewReplacer("*", effect.Hole, "?", effect.Hole).Replace(pattern)
}

// wantedNames returns the names that tests ask for. An empty one is among them unless
// every file that is selected has one of the others.
func wantedNames(tests []string) []string {
	isName := func(i int) bool {
		return i >= 0 && i+1 < len(tests) && strs.OneOf(tests[i], "-name -iname") &&
			(i == 0 || !strs.OneOf(tests[i-1], "! -not"))
	}
	var names []string
	anyName := false
	for i, word := range tests {
		switch {
		case isName(i):
			names = append(names, tests[i+1])
		case strs.OneOf(word, "-o -or ,"):
			anyName = anyName || word == "," || !isName(i-2) || !isName(i+1)
		case word == "(":
			anyName = anyName || i > 0 && strs.OneOf(tests[i-1], "! -not")
		}
	}
	if anyName || len(names) == 0 {
		names = append(names, "")
	}
	return names
}

// fd follows the find of that name, by putting its search in find's words.
func (c invocation) fd() {
	operands, expression := program.Texts(c.Operands), []string{"-mindepth", "1"}
	var command []value.Value
	if exec := c.Values("-x -X"); len(exec) > 0 {
		command = c.Argv[exec[0].Index:]
		operands = operands[:len(operands)-len(command)+1]
	}
	if !c.Has("-H -u") {
		expression = append(expression, "-name", ".*", "-prune", "-o")
	}
	if len(operands) > 0 {
		name := operands[0]
		if !c.Has("-g") {
			name = strings.Trim(strings.ReplaceAll(name, `\.`, "."), "^$")
			if plain := strings.ReplaceAll(name, ".", ""); name == "." || regexp.QuoteMeta(plain) != plain {
				name = ""
			}
			name = "*" + name + "*"
		}
		if c.Has("--full-path") {
			name = "*"
		}
		expression, operands = append(expression, "-iname", name), operands[1:]
	}
	if extensions := c.Values("-e"); len(extensions) == 1 {
		expression = append(expression, "-name", "*."+extensions[0].Text)
	}
	words := append(value.Literals(expression), value.Literal("-print"))
	if command != nil {
		if !slices.Contains(value.Texts(command), "{}") {
			command = append(slices.Clip(command), value.Literal("{}"))
		}
		words = slices.Concat(value.Literals(expression), []value.Value{value.Literal("-exec")}, command)
	}
	c.findIn(operands, words)
}
