package effect

import (
	"strings"
	"unicode"
)

// NameWords splits a name such as readTextFile or read_text_file, in lower case.
func NameWords(name string) []string {
	var b strings.Builder
	b.Grow(len(name))
	previous := ' '
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			b.WriteByte(' ')
		}
		if previous = r; !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			r = ' '
		}
		b.WriteRune(unicode.ToLower(r))
	}
	return strings.Fields(b.String())
}

// ToolWords returns the words of an MCP tool's name, without its server's.
func ToolWords(tool string) []string { return NameWords(tool[strings.LastIndex(tool, "__")+2:]) }
