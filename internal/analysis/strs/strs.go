// Package strs has the small helpers for text that the analysis shares.
package strs

import (
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// IsExcluded reports whether a pattern of an --exclude option names a path.
func IsExcluded(p string, patterns []string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		pattern = strings.Trim(strings.TrimPrefix(pattern, "./"), "/")
		return MatchText(pattern, p) || MatchText("*/"+pattern, "/"+p)
	})
}

// MatchText matches a shell pattern in which * also matches a slash.
func MatchText(pattern, text string) bool {
	const slash = "\x01"
	return MatchName(strings.ReplaceAll(pattern, "/", slash), strings.ReplaceAll(text, "/", slash))
}

// MatchName matches a shell pattern against a name.
func MatchName(pattern, name string) bool {
	if strings.Count(pattern, "{") > 4 { // alternatives multiply
		pattern = strings.ReplaceAll(pattern, "{", `\{`)
	}
	ok, err := doublestar.Match(pattern, name)
	return ok || err != nil && pattern == name
}

// OneOf reports whether a word is in a list that spaces separate.
func OneOf(word, list string) bool {
	for candidate := range strings.FieldsSeq(list) {
		if candidate == word {
			return true
		}
	}
	return false
}

// AnyOf reports whether any of the words is in a list that spaces separate.
func AnyOf(words []string, list string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return OneOf(word, list) })
}

// Lines returns the lines of a text that are not empty.
func Lines(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
}

// Unlines joins lines, each with its line break.
func Unlines(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return strings.Join(lines, "\n") + "\n"
}

// Unescape takes out the backslashes before the special bytes.
func Unescape(text, special string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	var b strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && strings.IndexByte(special, text[i+1]) >= 0 {
			i++
		}
		b.WriteByte(text[i])
	}
	return b.String()
}

// DecodeEscapes reads the backslashes of $'...', printf and echo -e. A NUL,
// which separates names, becomes a new line.
func DecodeEscapes(text string) string {
	var b strings.Builder
	for {
		plain, rest, found := strings.Cut(text, `\`)
		b.WriteString(plain)
		if !found || rest == "" {
			return b.String() + text[len(plain):]
		}
		decoded, n := decodeEscape(rest)
		b.WriteString(strings.ReplaceAll(decoded, "\x00", "\n"))
		text = rest[n:]
	}
}

// decodeEscape decodes what follows a backslash, and says how long it is.
func decodeEscape(text string) (string, int) {
	if i := strings.IndexByte(`abeEfnrtv\'"`, text[0]); i >= 0 {
		return "\a\b\x1b\x1b\f\n\r\t\v\\'\""[i : i+1], 1
	}
	start, width, base := 0, 3, 8
	if i := strings.IndexByte("xuU", text[0]); i >= 0 {
		start, width, base = 1, 2<<i, 16
	}
	for end := min(start+width, len(text)); end > start; end-- {
		if n, err := strconv.ParseUint(text[start:end], base, 31); err == nil && width <= 3 {
			return string([]byte{byte(n)}), end
		} else if err == nil {
			return string(rune(n)), end
		}
	}
	return `\`, 0
}

// IsGlimpse reports whether a count of characters is too few to give a secret away.
// One with a sign is not: head and tail take that for all but so many.
func IsGlimpse(count string) bool {
	const enoughToTellWhich = 10
	n, err := strconv.ParseUint(count, 10, 64)
	return err == nil && n <= enoughToTellWhich
}

// InName reports whether a character may be part of a variable's name.
func InName(r rune) bool { return 'a' <= r|0x20 && r|0x20 <= 'z' || '0' <= r && r <= '9' || r == '_' }

// Quote returns the word of a shell that stands for just this text.
func Quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'"'"'`) + "'" }

// Split splits text at any of some characters, and drops the empty parts.
func Split(text, separators string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(separators, r) })
}

// Clean takes the byte-order mark off the text of a file, and makes its line ends line feeds.
func Clean(text string) string {
	return strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n")
}

// MaxPattern is the longest pattern that is compiled, and the longest text that one is cut from.
const MaxPattern = 512
