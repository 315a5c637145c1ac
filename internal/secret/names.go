package secret

import (
	"slices"
	"strings"
)

// maxName is the length past which a word is not taken for a name.
const maxName = 100

// IsName reports whether a variable, field, flag or header of this name holds a
// secret: GITHUB_TOKEN, dbPassword and X-Api-Key do; TOKEN_URL, max_tokens and
// PUBLIC_KEY do not.
func IsName(name string) bool {
	if len(name) > maxName {
		return false
	}
	var buf [8]string
	words := splitName(buf[:0], name)
	if len(words) == 0 || isPublic(words) {
		return false
	}
	for i, w := range slices.Backward(words) {
		switch {
		case namesSecret(words[:i], w, classesOf(name)&lower == 0):
			return !oneOf(words[0], "is", "has", "use", "no", "max", "min", "num", "show", "skip", "require",
				"enable", "existing")
		case describes(w):
			return false
		}
	}
	return false
}

// isVariable reports whether a name is in the style of the environment.
func isVariable(name string) bool {
	return name != "" && !is(name[len(name)-1], lower) && classesOf(name)&letter == upper
}

// mayHoldSecret reports whether a name is a secret's, or one that holds a secret
// in some tools' output and not in others.
func mayHoldSecret(name string) bool {
	return IsName(name) || oneOf(name, "auth", "_auth", "client-key-data", "primaryKey", "secondaryKey", "keyString",
		"pass", "pwd", "requirepass", "masterauth", "SecretID")
}

// isSignature reports whether a parameter of a URL is the one that grants access.
func isSignature(name string) bool {
	return oneOf(name, "sig", "Signature", "X-Amz-Signature", "X-Goog-Signature")
}

// isCredential reports whether a name is one under which tools print lasting
// credentials, unlike the many tokens, keys and cookies of a program's own.
func isCredential(name string) bool {
	var buf [8]string
	words := splitName(buf[:0], name)
	if len(words) == 0 {
		return false
	}
	last, previous := words[len(words)-1], words[max(len(words)-2, 0)]
	return isPassword(name) || oneOf(last, "authorization", "apikey", "authtoken", "accesstoken", "apitoken") ||
		oneOf(last, "secret") && len(words) > 1 ||
		oneOf(last, "key", "keys") && unlocks(previous) ||
		oneOf(last, "token") && oneOf(previous, "api", "access", "refresh", "session", "auth", "private", "vault",
			"root")
}

// unlocks reports whether a word makes the "key" that follows it a credential.
func unlocks(w string) bool {
	return oneOf(w, "api", "access", "secret", "private", "account", "master", "signing", "encryption", "hmac", "app",
		"application", "subscription", "unseal", "recovery", "write", "role", "function", "webhook", "ingestion",
		"certificate")
}

// isPassword reports whether a secret of this name may have been chosen by a person.
func isPassword(name string) bool {
	last := strings.ToLower(lastWord(name))
	return hasAny(strings.HasSuffix, last, "password", "passwd", "passphrase") ||
		oneOf(last, "pass", "pwd", "pw", "requirepass", "masterauth", "psk")
}

func lastWord(name string) (last string) {
	for chunk := range chunks(name) {
		if is(chunk[0], letter) {
			last = chunk
		}
	}
	return last
}

// namesSecret reports whether w, after the words before it, makes a name secret.
func namesSecret(before []string, w string, variable bool) bool {
	previous := ""
	if len(before) > 0 {
		previous = before[len(before)-1]
	}
	switch {
	case oneOf(w, "key", "keys"):
		if unlocks(previous) || oneOf(previous, "auth", "license", "admin", "preshared") {
			return true
		}
		const s3 = "s" // a name's numbers are dropped
		return variable && previous != "" && !oneOf(previous, "primary", "foreign", "sort", "partition", "cache",
			"idempotency", "storage", "object", s3, "routing", "site", "project", "gpg")
	case oneOf(w, "token"):
		return !oneOf(previous, "page", "next", "continuation", "cancellation", "sync", "eos", "bos", "pad",
			"pagination", "cursor", "resume", "forward", "backward", "sequence", "idempotency", "request", "lock",
			"csrf", "xsrf")
	case oneOf(w, "pass", "pwd", "pw", "pat", "auth", "salt", "dsn"):
		return previous != "" && (variable || oneOf(previous, "db", "user", "admin", "smtp", "basic", "ssh",
			"become", "mail", "root"))
	case oneOf(w, "string"):
		return oneOf(previous, "connection", "secret")
	case oneOf(w, "credential", "credentials", "creds", "authorization", "cookie", "secrets", "passwords", "cvv", "cvc",
		"mnemonic", "psk"):
		return !oneOf(previous, "application", "allow")
	}
	for _, suffix := range [...]string{
		"password", "passwd", "passphrase", "secret", "apikey", "accesskey", "secretkey", "privatekey", "authtoken",
		"accesstoken", "apitoken", "identitytoken",
	} {
		if len(w) >= len(suffix) && strings.EqualFold(w[len(w)-len(suffix):], suffix) {
			return true
		}
	}
	return false
}

func isPublic(words []string) bool {
	return slices.ContainsFunc(words, func(w string) bool { return oneOf(w, "public", "publishable", "pub", "anon") })
}

// describes reports whether a word makes a name tell about a thing, not hold it.
func describes(w string) bool {
	return oneOf(w, "url", "uri", "endpoint", "host", "hostname", "domain", "port", "path", "file", "dir", "sock",
		"socket", "name", "user", "username", "email", "id", "ids", "arn", "ref", "type", "kind", "mode", "method",
		"provider", "scheme", "header", "prefix", "field", "label", "format", "algorithm", "version", "model", "region",
		"bucket", "image", "tag", "length", "len", "size", "count", "limit", "budget", "usage", "rounds", "ttl",
		"timeout", "expiry", "expires", "expiration", "lifetime", "age", "seconds", "minutes", "hours", "days",
		"enabled", "disabled", "required", "policy", "stdin", "helper", "store", "backend", "manager", "env", "var",
		"command", "cmd", "error", "issuer", "audience", "scope", "expire", "exp", "rotation", "encoding", "encoder",
		"hasher", "storage", "table", "namespace", "route", "subject", "address", "sha", "commit", "sid", "uuid",
		"accessor", "fingerprint", "date", "time", "at", "used", "changed", "regex", "pattern")
}

// identifies reports whether a setting whose name ends in this word holds an id
// that is no secret, however random it looks.
func identifies(w string) bool {
	return describes(w) || oneOf(w, "channel", "tenant", "account", "project", "price", "plan", "product", "org",
		"organization", "team", "workspace", "zone", "pool", "distribution", "contract", "release", "revision", "hash")
}

func oneOf(w string, list ...string) bool {
	for _, entry := range list {
		if len(entry) == len(w) && strings.EqualFold(entry, w) {
			return true
		}
	}
	return false
}

// splitName appends the words of a name in any usual style, without its numbers.
func splitName(words []string, name string) []string {
	for chunk := range chunks(name) {
		if is(chunk[0], letter) {
			words = append(words, chunk)
		}
	}
	return words
}
