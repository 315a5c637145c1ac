// Package lang follows code by its language. The packages below it read the languages,
// and know nothing of the analysis; this one turns what they find into effects.
package lang

import (
	"cmp"
	"path"
	"strings"

	"example.com/pawl/internal/analysis/lang/powershell"
	"example.com/pawl/internal/analysis/lang/script"
	"example.com/pawl/internal/analysis/process"
	"example.com/pawl/internal/analysis/shell"
	"example.com/pawl/internal/analysis/value"
	"example.com/pawl/internal/effect"
	"example.com/pawl/internal/effect/program"
)

// Code is text in a language, and how it is started.
type Code struct {
	Language string
	Text     value.Value
	File     string // that holds it; empty for inline code
	Args     []value.Value

	// These are for a shell.
	Name           string // $0, if it is not File
	Errexit, Trace bool   // the options -e and -x
}

// Follow follows code in a new process. Which programs interpret a language is said by the key
// "language" of their descriptions, and which files hold it by [program.LanguageOfFile].
func Follow(parent *process.Process, code Code) {
	proc := parent.Fork()
	if code.File != "" && !proc.Enter(path.Base(code.File)) {
		return
	}
	switch scanned, isScanned := script.LanguageNamed(code.Language); {
	case isScanned:
		reader{Process: proc}.scan(scanned, code)
	case IsShell(code.Language):
		followShell(proc, code)
	case code.Language == "powershell":
		followPowerShell(proc, code)
	case code.Language == "cmd":
		followTranslation(proc, code, powershell.TranslateCmd(value.Mark(code.Text.String())))
	default:
		proc.Gap(effect.GapCode, code.Language+" code is not read")
	}
}

// FollowInput follows the code on standard input, in place of the code's own text.
func FollowInput(parent *process.Process, code Code) {
	proc := parent.Fork()
	code.Text = proc.Stdin()
	proc.In, proc.Piped = nil, code.Text.Text == effect.Hole
	Follow(proc, code)
}

// Shell follows text that a program hands to sh.
func Shell(parent *process.Process, text value.Value, args ...value.Value) {
	Follow(parent, Code{Language: "shell", Text: text, Args: args})
}

// Interpreted returns the language that a program interprets, or "".
func Interpreted(line *program.Line) string {
	name := line.Setting("language")
	if name == "shell" && program.Base(line.Words[0]) == "zsh" {
		return "zsh"
	}
	return name
}

// IsShell reports whether a language is a dialect of sh.
func IsShell(name string) bool { return name == "shell" || name == "zsh" }

// OfScript tells a script's language by its first line or else its name, or returns "".
func OfScript(proc *process.Process, name, text string) string {
	first, hasShebang := strings.CutPrefix(strings.TrimPrefix(text, "\ufeff"), "#!")
	if !hasShebang && path.Ext(name) == "" {
		return "shell"
	}
	if hasShebang {
		first, _, _ = strings.Cut(first, "\n")
		for word := range strings.FieldsSeq(first) {
			if language := Interpreted(proc.Parse(word)); language != "" {
				return language
			}
		}
	}
	return program.LanguageOfFile(name)
}

func followShell(proc *process.Process, code Code) {
	shell.Run(proc, shell.Script{
		Code: code.Text, Name: cmp.Or(code.Name, code.File, "sh"), Args: code.Args, Zsh: code.Language == "zsh",
		Errexit: code.Errexit, Trace: code.Trace,
	})
}

func followPowerShell(proc *process.Process, code Code) {
	text := code.Text.String()
	if strings.TrimSpace(text) == effect.Hole {
		proc.UnknownCode(code.Text)
		return
	}
	translated, err := powershell.Translate(value.Mark(text))
	if err != nil {
		proc.Unknown(effect.CauseSyntax, "run PowerShell that cannot be parsed ("+err.Error()+")")
		return
	}
	followTranslation(proc, code, translated)
}

// followTranslation follows the Bash that does much the same as code in another shell's language.
func followTranslation(proc *process.Process, code Code, bash string) {
	proc.Gap(effect.GapCode, "only the common commands of "+code.Language+" are read")
	shell.Run(proc, shell.Script{Code: code.Text.With(bash), Name: code.File, Args: code.Args})
}
