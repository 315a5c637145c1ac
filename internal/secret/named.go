package secret

import "strings"

// stems holds a part of every name for which [mayHoldSecret] is true. Together
// they have at most 64 letters.
const stems = "pass pwd _pw _pat key dsn sig conn cred cook secr secu toke auth salt cv mne psk"

// namedValues finds the values that a text gives a secret's name, in any of the
// notations that tools print. One pass looks for all the stems at once, by the
// shift-and method, and only the words that hold one are examined.
func (s *scan) namedValues() {
	const anyCase = 31 // the bits that a letter's two cases share
	var masks [anyCase + 1]uint64
	var lasts uint64
	firsts, bit := uint64(1), uint64(1)
	for _, c := range []byte(stems + " ") {
		if c == ' ' {
			lasts, firsts = lasts|bit>>1, firsts|bit
		} else {
			masks[c&anyCase] |= bit
			bit <<= 1
		}
	}
	text, state := s.text, uint64(0)
	for i := 0; i < len(text); i++ {
		state = (state<<1 | firsts) & masks[text[i]&anyCase]
		if state&lasts != 0 && is(text[i], slug) {
			i, state = s.name(skipBack(text, i, slug), skip(text, i, slug)), 0
			i-- // the loop steps over the character at which the search goes on
		}
	}
}

// name examines the word between start and end, and returns where to go on.
func (s *scan) name(start, end int) int {
	start = afterEscape(s.text, start, end)
	name := strings.TrimLeft(s.text[start:end], "-")
	after := skipQuotes(s.text, end)
	next := skip(s.text, after, blank)
	c := byteAt(s.text, next)
	if next == end && strings.IndexByte("(.[)/", c) >= 0 || looksRandom(name) && !hasWords(name) {
		return end // code, which is by far the most common case, or encoded data
	}
	if field, at := fieldOf(s.text, start); field != "" && c != '=' && c != ':' {
		if name := pairedName(field, name); name != "" {
			s.pairedValue(name, at, end)
			if c == '>' || c == '\r' || c == '\n' {
				s.nearby(name, end)
			}
		}
		return end
	}
	if isSignature(name) && c == '=' && strings.IndexByte("?&;6", byteAt(s.text, start-1)) >= 0 {
		return s.value(name, next+1, asData)
	}
	s.underVagueName(name, start, end, next)
	name = labelAt(s.text, start, end, name)
	if !s.mayHoldSecret(name) || hasAny(strings.HasSuffix, s.text[:start], placeholderStart, "::") {
		return end // the last is a type, as in AWS::IAM::AccessKey
	}
	found := len(s.spans)
	resume := s.valueOf(name, start, end)
	if len(s.spans) == found {
		s.nearby(name, end)
	}
	return resume
}

// afterEscape returns where a word really starts, if it began with the rest of an escape.
func afterEscape(text string, start, end int) int {
	switch before := byteAt(text, start-1); {
	case before == '\\' && strings.HasPrefix(text[start:end], "u0026"):
		return start + len("u0026")
	case before == '\\': // as in \nTOKEN=
		return start + 1
	case before == '%' && end-start > 2: // as in %3Ftoken%3D
		return start + 2
	}
	return start
}

// underVagueName reads the value at next, after a word that is no secret's name and may yet introduce one.
func (s *scan) underVagueName(name string, start, end, next int) {
	switch c := byteAt(s.text, next); {
	case name == "SecureString" && byteAt(s.text, end) == '\t': // a parameter of AWS's, printed as text
		s.afterBlank("secret-key", start, next)
	case isBareKey(name) && (c == '=' || c == ':') && !s.sure:
		if from, to := valueAt(s.text, skip(s.text, next+1, blank), name); isBareSecret(name, s.text[from:to]) {
			s.add(from, to, name)
		}
	}
}

// valueOf reads the value of the secret's name that lies between start and end, in
// the usual notations, and returns where to go on.
func (s *scan) valueOf(name string, start, end int) int {
	after := skipQuotes(s.text, end)
	next := skip(s.text, after, blank)
	switch c := byteAt(s.text, next); {
	case c == '=' || c == ':':
		return max(end, s.assignment(name, start, after, next))
	case c == ',' && after > end && strings.IndexByte("([", byteAt(s.text, start-2)) >= 0: // ["X-Api-Key", "..."]
		if from := skip(s.text, next+1, blank); isQuote(byteAt(s.text, from)) && !s.strict {
			return s.value(name, from, asCode)
		}
	case strings.HasPrefix(s.text[end:], "%3D"): // in a URL that is itself a parameter
		from, to := valueAt(s.text, end+len("%3D"), name)
		value, _, _ := strings.Cut(s.text[from:to], "%26")
		s.consider(name, from, from+len(value), asData)
	case c == '>' && opensElement(s.text, start):
		if end := until(s.text, next, "<\n"); strings.HasPrefix(s.text[end:], "</") {
			s.consider(name, next+1, end, asData)
		}
	case !s.table(start) && next > end && after == end:
		return s.afterBlank(name, start, next)
	}
	return end
}

