package packs

import (
	"bytes"
	"embed"
	"fmt"
	"io/fs"
	"iter"
	"slices"
	"strings"
	"sync"

	"example.com/pawl/internal/tomltree"
)

//go:embed data
var data embed.FS

// index has a line "KEY\tPACK/NAME" for each key of each file, in order.
//
//go:embed index.txt
var index string

// parsed holds what has been parsed so far.
var parsed struct {
	sync.Mutex
	files    map[string]*tomltree.Table // by PACK/NAME
	programs map[string]*tomltree.Table // by a name or an alias
}

// A File is one file of a pack. Its tree is shared and must not be modified.
type File struct {
	Pack, Name string
	Tree       *tomltree.Table
}

// A Set is the packs that a policy judges by: the built-in ones, and the
// descriptions of programs that the policy's files add. The zero value holds the
// built-in ones alone. A Set never changes, and is safe for concurrent use.
type Set struct {
	added *addition
}

// An addition is a description from a policy's file, in a list from the newest back.
type addition struct {
	description *tomltree.Table
	earlier     *addition
}

// With returns the set with one more description, which must be valid. It takes
// the place of any other of the same name.
func (s Set) With(description *tomltree.Table) Set {
	return Set{&addition{description, s.added}}
}

// Program returns the description that has the name or alias, or nil.
func (s Set) Program(name string) *tomltree.Table {
	if description := s.addedProgram(name); description != nil {
		return description
	}
	if description := recall(&parsed.programs, name); description != nil {
		return description
	}
	for file := range filesOf(ProgramKey + name) {
		return remember(&parsed.programs, strings.Clone(name), builtInProgram(file, name))
	}
	return nil
}

// builtInProgram returns the description of a program from the file that has it. A file
// of descriptions alone may have dozens, so only those that mention the name are parsed.
func builtInProgram(file, name string) *tomltree.Table {
	find := func(tree *tomltree.Table) *tomltree.Table {
		for _, p := range tree.Get("program").Items {
			if describes(p.Table, name) {
				return p.Table
			}
		}
		return nil
	}
	if !strings.HasPrefix(file, "programs/") {
		return find(Open(file).Tree) // its rules will be needed too
	}
	header, quoted := []byte("[[program]]"), []byte(`"`+name+`"`)
	for text := read(file); ; {
		at := bytes.Index(text, quoted)
		if at < 0 {
			return nil
		}
		start, end := max(0, bytes.LastIndex(text[:at], header)), len(text)
		if length := bytes.Index(text[at:], header); length >= 0 {
			end = at + length
		}
		if description := find(parse(file, text[start:end])); description != nil {
			return description
		}
		text = text[end:]
	}
}

// Adds reports whether a program's description comes from a policy's file.
func (s Set) Adds(name string) bool { return s.addedProgram(name) != nil }

func (s Set) addedProgram(name string) *tomltree.Table {
	for a := s.added; a != nil; a = a.earlier {
		if describes(a.description, name) {
			return a.description
		}
	}
	return nil
}

// Commands returns the subcommands of a program that are described in the files
// which continue its description, of those files that have one starting with word.
// The list may be part of a shared tree, and must not be modified.
func (Set) Commands(program, word string) []tomltree.Value {
	var commands []tomltree.Value
	for name := range filesOf(ProgramKey + program + " " + word) {
		more := Open(name).Tree.Get("command").Items
		if commands == nil {
			commands = more
		} else {
			commands = slices.Concat(commands, more)
		}
	}
	return commands
}

func describes(description *tomltree.Table, name string) bool {
	return description.Get("name").Holds(name) || description.Get("aliases").Holds(name)
}

// For returns the files that hold the rules for any of the keys, each once.
func For(keys ...string) []File {
	files := make([]File, 0, 8)
	for _, key := range keys {
		files = lookup(files, key)
	}
	return files
}

// ProgramKey starts the key of a program's description in the index.
const ProgramKey = "="

// All returns every file, ordered by pack and name.
func All() []File {
	names, _ := fs.Glob(data, "data/*/*.toml") // the pattern is valid
	files := make([]File, len(names))
	for i, name := range names {
		files[i] = Open(strings.TrimSuffix(strings.TrimPrefix(name, "data/"), ".toml"))
	}
	return files
}

// lookup appends the files of a key that are not among files yet.
func lookup(files []File, key string) []File {
	for name := range filesOf(key) {
		if file := Open(name); !slices.Contains(files, file) {
			files = append(files, file)
		}
	}
	return files
}

// filesOf yields the names of the files that the index has for a key.
func filesOf(key string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for line := range strings.Lines(index[firstLine(key):]) {
			name, ok := strings.CutPrefix(line, key)
			if !ok || !strings.HasPrefix(name, "\t") || !yield(strings.TrimSpace(name)) {
				return
			}
		}
	}
}

// firstLine returns where the first line of the index that is not before key starts.
func firstLine(key string) int {
	low, high := 0, len(index)
	for low < high {
		start := strings.LastIndexByte(index[:(low+high)/2], '\n') + 1
		if index[start:] >= key {
			high = start
		} else {
			low = start + strings.IndexByte(index[start:], '\n') + 1
		}
	}
	return low
}

// Open returns the file called PACK/NAME. The files are part of the program,
// so it panics if that one is missing or malformed.
func Open(name string) File {
	pack, base, _ := strings.Cut(name, "/")
	tree := recall(&parsed.files, name)
	if tree == nil {
		tree = remember(&parsed.files, name, parse(name, read(name)))
	}
	return File{Pack: pack, Name: base, Tree: tree}
}

// recall returns what one of the maps in parsed has for a key, or nil.
func recall(trees *map[string]*tomltree.Table, key string) *tomltree.Table {
	parsed.Lock()
	defer parsed.Unlock()
	return (*trees)[key]
}

// remember keeps a tree, unless another goroutine was quicker, and returns the one that is kept.
func remember(trees *map[string]*tomltree.Table, key string, tree *tomltree.Table) *tomltree.Table {
	parsed.Lock()
	defer parsed.Unlock()
	if *trees == nil {
		*trees = map[string]*tomltree.Table{}
	}
	if (*trees)[key] == nil {
		(*trees)[key] = tree
	}
	return (*trees)[key]
}

func read(name string) []byte {
	text, err := data.ReadFile("data/" + name + ".toml")
	if err != nil {
		panic(fmt.Sprintf("built-in pack %s: %v", name, err))
	}
	return text
}

func parse(name string, text []byte) *tomltree.Table {
	tree, err := tomltree.Parse(text)
	if err != nil {
		panic(fmt.Sprintf("built-in pack %s: %v", name, err))
	}
	return tree
}
