package history

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/pawl/internal/layout"
)

// Files returns the files under the given paths, or else the layout's own history.
func Files(l layout.Layout, given []string) (paths []string, err error) {
	roots := given
	if len(given) == 0 {
		if paths, err = Transcripts(l); err != nil {
			return nil, err
		}
		roots = []string{l.Audit()}
	}
	for _, root := range roots {
		found, err := under(root)
		switch {
		case err == nil:
			paths = append(paths, found...)
		case len(given) > 0 || !errors.Is(err, fs.ErrNotExist):
			return nil, err
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths), nil
}

// under returns a file itself, or the JSON Lines files below a directory.
func under(root string) ([]string, error) {
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return []string{root}, err
	}
	var paths []string
	err := filepath.WalkDir(root+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.EqualFold(filepath.Ext(path), ".jsonl") {
			paths = append(paths, path)
		}
		return err
	})
	return paths, err
}

// Transcripts returns the files in which Claude Code and Codex keep the sessions
// that began in a project, or all sessions if the layout names no project.
func Transcripts(l layout.Layout) ([]string, error) {
	claudeDir := cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(l.Home, ".claude"))
	codexDir := cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(l.Home, ".codex"))
	roots := []string{filepath.Join(codexDir, "sessions"), filepath.Join(codexDir, "archived_sessions")}
	folders, err := os.ReadDir(filepath.Join(claudeDir, "projects"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	place := PlaceOf(l.Project)
	for _, folder := range folders {
		if strings.HasPrefix(folder.Name(), folderName(place.given)) ||
			strings.HasPrefix(folder.Name(), folderName(place.resolved)) {
			roots = append(roots, filepath.Join(claudeDir, "projects", folder.Name()))
		}
	}
	var found []string
	for _, root := range roots {
		paths, err := under(root)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		for _, path := range paths {
			if l.Project == "" || place.Holds(projectOf(path)) {
				found = append(found, path)
			}
		}
	}
	return found, nil
}

// folderName returns the beginning of the name under which Claude Code files a
// directory's sessions. Many directories share one, so it only narrows the search.
func folderName(dir string) string {
	const certain = 100 // a longer name is shortened
	end := strings.IndexFunc(dir, func(r rune) bool { return r > '~' })
	if end < 0 {
		end = len(dir)
	}
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '-'
	}, dir[:min(end, certain)])
}

// projectOf returns where a transcript's session began, or "" if it has no calls.
func projectOf(path string) string {
	f := file{path: path}
	defer f.close()
	if f.open() != nil {
		return ""
	}
	if ok, _ := f.fill(new(Stats)); !ok {
		return ""
	}
	return f.steps[0].Project
}

// A Place is a directory, under its name with and without symbolic links.
type Place struct{ given, resolved string }

// PlaceOf returns the place of a directory.
func PlaceOf(dir string) Place {
	resolved, err := filepath.EvalSymlinks(dir)
	if err != nil || dir == "" {
		resolved = dir
	}
	return Place{dir, resolved}
}

// Holds reports whether dir is the place or lies below it.
func (p Place) Holds(dir string) bool {
	for _, root := range [...]string{p.given, p.resolved} {
		if rest, ok := strings.CutPrefix(dir, root); ok && (rest == "" || os.IsPathSeparator(rest[0])) {
			return true
		}
	}
	return false
}
