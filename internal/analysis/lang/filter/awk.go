package filter

import "strings"

// AwkOnlyFilters reports whether a program of awk surely starts no command, and opens
// no file but its operands.
func AwkOnlyFilters(program string) bool {
	// A program that has one of these words at all, even in a string, is not looked into.
	for _, word := range [...]string{"system", "getline", "ARGV", "SYMTAB", "@load", "@include", "\\\n"} {
		if strings.Contains(program, word) {
			return false
		}
	}
	if strings.Contains(program, "@") && strings.Contains(program, "(") { // gawk's @name() calls any function
		return false
	}
	// One pass serves all the statements: a later print within one has been scanned with it.
	for rest := program; ; {
		_, statement, found := strings.Cut(rest, "print")
		if !found {
			return true
		}
		end, redirected := scanPrint(statement)
		if redirected {
			return false
		}
		rest = statement[end:]
	}
}

// scanPrint reads the arguments of a print statement for a > or a |, and returns how far it got.
func scanPrint(text string) (end int, redirected bool) {
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '>', '|':
			return i, true
		case ';', '}':
			return i, false
		case '/', '#':
			// A regular expression or a comment may hide where the statement ends.
			return len(text), strings.ContainsAny(text[i:], ">|")
		case '"':
			start := i
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
			// The word print may itself have been in a string, so that this is the code between two.
			if strings.Contains(text[start:min(i, len(text))], "print") {
				return len(text), strings.ContainsAny(text[start:], ">|")
			}
		}
	}
	return len(text), false
}

// Fields says how much of each line a program of awk may show.
type Fields uint8

// The amounts.
const (
	AnyField Fields = iota
	FirstField
	NoField
)

// AwkShows returns how much of its input a program may show.
func AwkShows(program string) Fields {
	text := strings.NewReplacer(" ", "", "\t", "", "\n", ";").Replace(strings.TrimSpace(program))
	_, printed, prints := strings.Cut(text, "print")
	// A pattern without an action prints the whole line, and so does a print without arguments.
	printsBare := strings.Contains(text, "print;") || strings.Contains(text, "print}")
	if !prints || printsBare || !strings.HasSuffix(text, "}") {
		return AnyField
	}
	if strings.HasPrefix(text, "END") && !strings.Contains(text, "$") {
		return NoField
	}
	for _, test := range [...]string{"length($2)", "$2==", "$2!=", "$2?"} {
		printed = strings.ReplaceAll(printed, test, "") // these use a value without showing it
	}
	fields := strings.Split(printed, "$")[1:]
	for _, field := range fields {
		if number := field[:len(field)-len(strings.TrimLeft(field, "0123456789"))]; number != "1" {
			return AnyField
		}
	}
	if len(fields) == 0 { // what it prints may have been put in a variable
		return AnyField
	}
	return FirstField
}
