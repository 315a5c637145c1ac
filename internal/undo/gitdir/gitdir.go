// Package gitdir knows the files of a git directory. Undo saves and restores a
// repository as the files that it is made of, and never runs git to change one.
package gitdir

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxWorktrees is how many of a repository's other worktrees are located.
const maxWorktrees = 8

// Split cuts a path that is a git directory, or lies in one, into that directory
// and the rest, which has forward slashes. A submodule's git directory counts as
// part of its parent's.
func Split(path string) (dir, rest string, ok bool) {
	slashed := filepath.ToSlash(path) + "/"
	for _, ending := range [...]string{"/.git/", ".git/", "/.bare/"} {
		i := strings.Index(slashed, ending)
		if i < 0 {
			continue
		}
		end := i + len(ending)
		rest = strings.TrimSuffix(slashed[end:], "/")
		if ending == "/.git/" || isGitsOwn(rest) {
			return path[:end-1], rest, true
		}
	}
	return "", "", false
}

// isGitsOwn tells a bare repository from a project whose name ends in .git.
func isGitsOwn(rest string) bool {
	first, _, _ := strings.Cut(rest, "/")
	switch first {
	case "HEAD", "packed-refs", "refs", "objects", "worktrees":
		return true
	}
	return false
}

// Holds reports whether a path is a git directory, or lies in one.
func Holds(path string) bool {
	_, _, ok := Split(path)
	return ok
}

// InObjects reports whether a path is part of a repository's object database.
func InObjects(path string) bool {
	_, rest, _ := Split(path)
	return strings.HasPrefix(rest+"/", "objects/") ||
		strings.HasPrefix(rest, "modules/") && strings.Contains(rest+"/", "/objects/") && !isRefOrLog(rest)
}

func isRefOrLog(rest string) bool { return strings.Contains("/"+rest, "/refs/") }

// IsObject reports whether a path is that of a loose object or of a pack's file.
// Git never changes one of these in place.
func IsObject(path string) bool {
	folder := filepath.Base(filepath.Dir(path))
	return (len(folder) == 2 || folder == "pack" && strings.HasPrefix(filepath.Base(path), "pack-")) && InObjects(path)
}

// IsTransient reports whether a path in a git directory exists only while git
// is at work. Putting one back would block the repository.
func IsTransient(path string) bool {
	name := filepath.Base(path)
	return strings.HasSuffix(name, ".lock") || name == "gc.pid" ||
		(strings.HasPrefix(name, "tmp_") || strings.HasPrefix(name, ".tmp-")) && InObjects(path)
}

// IsSetting reports whether a path is a repository's configuration or one of its hooks, which people edit.
func IsSetting(path string) bool {
	_, rest, _ := Split(path)
	return rest == "config" || strings.HasPrefix(rest, "hooks/")
}

// IsIndex reports whether a path is that of a worktree's index.
func IsIndex(path string) bool {
	_, rest, ok := Split(path)
	return ok && filepath.Base(path) == "index" && !isRefOrLog(rest)
}

// Root returns the nearest folder, from dir upwards, that is a repository's worktree.
func Root(dir string) (root string, ok bool) {
	for {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir, true
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return "", false
		}
		dir = parent
	}
}

// Common returns the git directory that holds the refs and objects of the
// worktree at root. It need not exist.
func Common(root string) string {
	dir := filepath.Join(root, ".git")
	named := follow(dir)
	if named == "" {
		return dir
	}
	if _, err := os.Lstat(filepath.Join(named, "HEAD")); err != nil {
		return dir
	}
	if common := follow(filepath.Join(named, "commondir")); common != "" {
		return common
	}
	return named
}

// Worktrees returns the roots of the worktrees that share a git directory: the
// main one, and those of the others that name it in turn.
func Worktrees(common string) []string {
	var roots []string
	if filepath.Base(common) == ".git" {
		roots = append(roots, filepath.Dir(common))
	}
	linked, _ := os.ReadDir(filepath.Join(common, "worktrees")) // most repositories have none
	for _, entry := range linked {
		marker := follow(filepath.Join(common, "worktrees", entry.Name(), "gitdir"))
		if follow(marker) != "" {
			roots = append(roots, filepath.Dir(marker))
		}
	}
	return slices.Clip(roots[:min(len(roots), 1+maxWorktrees)])
}

// follow returns the path that one of git's pointer files holds, or "".
func follow(file string) string {
	const longest = 4096
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > longest {
		return ""
	}
	text, _ := os.ReadFile(file) // an unreadable pointer points nowhere
	path := filepath.FromSlash(strings.TrimSpace(strings.TrimPrefix(string(text), "gitdir:")))
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(file), path)
}