func (s *scan) mayHoldSecret(name string) bool {
	last := &s.innocent[len(name)%len(s.innocent)]
	if *last != name && mayHoldSecret(name) {
		return true
	}
	*last = name
	return false
}

// assignment reads NAME=value, "name": "value" and their kin. The name starts at
// start, its quotes end at after, and sign is the place of the = or colon.
func (s *scan) assignment(name string, start, after, sign int) int {
	text := s.text
	signEnd := sign + 1
	switch text[sign:min(len(text), sign+2)] {
	case "==", "::":
		return sign
	case ":=", "=>":
		signEnd++
	}
	from := skip(text, signEnd, blank)
	tight := sign == after && text[sign:signEnd] == "="
	if tight && from > signEnd {
		return sign // the shell's empty NAME=
	}
	if s.nested(name, start, from) {
		return from
	}
	if closesString(text, from) {
		return from + 1
	}
	quotedName := !is(text[after-1], slug)
	opensLine := startsLine(text, start)
	valueStart, valueEnd := valueAt(text, from, name)
	quoted := isQuote(byteAt(text, from)) || byteAt(text, from) == '\\'
	rest := skipQuotes(text, valueEnd)
	isField := is(name[0], upper) && !isVariable(name) && text[sign] == ':'

	how := asCode
	switch {
	case quoted && quotedName, oneOf(name, "authorization") && valueStart > from+1:
		how = asData
	case quoted && isField && byteAt(text, rest) == ',' && !s.strict:
		return valueEnd // a field of a struct in Go
	case quoted && opensLine && endsLine(text, rest), quoted && tight && isVariable(name):
		how = asData
	case tight && !quoted && strings.IndexByte(",)", byteAt(text, valueEnd)) < 0:
		how = asWord
		if isVariable(name) {
			how = asData
		}
	case !quoted && endsLine(text, valueEnd) && (opensLine || text[sign] == ':'):
		how = asWord
	}
	s.consider(name, valueStart, valueEnd, how)
	if s.strict && !quoted && byteAt(text, valueStart) != '$' {
		s.consider(name, valueStart, until(text[:valueEnd], valueStart, "&;,)"), how)
	}
	if (quoted || valueEnd-valueStart <= maxPair) && strings.ContainsAny(text[valueStart:valueEnd], "=:") {
		return valueStart // it may hold settings of its own
	}
	return valueEnd
}

// closesString reports whether a quote at i ends a string of code and starts no
// value, as in "TOKEN=" + token.
func closesString(text string, i int) bool {
	if !isQuote(byteAt(text, i)) || strings.IndexByte("+ ,.;)%", byteAt(text, i+1)) < 0 {
		return false
	}
	line := text[max(0, i-maxPair):i]
	return strings.Count(line[strings.LastIndexByte(line, '\n')+1:], text[i:i+1])%2 == 1
}

// afterBlank reads a value that only blanks set apart from its name: an argument
// of a command, a row of a table, or a sentence.
func (s *scan) afterBlank(name string, start, from int) int {
	text := s.text
	switch {
	case strings.HasPrefix(text[start:], "--"):
		if strings.HasPrefix(text[from:], "\\\n") {
			from = skip(text, from+2, blank)
		}
		if strings.IndexByte("-|<>", byteAt(text, from)) >= 0 {
			return from
		}
		return s.value(name, from, asWord)
	case s.strict && (name == "PASSWORD" && byteAt(text, from) == '\'' || followsSet(text, start, name)):
		return s.value(name, from, asData)
	case s.strict && s.sure:
		return from
	}
	for _, between := range [...]string{"|", "│", "is:", "is "} {
		if strings.HasPrefix(text[from:], between) {
			from = skip(text, from+len(between), blank)
		}
	}
	valueStart, valueEnd := valueAt(text, from, name)
	how := asCode
	line := text[max(0, start-maxName):start]
	line = line[strings.LastIndexByte(line, '\n')+1:]
	isSetting := startsLine(text, start) || hasAny(strings.HasPrefix, line, "setenv ", "machine ", "#define ")
	if isSetting && endsLine(text, skipQuotes(text, valueEnd)) || name == "PASSWORD" && byteAt(text, from) == '\'' {
		how = asWord
	}
	if !s.sure && isSecretValue(name, text[valueStart:valueEnd], how) {
		s.add(valueStart, valueEnd, name)
	}
	return from
}

// opensElement reports whether the name at i, which may have a namespace, is that of an opening tag.
func opensElement(text string, i int) bool {
	if byteAt(text, i-1) == ':' {
		i = skipBack(text, i-1, slug)
	}
	return byteAt(text, i-1) == '<'
}

