package query

import (
	"slices"
	"strings"
)

// clientCommand reads a line that is meant for the client and not for the server.
func (r *reader) clientCommand(line string) {
	if shell, ok := strings.CutPrefix(line, `\!`); ok {
		r.add(Shell, shell)
		return
	}
	verb, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
	rest = strings.Trim(rest, " ;")
	switch strings.ToLower(verb) {
	case `\i`, `\ir`, `\include`, `\include_relative`, `\.`, "source", ".read", ":r":
		r.file(Includes, strings.Trim(rest, `'"`))
	case `\c`, `\connect`, `\u`, `\r`:
		if rest != "" {
			r.add(Uses, strings.Trim(rest, `'"`))
		}
	case "system", ".shell", ".system", ":!!":
		r.add(Shell, rest)
	case `\o`, `\out`, `\g`, `\gx`, `\w`, `\write`, "tee", ":out",
		".output", ".once", ".log", ".backup", ".save", ".clone":
		r.file(Writes, fromEnd(rest, 1))
	case ".import": // its last operand is the table
		r.file(Reads, fromEnd(rest, 2))
	case `\copy`:
		r.clientCopy(rest)
	case ".restore":
		r.add(Rewrites, ".restore", strings.Trim(rest, `'"`))
	}
}

// file records the use of a file, in whose place clients also take | and a command.
func (r *reader) file(kind Kind, name string) {
	streams := []string{"", "off", "on", "stdin", "stdout", "stderr", "pstdin", "pstdout"}
	if command, isPipe := strings.CutPrefix(name, "|"); isPipe {
		r.add(Shell, command)
	} else if !slices.Contains(streams, strings.ToLower(name)) {
		r.add(kind, name)
	}
}

// fromEnd returns the nth operand of a client command, counted from its end, or "".
func fromEnd(line string, n int) string {
	if strings.HasPrefix(line, "|") {
		return line
	}
	isOption := func(word string) bool { return strings.HasPrefix(word, "-") || strings.HasSuffix(word, ")") }
	operands := slices.DeleteFunc(words(line), isOption)
	if len(operands) < n {
		return ""
	}
	return operands[len(operands)-n]
}

// words splits a line at blanks that are not in quotes.
func words(line string) (found []string) {
	for s := (scanner{src: strings.TrimSpace(line)}); s.src != ""; s.src = strings.TrimSpace(s.src) {
		if quote := s.src[0]; quote == '\'' || quote == '"' {
			found = append(found, s.quoted(quote, false))
		} else {
			found = append(found, s.take(strings.IndexAny(s.src, " \t")))
		}
	}
	return found
}

// copy reads a COPY statement. Its file is on this machine only if the database has no server.
func (r *reader) copy(ts tokens) {
	source, rest, _ := ts.cut("TO", "FROM")
	if source.at(0).is("(") {
		inner, _, _ := source.cut(")")
		r.statement(inner[1:])
	}
	if file := rest.at(0); r.dialect == SQLite && file.kind == text {
		r.file(direction(ts[len(source)]), file.text)
	}
}

// clientCopy reads psql's \copy, whose file is always on this machine and needs no quotes.
func (r *reader) clientCopy(line string) {
	var source tokens
	s := scanner{dialect: r.dialect, src: line}
	for depth := 0; s.src != ""; s.skipBlank() {
		t := s.token(false)
		if source = append(source, t); t.is("(") {
			depth++
		} else if t.is(")") {
			depth--
		}
		if depth == 0 && t.is("TO", "FROM") {
			break
		}
	}
	r.copy(source)
	operands := append(words(s.src), "", "")
	if strings.EqualFold(operands[0], "program") {
		r.add(Shell, operands[1])
	} else {
		r.file(direction(source.at(len(source)-1)), operands[0])
	}
}

// fileFunctions reads the calls by which a database without a server uses files.
func (r *reader) fileFunctions(ts tokens) {
	if r.dialect != SQLite || r.depth > 1 {
		return
	}
	for i, t := range ts {
		switch file := ts.at(i + 2); {
		case file.kind != text || !ts[i+1].is("("):
		case t.is("readfile", "read_text", "read_blob", "read_csv", "read_csv_auto", "read_json", "read_json_auto"):
			r.add(Reads, file.text)
		case t.is("writefile"):
			r.add(Writes, file.text)
		}
	}
}

// direction says what a COPY does to its file, by the word before that.
func direction(t token) Kind {
	if t.is("TO") {
		return Writes
	}
	return Reads
}
