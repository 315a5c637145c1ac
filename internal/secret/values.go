package secret

import "strings"

// isLiteral reports whether a value is itself, and not empty, a switch or a
// reference such as $TOKEN, %s, <password> or a placeholder.
func isLiteral(v string) bool {
	switch {
	case v == "", oneOf(v, "true", "false", "null", "nil", "none", "undefined", "string", "str"):
		return false
	case v[0] == '$':
		return len(v) > 1 && v[1] != '{' && v[1] != '(' && (is(v[1], digit) && len(v) > 2 || skip(v, 1, slug) < len(v))
	case v[0] == '%':
		return len(v) > 3 && !strings.HasSuffix(v, "%") && !strings.HasSuffix(v, ")s")
	}
	switch v[:1] + v[len(v)-1:] {
	case "<>", "{}", "[]", "``", "#}":
		return false
	}
	return !strings.HasPrefix(v, placeholderStart) && classesOf(v)&alnum != 0
}

// isHarmless reports whether a value is a setting, or a stand-in that everyone knows.
func isHarmless(v string) bool {
	if !isLiteral(v) || isFiller(v) || isPath(v) || len(v) <= len("65535") && skip(v, 0, digit) == len(v) {
		return true
	}
	if isPublicID(v) || oneOf(v, "yes", "no", "on", "off", "development", "production", "staging", "test", "testing",
		"local", "localhost", "127.0.0.1", "0.0.0.0", "default", "disabled", "enabled", "password", "p@ssword",
		"p@ssw0rd", "passwd", "pass", "secret", "token", "postgres", "mysql", "redis", "root", "admin", "guest", "user",
		"minioadmin", "example", "dummy", "todo", "x-oauth-basic", "redacted") {
		return true
	}
	return hasAny(strings.HasPrefix, strings.ToLower(v), "your-", "your_", "changeme", "change-me", "change_me",
		"replace-", "replace_", "placeholder", "./", "../", "~/")
}

// isPublicID reports whether a value has the form of an id that its issuer means
// to be published.
func isPublicID(v string) bool {
	const address = len("0x") + 40 // of an account on Ethereum
	return strings.HasPrefix(v, "0x") && len(v) == address || strings.HasSuffix(v, ".apps.googleusercontent.com") ||
		hasAny(strings.HasPrefix, v, "pk_live_", "pk_test_", "price_", "acct_", "cus_", "phc_", "sb_publishable_",
			"arn:", "ami-", "vpc-", "subnet-", "GTM-", "sha256:", "sha512-")
}

func isUUID(v string) bool {
	return len(v) == 36 && v[8] == '-' && v[13] == '-' && v[18] == '-' && v[23] == '-'
}

// isWeak reports whether a value could as well be a word, a name or a number in
// any text, so that only its context can mark it as a secret.
func isWeak(v string) bool {
	const longestWord = 10
	plain := skip(v, 0, letter|dash|dot) == len(v) || skip(v, 0, digit) == len(v)
	return len(v) < minNeedle || plain && len(v) <= longestWord || isOrdinary(v)
}

// A notation is how a text sets a value beside a secret's name. The more it
// looks like source code, the more the value must look like a secret.
type notation int

const (
	asCode notation = iota // f(password=x), or { password: "x", }
	asWord                 // password: x, alone on its line: a setting, or else a variable or type
	asData                 // "password": "x", or DB_PASSWORD=x
)

// isSecretValue reports whether a value that a tool printed under a secret's
// name is a secret, as opposed to an expression, a label or a stand-in.
func isSecretValue(name, v string, how notation) bool {
	const minPassword, minKey, minUnsure, minAlone = 7, 12, 16, 24
	shortest, lasting := minKey, isCredential(name) || isVariable(name)
	switch {
	case isPassword(name) || oneOf(name, "auth", "_auth"):
		shortest = minPassword
	case oneOf(name, "primaryKey", "secondaryKey"):
		shortest = 40 // longer than a database's
	case !lasting:
		shortest = minUnsure
	}
	switch {
	case len(v) < shortest || isHarmless(v) || strings.Contains(v, placeholderStart) || isTemplate(v) || isSymbol(v):
		return false
	case oneOf(name, "pass", "pwd") && (v[0] == '/' || v[1] == ':' || !isRandom(v)): // a folder, or a compiler's pass
		return false
	case oneOf(name, "cookie", "set-cookie"):
		return how != asCode && strings.Contains(v, "=") && hasRandomRun(v)
	case strings.Contains(v, "://") || strings.HasSuffix(name, "String") && strings.Contains(v, ";"):
		return false // the secret is a part, which is found by itself
	case how == asCode:
		lasting = lasting || oneOf(name, "token", "secret") && len(v) >= minAlone
		return lasting && len(v) >= minKey && isRandom(v) && hasRandomRun(v) && !isExpression(v)
	case how == asWord && (isExpression(v) || !isPassword(name) && strings.ContainsAny(v, "(){}[];,")):
		return false
	case isRandom(v):
		return how == asData || len(v) >= minUnsure || !isIdentifier(v) || classesOf(v)&digit != 0 || isJumbled(v)
	}
	return lasting && isChosen(name, v, how)
}

// isChosen reports whether a value with words in it is a password that a person
// chose, such as "Summer2024!" or "correct-horse-battery".
func isChosen(name, v string, how notation) bool {
	const minPhrase = 3
	if isOrdinary(v) || isProse(v) || !isPassword(name) && !hasRandomRun(v) && how != asData {
		return false
	}
	words, common := census(v)
	hasDigit := classesOf(v)&digit != 0
	switch {
	case hasRandomRun(v):
		return !strings.Contains(v, " ")
	case common*2 >= words || strings.ContainsAny(v, "/\\(<{[") || how != asData && strings.Contains(v, " "):
		return false
	case how == asWord && isIdentifier(v):
		return words == 1 && is(v[len(v)-1], digit)
	case !isPassword(name):
		return hasDigit && isCredential(name) && !strings.Contains(v, " ")
	case hasDigit || strings.ContainsAny(v, "!@#$%^&*"):
		return strings.Count(v, " ") == 0
	}
	return common == 0 && words >= minPhrase && strings.Count(v, "-") == words-1
}

