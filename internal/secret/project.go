package secret

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxFileSize = 1 << 20

// freshFor is how long values are kept, in multiples of the time that it took to
// read them. A long-lived process thus sees a change within moments, at a small
// and fixed share of its time.
const freshFor = 50

// A project holds the values of its secret files.
type project struct {
	folders []string // the root, and then others in which the agent works
	cache   string   // where the catalog is kept, if anywhere

	mu      sync.Mutex
	catalog *catalog
	unsaved bool // the catalog differs from the one in the cache
	needles *needles
	reach   reach    // of the needles
	read    []string // the files that they come from
	near    []string // the secret files directly in the folders
	stale   time.Time
}

// A reach says which secret files count. Each includes those before it.
type reach int

const (
	nearFiles    reach = iota + 1 // those directly in the project's folders
	listedFiles                   // those in the catalog
	currentFiles                  // those that are newer than the catalog
)

// values returns the secrets in the files within a reach, or a wider one.
func (p *project) values(r reach) *needles {
	p.mu.Lock()
	defer p.mu.Unlock()
	start := time.Now()
	isFresh := start.Before(p.stale)
	if isFresh && r <= p.reach {
		return p.needles
	}
	mayHaveChanged := !isFresh || r == currentFiles
	if mayHaveChanged {
		p.near = p.findNear()
	}
	if files := p.files(r); mayHaveChanged || !slices.Equal(files, p.read) {
		p.needles, p.read = new(needles), files
		for _, file := range files {
			p.needles.read(filepath.Base(file), readSmall(file))
		}
	}
	p.reach = r
	if stale := time.Now().Add(min(freshFor*time.Since(start), time.Second)); stale.After(p.stale) {
		p.stale = stale
	}
	return p.needles
}

func (p *project) findNear() []string {
	var files []string
	for _, dir := range p.folders {
		for _, entry := range list(dir) {
			if !entry.IsDir() && isFile(path.Join(filepath.Base(dir), entry.Name())) {
				files = append(files, filepath.Join(dir, entry.Name()))
			}
		}
	}
	return files
}

// files returns the paths of the secret files within a reach, each once.
func (p *project) files(r reach) []string {
	files := slices.Clone(p.near)
	if r > nearFiles && len(p.folders) > 0 && p.folders[0] != "" {
		p.updateCatalog(r == currentFiles)
		for _, file := range p.catalog.files {
			files = append(files, p.catalog.abs(file))
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// updateCatalog makes sure of a catalog and, if asked, of one that has every file as of now.
func (p *project) updateCatalog(current bool) {
	if p.catalog == nil || current && p.catalog.folders == nil {
		p.catalog = loadCatalog(p.cache, p.folders[0], current)
	}
	if p.catalog == nil || current && (p.catalog.expired() || p.catalog.folders == nil) {
		p.catalog, current = newCatalog(p.folders[0]), true
	}
	if current && p.catalog.refresh() {
		p.unsaved = true
	}
}

func (p *project) saveCatalog() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.unsaved {
		p.catalog.save(p.cache)
		p.unsaved = false
	}
}

// list returns a folder's entries, in any order. What cannot be read, the agent
// cannot print either.
func list(dir string) []os.DirEntry {
	f, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	defer f.Close()
	entries, _ := f.ReadDir(maxEntries)
	return entries
}

// readSmall returns the content of a regular file. Some password managers put a
// pipe in the place of .env, and opening that would wait.
func readSmall(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxFileSize {
		return ""
	}
	data, _ := os.ReadFile(path)
	return string(data)
}

// decode returns a file's text as UTF-8, with line feeds only.
func decode(content string) string {
	text, _, _ := transform.String(unicode.BOMOverride(transform.Nop), content) // what is malformed is replaced
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}