// followsSet reports whether a name is that of a setting in a command such as
// `aws configure set`.
func followsSet(text string, start int, name string) bool {
	next := skip(text, start+len(name), blank)
	return strings.HasSuffix(text[:start], " set ") && strings.Contains(name, "_") && byteAt(text, next) != '-'
}

// value considers the value at i, and returns its end.
func (s *scan) value(name string, i int, how notation) int {
	start, end := valueAt(s.text, i, name)
	s.consider(name, start, end, how)
	return max(i, end)
}

// consider adds a value if its name, its looks and its notation make it a secret.
func (s *scan) consider(name string, start, end int, how notation) {
	value := s.text[start:end]
	var secret bool
	switch {
	case s.strict && IsName(name):
		secret = isLiteral(value)
	case s.sure:
		secret = isVariable(name) && isSecretValue(name, value, asCode)
	default:
		secret = isSecretValue(name, value, how)
	}
	if secret {
		s.add(start, end, name)
	}
}

// valueAt returns the place of the value at i, without quotes or a scheme such as Bearer.
func valueAt(text string, i int, name string) (start, end int) {
	text = text[:min(len(text), i+maxSecret)]
	switch rest := text[i:]; {
	case strings.HasPrefix(rest, `\"`):
		start = afterScheme(text, i+2)
		return start, until(text, start, "\\\n")
	case isQuote(byteAt(text, i)):
		end = closingQuote(text, i)
		return afterScheme(text[:end], i+1), end
	}
	i = afterScheme(text, i)
	switch {
	case hasAny(strings.HasPrefix, text[i:], "${", "$(", "{", "["):
		return i, i
	case oneOf(name, "cookie", "set-cookie"):
		return i, until(text, i, "\r\n\"'\\")
	}
	for end = i; end < len(text) && !endsValue(text, end); {
		end++
	}
	return i, i + len(strings.TrimRight(text[i:end], ",;)}]"))
}

// endsValue reports whether an unquoted value ends at i. A password may hold a
// separator, so one counts only before another setting or command.
func endsValue(text string, i int) bool {
	switch c := text[i]; c {
	case '&', ';', ',':
		next := skip(text, i+1, slug)
		isSetting := next > i+1 && byteAt(text, next) == '='
		isCommand := next > i+2 && is(byteAt(text, next), blank) && hasWords(text[i+1:next])
		return isSetting || isCommand || hasAny(strings.HasPrefix, text[i:], "&&", "&amp;")
	default:
		return c <= ' ' || c == '\\' || c == '`' || isQuote(c)
	}
}

func afterScheme(text string, i int) int {
	const longest = len("Bearer ")
	end := skip(text[:min(len(text), i+longest)], i, letter)
	if byteAt(text, end) == ' ' && oneOf(text[i:end], "bearer", "basic", "token", "apikey", "bot") {
		return end + 1
	}
	return i
}

// closingQuote returns the place of the quote that matches the one at i, or the line's end.
func closingQuote(text string, i int) int {
	for j := i + 1; j < len(text); j++ {
		switch c := text[j]; {
		case c == text[i], c == '\n':
			return j
		case c == '\\' && text[i] == '"':
			j++
		}
	}
	return len(text)
}

func isQuote(c byte) bool { return c == '"' || c == '\'' }

// skipQuotes returns the end of what closes a name or value at i: a quote, which
// may be escaped, and a bracket.
func skipQuotes(text string, i int) int {
	if byteAt(text, i) == '\\' && isQuote(byteAt(text, i+1)) {
		i++
	}
	if isQuote(byteAt(text, i)) {
		i++
	}
	if byteAt(text, i) == ']' {
		i++
	}
	return i
}

// startsLine reports whether a name at i is the first word of its line, after
// the sections that qualify it, a line number, and the marks of a list or diff.
func startsLine(text string, i int) bool {
	const maxLead = 200
	floor := max(0, i-maxLead)
	for i > floor && is(text[i-1], word) {
		i--
	}
	for i > floor && (is(text[i-1], blank|digit) || strings.IndexByte("-+<>|[\"'", text[i-1]) >= 0) {
		i--
	}
	return i == 0 || text[i-1] == '\n' || text[i-1] == ':' || strings.HasSuffix(text[:i], `\n`)
}

// endsLine reports whether at most a comment or a table's border follows i on its line.
func endsLine(text string, i int) bool {
	next := skip(text, i, blank)
	rest := text[next:]
	if rest == "" || rest == "|" || hasAny(strings.HasPrefix, rest, "\r", "\n", `\n`) {
		return true
	}
	return next > i && hasAny(strings.HasPrefix, rest, "# ", "| ", "|\n", "│")
}
