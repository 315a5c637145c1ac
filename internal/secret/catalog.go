package secret

import (
	"bufio"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"example.com/pawl/internal/paths"
)

// The bounds of the search for a project's secret files, which takes the
// nearest folders first.
const (
	maxSearch  = 2 * time.Second // after which the next result goes on with it
	maxFiles   = 1000
	maxFolders = 50_000
	maxEntries = 50_000 // of one folder
)

// catalogLife is how long a catalog is kept up to date before it is made afresh. That
// forgets git's answers, and covers a file system whose folders keep no true times.
const catalogLife = 10 * time.Minute

// A catalog says where a project's secret files are. Its paths are relative to
// the root, with forward slashes.
type catalog struct {
	root    string
	made    time.Time
	files   []string
	tracked []string // the digests of values that tracked files hold
	// folders are all that were searched. It is nil if they have not been loaded.
	folders []folder
}

// A folder is one that was searched. While its stamp stays the same, so do its names.
type folder struct {
	path  string
	stamp int64 // its modification time, or one of the values below
}

const (
	unsearched = iota // it is yet to be read, or may have changed while it was
	gone
)

func newCatalog(root string) *catalog {
	return &catalog{root: root, made: time.Now(), folders: []folder{{".", unsearched}}}
}

func (c *catalog) abs(rel string) string { return filepath.Join(c.root, filepath.FromSlash(rel)) }

func (c *catalog) expired() bool { return time.Since(c.made).Abs() > catalogLife }

// refresh searches the folders that are new or have changed, and reports whether there were any.
func (c *catalog) refresh() (changed bool) {
	deadline := time.Now().Add(maxSearch)
	stale := c.staleFolders(deadline)
	if len(stale) == 0 {
		return false
	}
	known := make(map[string]bool, len(c.folders))
	for _, f := range c.folders {
		known[f.path] = true
	}
	for n := 0; n < len(stale) && time.Now().Before(deadline); n++ {
		f := &c.folders[stale[n]]
		f.stamp = c.stamp(f.path)
		for _, below := range c.search(f.path) {
			if !known[below] && len(c.folders) < maxFolders {
				stale = append(stale, len(c.folders))
				c.folders = append(c.folders, folder{below, unsearched})
			}
		}
	}
	c.folders = slices.DeleteFunc(c.folders, func(f folder) bool { return f.stamp == gone })
	return true
}

// staleFolders returns the places in c.folders of those that must be searched again.
// It takes a stat of each, and is all that a usual result pays for.
func (c *catalog) staleFolders(deadline time.Time) (stale []int) {
	const perWorker, mostWorkers = 200, 4
	workers := min(1+len(c.folders)/perWorker, mostWorkers)
	differs := make([]bool, len(c.folders))
	check := func(worker int) {
		from, to := worker*len(differs)/workers, (worker+1)*len(differs)/workers
		for i := from; i < to && time.Now().Before(deadline); i++ {
			f := c.folders[i]
			differs[i] = f.stamp == unsearched || f.stamp != c.stamp(f.path)
		}
	}
	var others sync.WaitGroup
	for worker := 1; worker < workers; worker++ {
		others.Go(func() { check(worker) })
	}
	check(0)
	others.Wait()
	for i := range differs {
		if differs[i] {
			stale = append(stale, i)
		}
	}
	return stale
}

func (c *catalog) stamp(dir string) int64 {
	info, err := os.Stat(c.root + "/" + dir)
	if err != nil || !info.IsDir() {
		return gone
	}
	tick := 20 * time.Millisecond // within which another change may leave the time as it is
	if info.ModTime().Nanosecond() == 0 {
		tick = 2 * time.Second
	}
	if time.Since(info.ModTime()).Abs() < tick {
		return unsearched
	}
	return info.ModTime().UnixNano()
}

// search lists the secret files that are directly in a folder, and returns the folders to search below it.
func (c *catalog) search(dir string) (folders []string) {
	c.files = slices.DeleteFunc(c.files, func(file string) bool { return path.Dir(file) == dir })
	for _, entry := range list(c.abs(dir)) {
		switch rel := path.Join(dir, entry.Name()); {
		case entry.IsDir():
			if !isForeign(rel) {
				folders = append(folders, rel)
			}
		case isFile(rel) && len(c.files) < maxFiles:
			c.files = append(c.files, rel)
		}
	}
	return folders
}

// isForeign reports whether a folder holds others' files, or generated ones.
func isForeign(rel string) bool {
	return paths.Output.Has(rel) || oneOf(path.Base(rel), ".git", "vendor", "site-packages", "Pods") ||
		slices.Contains([]string{"Library", "Desktop", "Documents", "Downloads"}, rel) // in a home, macOS would prompt
}

// catalogFormat starts a stored catalog. The root, the time and three lists follow:
// the files, the tracked values and the folders. Each of these parts ends in a NUL.
const catalogFormat = "pawl secret files 2"

// itemEnd follows each item of a list. No clean path holds it.
const itemEnd = "//"

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}

// loadCatalog returns a project's stored catalog, or nil if there is no usable one.
// Without its folders, that costs the same however large the project is.
func loadCatalog(cache, root string, withFolders bool) *catalog {
	if cache == "" {
		return nil
	}
	file, err := os.OpenFile(filepath.Join(cache, digest(root)), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	defer file.Close()
	return decodeCatalog(bufio.NewReader(file), root, withFolders)
}

func decodeCatalog(in *bufio.Reader, root string, withFolders bool) *catalog {
	whole := true
	part := func() string {
		text, err := in.ReadString(0)
		whole = whole && err == nil
		return strings.TrimSuffix(text, "\x00")
	}
	items := func() []string {
		list := strings.Split(part(), itemEnd)
		return list[:len(list)-1]
	}
	if part() != catalogFormat || part() != root {
		return nil
	}
	made, _ := strconv.ParseInt(part(), 10, 64) // a malformed one has expired
	c := &catalog{root: root, made: time.Unix(0, made), files: items(), tracked: items()}
	if withFolders {
		for _, item := range items() {
			text, dir, _ := strings.Cut(item, " ")
			stamp, _ := strconv.ParseInt(text, 10, 64) // a malformed one is unsearched
			c.folders = append(c.folders, folder{dir, stamp})
		}
	}
	if !whole {
		return nil
	}
	return c
}

func (c *catalog) encode() []byte {
	data := []byte(catalogFormat + "\x00" + c.root + "\x00" + strconv.FormatInt(c.made.UnixNano(), 10) + "\x00")
	for _, list := range [...][]string{c.files, c.tracked} {
		for _, item := range list {
			data = append(data, item+itemEnd...)
		}
		data = append(data, 0)
	}
	for _, f := range c.folders {
		data = strconv.AppendInt(data, f.stamp, 10)
		data = append(data, " "+f.path+itemEnd...)
	}
	return append(data, 0)
}

// save stores the catalog if it can. Without it, the next process searches again.
func (c *catalog) save(cache string) {
	if cache == "" || os.MkdirAll(cache, 0o700) != nil {
		return
	}
	f, err := os.CreateTemp(cache, "new-")
	if err != nil {
		return
	}
	_, err = f.Write(c.encode())
	if errors.Join(err, f.Close()) != nil || os.Rename(f.Name(), filepath.Join(cache, digest(c.root))) != nil {
		_ = os.Remove(f.Name())
	}
}
