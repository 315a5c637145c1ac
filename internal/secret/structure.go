package secret

import (
	"slices"
	"strings"
)

// maxPair is how far a value may stand from the name that it is paired with.
const maxPair = 400

// isValueField reports whether a field holds the value of a name and value pair.
func isValueField(field string) bool {
	return oneOf(field, "value", "val", "ParameterValue", "OutputValue", "secretValue", "computed", "raw")
}

// pairedName returns the secret's name that a field gives to the value beside
// it, as in {"name": "DB_PASSWORD", "value": "..."}, or nothing.
func pairedName(field, text string) string {
	switch {
	case oneOf(field, "keyName"):
		return "access-key"
	case oneOf(field, "type") && oneOf(text, "SecureString", "secret", "encrypted", "sensitive", "concealed"):
		return "secret"
	case !oneOf(field, "name", "key", "label", "id", "path", "variable", "secretKey") &&
		!oneOf(field, "ParameterKey", "OutputKey", "OptionName"):
		return ""
	}
	if name := text[skipBack(text, len(text), slug):]; mayHoldSecret(name) && !strings.Contains(text, " ") {
		return name
	}
	return ""
}

// fieldOf returns the field, and its place, whose value is the name at i. The
// name may end a path, as in "Name": "/prod/db/password".
func fieldOf(text string, i int) (field string, at int) {
	floor := max(0, i-maxName)
	window := text[floor:i]
	lead := strings.TrimRight(window[:skipBack(window, len(window), word|sign)], " \t\"'\\")
	if !strings.HasSuffix(lead, ":") && !strings.HasSuffix(lead, "=") {
		return "", 0
	}
	lead = strings.TrimRight(lead[:len(lead)-1], " \t\"'\\")
	at = skipBack(lead, len(lead), alnum)
	if field = lead[at:]; pairedName(field, "secret") == "" {
		return "", 0
	}
	return field, floor + at
}

// pairedValue finds the value in the object whose naming field lies between
// start and end. In YAML an object ends at the next item of its list.
func (s *scan) pairedValue(name string, start, end int) {
	after := s.text[end:min(len(s.text), end+maxPair)]
	before := s.text[max(0, start-maxPair):start]
	if s.valueField(name, end, end+objectEnd(after)) {
		return
	}
	if open := max(strings.LastIndexAny(before, "{<"), strings.LastIndex(before, "- ")); open >= 0 {
		s.valueField(name, start-len(before)+open, start)
	}
}

// objectEnd returns the length of what is left of an object at the start of a text.
func objectEnd(text string) int {
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"' && is(byteAt(text, i-1), blank):
			i = closingQuote(text, i)
		case c == '}', c == '>' && !is(byteAt(text, i-1), blank|pad), c == '\n' && startsItem(text[i+1:]):
			return i
		}
	}
	return len(text)
}

// startsItem reports whether a line starts an item of a list, or another pair.
func startsItem(line string) bool {
	line = line[skip(line, 0, blank|digit):]
	return hasAny(strings.HasPrefix, line, "- ", "name:", "Name:", "---")
}

// valueField considers the value of the first value field between from and to,
// and reports whether there is one.
func (s *scan) valueField(name string, from, to int) bool {
	for i := from; i < to; i++ {
		end := skip(s.text[:to], i, slug)
		sign := skip(s.text, skipQuotes(s.text, end), blank)
		if c := byteAt(s.text, sign); (c == ':' || c == '=') && isValueField(s.text[i:end]) {
			at := skip(s.text, sign+1, blank)
			start, stop := valueAt(s.text, at, name)
			switch {
			case s.block(name, i, at):
			case start > at || endsLine(s.text, stop):
				s.consider(name, start, stop, asData)
			default:
				s.consider(name, start, stop, asCode)
			}
			return true
		}
		i = end
	}
	return false
}

// nested reads what stands at i, after a name at start, if that is no plain value
// but a list, an object or lines of their own.
func (s *scan) nested(name string, start, i int) bool {
	text := s.text
	switch c := byteAt(text, i); {
	case s.sure && !s.strict:
		return false
	case c == '[':
		for i = skipSpace(text, i+1); isQuote(byteAt(text, i)); i = skipSpace(text, i+1) {
			end := closingQuote(text, i)
			s.consider(name, i+1, end, asCode)
			if i = end + 1; byteAt(text, i) != ',' || end == len(text) || i > start+maxSecret {
				break
			}
		}
		return true
	case c == '{':
		rest := text[i+1 : min(len(text), i+maxPair)]
		s.valueField(name, i+1, i+1+min(objectEnd(rest), until(rest, 0, "{")))
		return true
	}
	return s.block(name, start, i)
}

