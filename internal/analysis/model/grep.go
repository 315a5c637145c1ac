package model

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"example.com/pawl/internal/analysis/record"
	"example.com/pawl/internal/analysis/strs"
	"example.com/pawl/internal/analysis/value"
	"example.com/pawl/internal/effect"
	"example.com/pawl/internal/effect/program"
	"example.com/pawl/internal/effect/site"
)

func (c invocation) grep() {
	patterns, files := program.Texts(c.Values("-e")), c.Operands
	if !c.Has("-e -f --files") && len(files) > 0 {
		patterns, files = []string{files[0].Text}, files[1:]
	}
	roots := program.Texts(files)
	if len(roots) == 0 && c.Is("recursive") && (c.In == nil || c.Has("-r")) {
		roots = []string{"."}
	}
	if len(roots) == 0 {
		lines := c.narrow(c.Stdin(), patterns).Mapped(func(text string) string { return c.matching(text, patterns) })
		c.Output(lines.Selection())
		return
	}
	var parts []value.Value
	filters := program.Texts(c.Values("--include --glob"))
	for i, root := range roots {
		found := c.Search(root, filters)
		if i < len(files) && slices.Contains(c.Arg(files[i]).Taints, value.Taint{Kind: value.FromSearch}) {
			found = found.Without(value.IsSecret) // as in any recursive search
		}
		parts = append(parts, found)
	}
	if c.Has("-l -L --files") {
		c.Print(value.Later(func() string { return strs.Unlines(c.filesMatching(roots, patterns)) }))
		return
	}
	c.Output(c.narrow(value.Opaque(parts...), patterns))
}

// filesMatching returns the files that grep -l would name, or more.
func (c invocation) filesMatching(roots, patterns []string) []string {
	const mostRead = 200
	var names []string
	for _, root := range roots {
		f, before, read := c.Resolve(root, true), len(names), 0
		searchable := c.Has("-l") && c.Site.Place(f) == effect.InProject
		searched := searchable && c.Descend(root, -1, func(p string, level int, isDir bool) bool {
			if read++; !isDir && read <= mostRead {
				text := c.Disk.Content(c.Resolve(p, true)).String()
				if len(text) > record.MaxCode/16 || c.matching(text, patterns) != "" {
					names = append(names, p)
				}
			}
			return read <= mostRead && (level == 0 || !site.IsBuildOutput(p) && path.Base(p) != ".git")
		})
		if searched && read <= mostRead && f.Path != c.Site.Project() {
			continue
		}
		if names = append(names[:before], root); c.Disk.KindOf(f) != site.Regular {
			names[before] = path.Join(root, effect.Hole)
		}
	}
	return names
}

// narrow drops the secrets that the patterns cannot pick out.
func (c invocation) narrow(in value.Value, patterns []string) value.Value {
	if len(in.Taints) == 0 || c.Has("-v -f") {
		return in
	}
	all := strings.Join(patterns, "|")
	if in = picked(in, all); c.Has("-A -B -C") {
		return in
	}
	hasChoices := strings.ContainsAny(all, "|?{") || strings.HasPrefix(all, `^\[*`)
	findsSections := strings.HasPrefix(all, `^\[`) && !hasChoices
	if findsSections || c.Has("-o") && !slices.ContainsFunc(patterns, passesEquals) {
		return in.Without(value.IsSecretAfter("="))
	}
	if mayPickSecret(all) {
		return in
	}
	named := isAnchoredName(all) || all == strings.ToUpper(all) && !c.Has("-i") &&
		!slices.ContainsFunc(strings.Split(all, "|"), func(p string) bool { return !isHarmlessName(p) })
	return in.Without(func(o value.Taint) bool {
		return o.Kind == effect.FromEnvironment || o.Kind == effect.FromFile && named && isDotenv(o.File)
	})
}

