package secret

import "strings"

// nearby finds the value of a name that ends at i, in a notation that has no reader of
// its own. Markup, escapes and the names of types may stand between the two, but no other
// word. So it reads <key>Password</key><string>...</string> and password: Some("...").
func (s *scan) nearby(name string, i int) {
	const maxGap = 60
	if s.sure || !isCredential(name) && !isVariable(name) {
		return
	}
	text, start, how := s.text, i, asWord
	enclosed := strings.IndexByte(`"'<:`, byteAt(text, i)) >= 0
	for limit := min(len(text), i+maxGap); i < limit; {
		end := skip(text, i, slug)
		switch c := text[i]; {
		case c == '\n' && !enclosed:
			return
		case c == ',':
			i, how = i+1, asCode // it may be the next of a list of names
		case hasAny(strings.HasPrefix, text[i:], "</", "<td", "<pre", "<code", "<span"):
			i = until(text[:limit], i, ">") + 1
		case !is(c, alnum):
			i++
		case isWrapping(text[i:end]):
			i = end
		case text[i:end] == "for" && strings.Contains(text[i:limit], " is"):
			i = index(text, i, " is")
		case oneOf(strings.Trim(text[start:i], " \t\"'"), "", ":", "=", ":="):
			return // the usual readers have weighed this value
		default:
			s.wrapped(name, i, how)
			return
		}
	}
}

// isWrapping reports whether a word only says what kind of value follows, or numbers it.
func isWrapping(w string) bool {
	const longestNumber = 3
	return len(w) <= longestNumber && skip(w, 0, digit) == len(w) || oneOf(w, "string", "str", "value", "some",
		"optional", "cdata", "quot", "default", "reg_sz", "is", "b", "plain")
}

// wrapped considers the value at i, which ends where whatever opens it is closed.
func (s *scan) wrapped(name string, i int, how notation) {
	text := s.text[:min(len(s.text), i+maxSecret)]
	for i > 0 && is(text[i-1], dash|sign) {
		i--
	}
	end := until(text, i, " \t\r\n\"'`<]\\&")
	opener, closer := byteAt(text, i-1), byteAt(text, end)
	switch {
	case strings.IndexByte("\"'`>[;", opener) >= 0 && strings.IndexByte("\"'`<]\\&", closer) >= 0:
		if byteAt(text, skip(text, end+1, blank)) == ':' {
			return // the name of the next field
		}
	case (opener == '\n' || opener == '|' || is(opener, blank)) && endsLine(text, end) && !hasWords(text[i:end]):
		end, how = i+len(strings.TrimRight(text[i:end], ",;)}")), asCode
	default:
		return
	}
	if v := text[i:end]; isSecretValue(name, v, how) && (how != asCode || looksRandom(v) || isJumbled(v)) {
		s.add(i, end, name)
	}
}

// labelAt returns the whole name that a word ends, as in "API key:" or
// <name>fs.secret.key</name>, or else the word alone.
func labelAt(text string, start, end int, name string) string {
	before, after := byteAt(text, start-1), byteAt(text, skipQuotes(text, end))
	if before == '.' && after == '<' {
		return text[skipBack(text, start, word):end]
	}
	if before != ' ' || after != ':' && !is(after, blank) || !oneOf(name, "key", "token", "secret") {
		return name
	}
	label := text[skipBack(text, start-1, slug):start-1] + "-" + name
	if isCredential(label) {
		return label
	}
	return name
}

// isBareKey reports whether a name says no more than "key", which far more
// often finds something than unlocks it.
func isBareKey(name string) bool { return name == "key" || name == "key1" || name == "key2" }

// isBareSecret reports whether the value of such a name can only be a secret. A digest
// or a UUID under "key" is taken for an id.
func isBareSecret(name, v string) bool {
	const shortest = 20
	mayBeID := name == "key" && classesOf(v)&letter != letter
	return len(v) >= shortest && !mayBeID && skip(v, 0, base64|dash) == len(v) && isSecretValue("api-key", v, asCode)
}

// webKeys finds the private part of a JSON Web Key.
func (s *scan) webKeys() {
	const reach = 4 << 10 // the whole of a large key
	for i := index(s.text, 0, `"kty"`); i >= 0 && !s.sure; i = index(s.text, i, `"kty"`) {
		from := max(0, i-reach)
		from += strings.LastIndexByte(s.text[from:i], '{') + 1
		to := until(s.text[:min(len(s.text), i+reach)], i, "}")
		for colon := index(s.text[:to], from, `":`); colon >= 0; colon = index(s.text[:to], colon+1, `":`) {
			if isPrivatePart(s.text[skipBack(s.text, colon, letter):colon]) {
				s.value("private-key", skip(s.text, colon+2, blank), asData)
			}
		}
		i = to
	}
}

// isPrivatePart reports whether a member of a JSON Web Key is one that RFC 7518 calls private.
func isPrivatePart(member string) bool { return oneOf(member, "k", "d", "p", "q", "dp", "dq", "qi") }

// driverPasswords finds the passwords in the addresses that MySQL's driver for Go,
// and Oracle's for Java, take in the place of URLs.
func (s *scan) driverPasswords() {
	for i := index(s.text, 0, "@tcp("); i >= 0; i = index(s.text, i+1, "@tcp(") {
		lead := s.text[max(0, i-maxName):i]
		if _, password, found := strings.Cut(lead[strings.LastIndexAny(lead, " \t\n\"'`")+1:], ":"); found {
			s.guessPassword(i-len(password), i)
		}
	}
	const oracle = "jdbc:oracle:thin:"
	for i := index(s.text, 0, oracle); i >= 0; i = index(s.text, i+1, oracle) {
		slash := skip(s.text, i+len(oracle), word)
		at := until(s.text[:min(len(s.text), slash+maxName)], slash, "@ \n")
		if byteAt(s.text, slash) == '/' && byteAt(s.text, at) == '@' {
			s.guessPassword(slash+1, at)
		}
	}
}

// guessPassword adds what stands in a password's place, unless it is a stand-in.
func (s *scan) guessPassword(start, end int) {
	password := s.text[start:end]
	if isLiteral(password) && (s.strict || !isHarmless(password) && !isWeak(password)) {
		s.add(start, end, "password")
	}
}
