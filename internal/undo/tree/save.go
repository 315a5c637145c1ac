package tree

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/pawl/internal/undo/blob"
	"example.com/pawl/internal/undo/gitdir"
)

// An unread is an entry whose content is still to be saved.
type unread struct {
	dir               string
	entry             entry
	modified, changed int64
	clean             bool // git holds the same content
}

// Every scan saves so many contents, however long its listing took, so that repeating it comes to an end.
const alwaysSaved = 64

// sortUnread puts first what would be missed most if time or room ran out: the
// contents that git does not hold, and among those the newest.
func (s *scan) sortUnread() {
	slices.SortFunc(s.unread, func(a, b unread) int { return cmp.Compare(b.modified, a.modified) })
	if len(s.unread) <= alwaysSaved {
		return
	}
	clean := gitdir.ReadCleanFiles(s.root)
	inRoot := filepath.Base(s.root) + separator
	front := 0
	for i, u := range s.unread {
		path := strings.TrimPrefix(join(u.dir, u.entry.name()), inRoot)
		if clean.Has(path, time.Unix(0, u.changed), u.entry.size()) {
			s.unread[i].clean = true
			continue
		}
		s.unread[front], s.unread[i] = u, s.unread[front]
		front++
	}
}

// firstAtRisk returns the path of a content that is left pending and that git does not hold, or "".
func (s *scan) firstAtRisk() string {
	for _, u := range s.unread {
		if !u.clean && u.entry.unsaved() == Pending {
			return s.path(u.dir, u.entry.name())
		}
	}
	return ""
}

// saveAll saves the contents that the scan found, as far as there is time.
func (s *scan) saveAll(ctx context.Context) error {
	const perWorker = 8
	if len(s.unread) == 0 {
		return nil // without the cost of a buffer
	}
	s.sortUnread()
	var mu sync.Mutex
	var failure error
	inParallel(len(s.unread), len(s.unread)/perWorker, func(next func() (int, bool)) {
		buffer := make([]byte, blob.ChunkSize)
		for i, ok := next(); ok && s.hasTime(ctx, i); i, ok = next() {
			if err := s.save(ctx, s.unread[i], buffer); err != nil {
				mu.Lock()
				failure = err
				mu.Unlock()
				return
			}
		}
	})
	return failure
}

// hasTime reports whether to start on another content.
func (s *scan) hasTime(ctx context.Context, done int) bool {
	return ctx.Err() == nil && (done < alwaysSaved || s.Enough == nil || !s.Enough())
}

// save stores one content, and puts the outcome in its entry. An error is the store's.
func (s *scan) save(ctx context.Context, u unread, buffer []byte) error {
	e := u.entry
	state := e.state()
	content, err := s.put(ctx, s.path(u.dir, e.name()), e, buffer)
	var unreadable readError
	switch {
	case err == nil:
		state.Content, state.Unsaved = content, 0
	case errors.Is(err, blob.ErrFull):
		state.Unsaved = NoRoom
	case errors.As(err, &unreadable):
		state.Unsaved = Unreadable
	case ctx.Err() == nil:
		return err
	}
	e.set(e.stamp(), e.flags(), state)
	return nil
}

func (s *scan) put(ctx context.Context, path string, e entry, buffer []byte) (blob.Ref, error) {
	if e.kind() == Symlink {
		target, err := os.Readlink(path)
		if err != nil {
			return blob.Ref{}, readError{err}
		}
		return s.Blobs.Put(ctx, strings.NewReader(target), buffer)
	}
	file, err := openFile(path)
	if err != nil {
		return blob.Ref{}, readError{err}
	}
	defer file.Close()
	if e.has(immutable) {
		return s.Blobs.Link(ctx, file, buffer)
	}
	// A file that is still growing is cut at the size that its stamp stands for.
	return s.Blobs.Put(ctx, source{io.LimitReader(file, e.size())}, buffer)
}

// A readError is a failure to read the user's file, and not one of the store.
type readError struct{ error }

// A source marks the errors of a reader as [readError]s.
type source struct{ io.Reader }

func (s source) Read(data []byte) (int, error) {
	n, err := s.Reader.Read(data)
	if err != nil && !errors.Is(err, io.EOF) {
		err = readError{err}
	}
	return n, err
}