// passesEquals reports whether a pattern may match more of a line NAME=value than the name and its =.
func passesEquals(pattern string) bool {
	name := strings.TrimSuffix(strings.TrimSuffix(pattern, "(?==)"), "=")
	if name == pattern && (!strings.HasPrefix(pattern, "^") || strings.Contains(pattern, "|")) {
		return true
	}
	for _, excluded := range strings.Split(name, "[^")[1:] {
		set, _, _ := strings.Cut(excluded, "]")
		if !strings.Contains(set, "=") {
			return true
		}
		name = strings.Replace(name, "[^"+set+"]", "", 1)
	}
	return program.Wild(`*=*|*.*|*\\S*|*\\W*|*\\D*|*:print:*|*:graph:*|*:punct:*|*`+effect.Hole+"*", name)
}

// mayPickSecret reports whether a search of variables could find a secret one.
func mayPickSecret(pattern string) bool {
	for alternative := range strings.SplitSeq(strings.ToLower(pattern), "|") {
		if isHarmlessName(alternative) {
			continue
		}
		if len(strings.Trim(alternative, `^$()\.*=_ `)) < 2 || strings.ContainsAny(alternative, "["+effect.Hole) ||
			program.Wild(
				"*key*|*tok*|*secr*|*pass*|*pwd_*|*cred*|*auth*|*api*|*priv*|"+
					"*aws*|*azure*|*gcp*|*google*|*github*|*gitlab*|*gh_*|*npm*|"+
					"*openai*|*anthropic*|*stripe*|*slack*|*twilio*|*sentry*|*vault*|"+
					"*database*|*db*|*pg*|*postgres*|*sql*|*mongo*|*redis*|"+
					"*url*|*uri*|*dsn*|*jwt*|*smtp*|*session*|*supabase*|*cloudflare*|*sk-*", alternative) {
			return true
		}
	}
	return false
}

// isHarmlessName reports whether a pattern names a setting that is no secret.
func isHarmlessName(pattern string) bool {
	return program.Wild("*_profile|*_region|*_host|*_port|*_env|*_home|*_path|*_dir|*_version|*_user|*_name|*_sock|"+
		"*_debug|*_level|*_registry|_lc_*|_xdg_*", "_"+strings.Trim(strings.ToLower(pattern), `^$()\= `))
}

// isAnchoredName reports whether a pattern is like ^PORT=.
func isAnchoredName(pattern string) bool {
	return strings.HasPrefix(pattern, "^") && strings.HasSuffix(pattern, "=") && !strings.ContainsAny(pattern, ".*")
}

func isDotenv(f effect.File) bool { return program.Wild("*/.env*|*.env", f.Path) }

// matching returns the lines that grep would let through, or more.
func (c invocation) matching(text string, patterns []string) string {
	if c.Has("-o -c -n -A -B -C -f") {
		return effect.Hole
	}
	alternatives := strs.Lines(strings.Join(patterns, "\n"))
	for i, pattern := range alternatives {
		switch {
		case c.Has("-F") || c.Name == "fgrep":
			alternatives[i] = regexp.QuoteMeta(pattern)
		case c.Name == "grep" && !c.Has("-E -P"):
			alternatives[i] = fromBasicRegexp(pattern)
		default:
			alternatives[i] = strings.NewReplacer(`\<`, `\b`, `\>`, `\b`).Replace(pattern)
		}
	}
	pattern := strings.Join(alternatives, "|")
	if c.Has("-x -w") && c.Has("-v") ||
		effect.HasHole(pattern) || len(pattern) > strs.MaxPattern || !c.Record.Spend(len(text)) {
		return text
	}
	if c.Has("-i") {
		pattern = "(?i)" + pattern
	}
	re, err := regexp.Compile(pattern)
	if err != nil {
		return text
	}
	inverted := c.Has("-v")
	return strs.Unlines(slices.DeleteFunc(strs.Lines(text), func(line string) bool {
		return !effect.HasHole(line) && re.MatchString(line) == inverted
	}))
}

// fromBasicRegexp swaps the operators that a basic expression writes with a backslash.
func fromBasicRegexp(pattern string) string {
	swaps := []string{`\<`, `\b`, `\>`, `\b`, `\\`, `\\`}
	for operator := range strings.SplitSeq("|(){}+?", "") {
		swaps = append(swaps, `\`+operator, operator, operator, `\`+operator)
	}
	return strings.NewReplacer(swaps...).Replace(pattern)
}