// isRandom reports whether a value is made of characters rather than of words.
func isRandom(v string) bool {
	const minLetters = 12
	set := classesOf(v)
	switch {
	case set&blank != 0 || set&letter == 0 || strings.ContainsFunc(v, func(r rune) bool { return r > '~' }):
		return false
	case set&(upper|digit) == 0:
		from, to := longRun(v, 0, minLetters, lower)
		return from < to && !hasWords(v[from:to])
	}
	return !hasWords(v) || isJumbled(v)
}

// isJumbled reports whether a value changes case, or between letters and digits,
// more often than a name made of words can.
func isJumbled(v string) bool {
	const minChunks, longestAverage = 4, 3
	n, short := 0, 0
	for chunk := range chunks(v) {
		n++
		if len(chunk) <= 2 {
			short++
		}
	}
	return classesOf(v)&letter == letter && n >= minChunks && len(v) <= n*longestAverage && short*2 >= n
}

// hasRandomRun reports whether a value has a part that mixes letters and digits as a key does.
func hasRandomRun(v string) bool {
	const minRun, minLetters = 10, 16
	for from, to := longRun(v, 0, minRun, slug|sign); from < to; from, to = longRun(v, to, minRun, slug|sign) {
		if looksRandom(v[from:to]) || to-from >= minLetters && isRandom(v[from:to]) {
			return true
		}
	}
	return looksRandom(v) && !strings.Contains(v, ".")
}

func isIdentifier(v string) bool {
	return skip(v, 0, slug) == len(v) && !is(v[0], digit) && !strings.Contains(v, "-")
}

// isExpression reports whether an unquoted value reads as code: a pointer,
// or a name and then a call, an index, a member or the next statement.
func isExpression(v string) bool {
	const shortName = 3 // as a minifier makes them
	name := strings.TrimLeft(v, "&*!(")
	end := skip(name, 0, slug)
	switch {
	case end == len(name):
		return name != v && hasWords(name)
	case end <= shortName && strings.ContainsAny(v, "({") && strings.ContainsAny(v, ";,}=|"):
		return true
	case end == 0 || is(name[0], digit):
		return false
	case !hasAny(strings.HasPrefix, name[end:], ".", "(", "[", "<", "{", "::", "?.", ">"):
		return false
	}
	isCall := name[end] == '(' && len(name)-end <= shortName
	looksGenerated := hasRandomRun(name) || strings.ContainsAny(name, "!@#$%^")
	return isCall || hasWords(name) || hasWords(name[:end]) || !looksGenerated
}

// isTemplate reports whether a value has a gap that a program fills in, or is a pattern.
func isTemplate(v string) bool {
	return hasAny(strings.Contains, v, "${", "{{", "<%", "...", "***", "[0-9", "0-9]", "a-z]", "A-Z]")
}

// isSymbol reports whether a value is the name of a constant or a setting, such
// as "AWS_XRAY_ADDRESS" or "fs.s3.kms.keyId".
func isSymbol(v string) bool {
	const longestPart = 12
	isConstant := classesOf(v)&lower == 0 && strings.Contains(v, "_")
	from, to := longRun(v, 0, longestPart+1, alnum)
	return skip(v, 0, word) == len(v) && from == to && (isConstant || strings.Count(v, ".") > 1 && !hasRandomRun(v))
}

// isEncoded reports whether a value is base64.
func isEncoded(v string) bool {
	return len(v) >= 8 && len(v)%4 == 0 && skip(v, 0, base64) == len(v) && classesOf(v)&upper != 0 &&
		(strings.HasSuffix(v, "=") || !isWords(v))
}

// isPath reports whether a value says where a key is kept.
func isPath(v string) bool {
	return skip(v, 0, word|sign) == len(v) && (v[0] == '/' && isPhrase(v) && strings.Count(v, "/") > 1 ||
		hasAny(strings.HasSuffix, v, ".pem", ".key", ".json", ".p12"))
}

// isFiller reports whether a token's body is blanked out, as in a manual.
func isFiller(body string) bool {
	blanks := 0
	for i := range len(body) {
		if c := body[i]; c == 'x' || c == 'X' || c == '0' || c == '*' || c == '.' {
			blanks++
		}
	}
	return blanks*4 >= len(body)*3
}

// isPhrase reports whether a value is short words joined by punctuation, like
// a CSS class or "your-key-goes-here".
func isPhrase(v string) bool {
	const longestWord = 15
	for i := 0; i < len(v); {
		end := skip(v, i, alnum)
		part := v[i:end]
		if len(part) > longestWord || len(part) > 5 && classesOf(part)&digit != 0 || looksRandom(part) {
			return false
		}
		i = end + 1
	}
	return true
}

// looksRandom reports whether a value changes between letters, digits and
// capitals more often than a name does.
func looksRandom(v string) bool {
	const minLength, minChanges = 10, 4
	if len(v) < minLength {
		return false
	}
	changes, humps := 0, 0
	for i := 1; i < len(v); i++ {
		switch a, b := classes[v[i-1]], classes[v[i]]; {
		case a == digit && b&letter != 0, a&letter != 0 && b == digit:
			changes++
		case a == lower && b == upper:
			humps++
		}
	}
	return changes >= minChanges && (changes+humps)*6 >= len(v) || changes > 0 && (changes+humps)*4 >= len(v)
}