// block reads a value of YAML that stands on the lines below its name, which is
// at start. What follows the name's colon is at i.
func (s *scan) block(name string, start, i int) bool {
	text := s.text[:min(len(s.text), i+maxSecret)]
	marked := byteAt(text, i) == '|' || byteAt(text, i) == '>'
	if marked {
		i = skip(text, i+1, dash|sign)
	}
	if c := byteAt(text, i); c != '\n' && c != '\r' {
		return false
	}
	lead := text[max(0, start-maxPair):start]
	depth := len(lead) - 1 - strings.LastIndexByte(lead, '\n')
	first, last := 0, 0
	for i = until(text, i, "\n") + 1; i < len(text); i = until(text, i, "\n") + 1 {
		from := indentEnd(text, i)
		if from-i <= depth {
			break
		}
		if strings.HasPrefix(text[from:], "value:") && first == 0 {
			return s.valueField(name, from, from+len("value:"))
		}
		valueStart, valueEnd := valueAt(text, from, name)
		if !endsLine(text, valueEnd) || strings.HasSuffix(text[:valueEnd], ":") {
			break
		}
		if first == 0 {
			first = valueStart
		}
		last = valueEnd
	}
	how := asCode
	if marked {
		how = asData
	}
	// The first line decides, since the last may be too short to tell.
	if firstLine := text[first:until(text[:last], first, "\r\n")]; isSecretValue(name, firstLine, how) {
		s.add(first, last, name)
	}
	return true
}

// indentEnd returns the end of the indentation of the line at i, which may be numbered.
func indentEnd(text string, i int) int {
	i = skip(text, i, blank)
	if number := skip(text, i, digit); byteAt(text, number) == '\t' {
		return skip(text, number, blank)
	}
	return i
}

// table reads the columns that are named as secrets, if the word at i stands in
// the header of a table, and reports whether it stands in a table that was read.
func (s *scan) table(i int) bool {
	const maxHeader = 400
	if s.sure || i < s.tableEnd {
		return false
	}
	start := max(0, i-maxHeader)
	start += strings.LastIndexByte(s.text[start:i], '\n') + 1
	end := until(s.text[:min(len(s.text), i+maxHeader)], i, "\n")
	header := s.text[start:end]
	separator := separatorOf(header)
	if separator == "" || byteAt(s.text, end) != '\n' {
		return false
	}
	var names []string
	for _, cell := range cells(header, separator) {
		names = append(names, header[cell.start:cell.end])
	}
	isList := separator == "," && (is(header[0], blank) || slices.Contains(names, "")) // of names in source code
	if isList || len(names) < 2 || slices.ContainsFunc(names, func(name string) bool { return !isHeading(name) }) {
		return false
	}
	s.tableEnd = end
	for line := range strings.Lines(s.text[end+1:]) {
		row := cells(line, separator)
		if classesOf(line)&alnum != 0 && len(row) != len(names) {
			break
		}
		for column, cell := range row[:min(len(row), len(names))] {
			if name := names[column]; mayHoldSecret(name) && isSecretValue(name, line[cell.start:cell.end], asWord) {
				s.add(s.tableEnd+1+cell.start, s.tableEnd+1+cell.end, name)
			}
		}
		s.tableEnd += len(line)
	}
	return true
}

// separatorOf returns what divides a header into columns, or nothing.
func separatorOf(header string) string {
	header = strings.TrimSpace(header)
	for _, separator := range [...]string{"|", "│", "\t", "  ", ","} {
		if strings.Contains(header, separator) && !strings.Contains(header, ", ") {
			return separator
		}
	}
	return ""
}

func isHeading(cell string) bool {
	return skip(cell, 0, slug|blank) == len(cell) && (len(cell) <= len("uuid") || isOrdinary(cell) || isWords(cell))
}

// cells returns the places of a line's cells, without padding and quotes.
func cells(line, separator string) []span {
	var row []span
	at := 0
	for cell := range strings.SplitSeq(line, separator) {
		content := strings.Trim(cell, " \t\r\n\"")
		if content != "" || separator != "  " {
			start := at + strings.Index(cell, content)
			row = append(row, span{start: start, end: start + len(content)})
		}
		at += len(cell) + len(separator)
	}
	return row
}

const kubernetesLabel = "kubernetes-secret"

// kubernetesSecrets finds the data of Kubernetes Secrets, whatever its keys.
func (s *scan) kubernetesSecrets() {
	text := s.text
	if s.sure || !strings.Contains(text, "Secret") ||
		!hasAny(strings.Contains, text, "kind: Secret\n", "kind: Secret\r", `kind": "Secret"`, `kind":"Secret"`) {
		return
	}
	for i := index(text, 0, "data"); i >= 0; i = index(text, i, "data") {
		isWord := !is(byteAt(text, i-1), word)
		if i = skipQuotes(text, i+len("data")); isWord && byteAt(text, i) == ':' {
			i = s.encodedEntries(i + 1)
		}
	}
}

// encodedEntries adds the values of the entries from i on, for as long as they
// are base64, and returns their end.
func (s *scan) encodedEntries(i int) int {
	text := s.text
	for {
		key := len(text) - len(strings.TrimLeft(text[i:], " \t\r\n{,\""))
		colon := skipQuotes(text, skip(text, indentEnd(text, key), word))
		if byteAt(text, colon) != ':' {
			return i
		}
		start, end := valueAt(text, skip(text, colon+1, blank), "")
		if start == end || skip(text, start, base64) < end {
			return i
		}
		if isEncoded(text[start:end]) {
			s.add(start, end, kubernetesLabel)
		}
		i = end
	}
}
