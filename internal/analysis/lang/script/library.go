package script

import (
	"path"
	"strings"

	"example.com/pawl/internal/analysis/strs"
)

// A libraryEntry gives the behaviour of some functions, by their dotted names, which blanks separate.
// The tables of them are lists, so that nothing is built when the program starts.
type libraryEntry struct {
	behaviour builtin
	names     string
}

// libraryOf returns the behaviour of each function of a language that matters, by its name.
func libraryOf(language Language) map[string]builtin {
	entries := [...][]libraryEntry{
		Python: pythonLibrary, JavaScript: javaScriptLibrary, Ruby: rubyLibrary, Perl: perlLibrary, PHP: phpLibrary,
	}[language]
	library := make(map[string]builtin, 4*len(entries))
	for _, entry := range entries {
		for name := range strings.FieldsSeq(entry.names) {
			library[name] = entry.behaviour
		}
	}
	return library
}

// library returns the behaviour of the function with a dotted name, or nil.
func (m *machine) library(name string) builtin {
	const httpClients = `requests httpx requests.Session() httpx.Client() axios got
		Net.HTTP HTTParty Faraday RestClient`
	dot := strings.LastIndexByte(name, '.')
	switch verb := name[dot+1:]; {
	case m.Language == Perl:
		name = verb
	case dot > 0 && strs.OneOf(verb, "get post put patch delete head request get_response") &&
		strs.OneOf(name[:dot], httpClients):
		return request
	case m.Language == JavaScript:
		name = strings.TrimSuffix(name, "Sync")
	}
	return m.builtins[name]
}

// named returns what a name that the program never set stands for.
func (m *machine) named(name string) *object {
	switch name {
	case "os.environ", "process.env", "Bun.env", "Deno.env", "import.meta.env", "ENV", "$ENV", "$_ENV", "$_SERVER":
		return &object{class: environment, origin: &origin{source: &Source{}}}
	case "sys.argv", "$argv":
		return m.commandLine(m.Path)
	case "process.argv", "Bun.argv":
		if m.Path == "" {
			return m.commandLine("node")
		}
		return m.commandLine("node", m.Path)
	case "ARGV", "$ARGV", "Deno.args":
		return m.commandLine()
	case "__file__", "__filename", "__FILE__", "import.meta.url", "import.meta.filename":
		return stringOf(Text(m.Path))
	case "__dirname", "__dir__", "__DIR__", "import.meta.dirname", "import.meta.dir":
		return stringOf(Text(path.Dir(m.Path)))
	case "sys.stdin", "process.stdin", "Bun.stdin", "STDIN", "$stdin", "ARGF":
		return standardInput()
	case "os.sep", "os.path.sep", "path.sep":
		return stringOf(Text("/"))
	case "sys.executable":
		return stringOf(Text("python3"))
	case "process.execPath":
		return stringOf(Text("node"))
	case "Rails.root":
		return workingDirectory(m, call{})
	case "fs.promises", "fs.default":
		name = "fs"
	}
	return &object{name: name}
}

func (m *machine) commandLine(leading ...string) *object {
	line := &object{class: list, argument: true}
	for _, word := range leading {
		line.items = append(line.items, stringOf(Text(word)))
	}
	for _, arg := range m.Args {
		item := m.given(arg)
		item.argument = true
		line.items = append(line.items, item)
	}
	m.work += len(line.items)
	return line
}

// given returns a string that the program or its command line spells out.
func (m *machine) given(v Value) *object {
	o := stringOf(v)
	if m.Pasted != "" && strings.Contains(v.String(), m.Pasted) {
		o.origin = &origin{source: &Source{Pasted: true}}
	}
	return o
}
