package process

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"example.com/pawl/internal/analysis/strs"
	"example.com/pawl/internal/analysis/value"
	"example.com/pawl/internal/effect"
	"example.com/pawl/internal/effect/site"
)

// MaxMatches is how many files a wildcard is expanded to. With more, it is
// judged as a partly known path.
const MaxMatches = 1000

// Glob returns the files that a field matches. Where the disk cannot be seen,
// the wildcards become holes. With dots set, they match hidden names too.
func (proc *Process) Glob(f value.Word, dots bool) []value.Value {
	v := f.Value()
	if strings.Contains(v.Text, "://") || strings.HasPrefix(v.Text, "-") || effect.HasHole(v.Text) {
		return []value.Value{v}
	}
	if strings.Contains(f.Pattern(), "**/") {
		return proc.deepGlob(v, dots)
	}
	matches, seen := proc.matches(f.Pattern(), dots)
	if !seen {
		return []value.Value{v.With(strings.NewReplacer("*", effect.Hole, "?", effect.Hole).Replace(v.Text))}
	}
	if i := slices.IndexFunc(f.Pieces, func(p value.Piece) bool { return p.Except != "" }); i >= 0 {
		f.Pieces = slices.Clone(f.Pieces)
		f.Pieces[i].Text = f.Pieces[i].Except
		matches = slices.DeleteFunc(matches, func(p string) bool { return strs.MatchName(f.Pattern(), p) })
	}
	if len(matches) == 0 {
		return []value.Value{v}
	}
	return v.Each(matches)
}

// Globs returns the files that a program finds for patterns which it matches itself.
func (proc *Process) Globs(patterns []value.Value) []value.Value {
	var files []value.Value
	for _, p := range patterns {
		if word := (value.Word{Pieces: []value.Piece{{Text: p.Text}}, Taints: p.Taints}); word.Wild() {
			files = append(files, proc.Glob(word, false)...)
		} else {
			files = append(files, p)
		}
	}
	return files
}

// deepGlob reads ** as Zsh does, which matches all that Bash would and more.
func (proc *Process) deepGlob(v value.Value, dots bool) []value.Value {
	base, pattern := doublestar.SplitPattern(v.Text)
	var values []value.Value
	whole := proc.Descend(base, -1, func(p string, _ int, _ bool) bool {
		name := path.Base(p)
		if p != base && name[0] == '.' && !dots && !strings.Contains("/"+pattern, "/.") {
			return false
		}
		if strs.MatchName(pattern, strings.TrimPrefix(p, base+"/")) {
			values = append(values, v.With(strings.TrimPrefix(p, "./")))
		}
		return p == base || !site.IsBuildOutput(name)
	})
	switch {
	case !whole || len(values) > MaxMatches:
		return []value.Value{v.With(base + "/" + effect.Hole)}
	case len(values) == 0:
		return []value.Value{v}
	}
	return values
}

// Descend visits root and what is below it, spelled as root is, down to a depth
// unless that is negative. It enters the directories for which visit returns
// true, and reports whether it saw all that it was asked to.
func (proc *Process) Descend(root string, depth int, visit func(p string, depth int, isDir bool) bool) bool {
	start := proc.Resolve(root, true)
	kind := proc.Disk.KindOf(start)
	if kind == site.Absent || kind == site.Unseen {
		return kind == site.Absent
	}
	if !visit(root, 0, kind == site.Directory) || kind != site.Directory || depth == 0 {
		return true
	}
	return proc.Disk.Walk(start, func(below string, isDir bool) bool {
		level := strings.Count(below, "/")
		return visit(strings.TrimSuffix(root, "/")+below, level, isDir) && level != depth
	}) && proc.Record.Spend(0)
}

// matches returns the paths that match a pattern, spelled as it spells them,
// and whether the disk could be seen.
func (proc *Process) matches(pattern string, dots bool) (paths []string, seen bool) {
	paths, wild := []string{""}, false
	segments := strings.Split(pattern, "/")
	for i, segment := range segments {
		separator := "/"
		if i == len(segments)-1 {
			separator = ""
		}
		var longer []string
		for _, dir := range paths {
			names := []string{strs.Unescape(segment, `*?[]{}\`)}
			if strings.ContainsAny(segment, "*?[{") {
				if names, seen = proc.matchesIn(dir, segment, separator != "", dots); !seen {
					return nil, false
				}
				wild = true
			} else if wild && proc.Disk.KindOf(proc.Resolve(dir+names[0], false)) == site.Absent {
				continue
			}
			for _, name := range names {
				longer = append(longer, dir+name+separator)
			}
		}
		if paths = longer; len(paths) > MaxMatches || !proc.Record.Spend(len(paths)) {
			return nil, false
		}
	}
	return paths, true
}

func (proc *Process) matchesIn(dir, segment string, dirsOnly, dots bool) (names []string, seen bool) {
	parent := proc.Resolve(dir+".", true)
	all, seen := proc.Disk.Children(parent)
	hidden := strings.HasPrefix(segment, ".") || dots
	for _, name := range all {
		if (hidden || name[0] != '.') && strs.MatchName(segment, name) &&
			(!dirsOnly || proc.Disk.KindOf(proc.Resolve(dir+name, true)) == site.Directory) {
			names = append(names, name)
		}
	}
	return names, seen
}
