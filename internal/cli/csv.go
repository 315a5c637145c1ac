package cli

import (
	"bytes"
	"regexp"
	"strings"
	"unicode/utf8"

	"example.com/pawl/internal/amount"
	"example.com/pawl/internal/jsonvalue"
	"example.com/pawl/internal/term"
)

// csvStart is a byte-order mark, without which Excel guesses the encoding.
const csvStart = "\uFEFF"

// csvLine quotes every cell, since a spreadsheet set to another separator would
// otherwise start a cell, and perhaps a formula, in the middle of one.
func csvLine(cells []string) []byte {
	var row bytes.Buffer
	for i, cell := range cells {
		if i > 0 {
			row.WriteByte(',')
		}
		row.WriteString(`"` + strings.ReplaceAll(cell, `"`, `""`) + `"`)
	}
	return append(row.Bytes(), "\r\n"...)
}

// inertCell returns one line that a spreadsheet takes as text, never as a formula.
func inertCell(text string) string {
	text = term.Safe(text)
	if first, _ := utf8.DecodeRuneInString(strings.TrimSpace(text)); strings.ContainsRune("=+-@＝＋－＠", first) {
		return "'" + text
	}
	return text
}

// converted matches the text that a spreadsheet would turn into another value: a
// number with a leading zero, an exponent or over 15 digits, and a short date.
var converted = regexp.MustCompile(`^\s*(0\d+|\d{16,}|[\d.]+[eE][-+]?\d+|\d+[-/]\d+)\s*$`)

// textCell returns a cell that a spreadsheet keeps as it is.
func textCell(text string) string {
	if converted.MatchString(text) {
		return "'" + inertCell(text)
	}
	return inertCell(text)
}

// numberCell leaves a plain decimal for a spreadsheet to add up, also a negative one.
func numberCell(text string) string {
	if amount.IsPlain(text) && !converted.MatchString(text) {
		return text
	}
	return textCell(text)
}

func fieldCell(v jsonvalue.Value) string {
	if v.Kind() == jsonvalue.String || v.Kind() == jsonvalue.Number {
		return numberCell(v.Text())
	}
	return textCell(jsonOrNothing(v))
}
