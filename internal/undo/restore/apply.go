package restore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"example.com/pawl/internal/undo"
	"example.com/pawl/internal/undo/blob"
	"example.com/pawl/internal/undo/gitdir"
	"example.com/pawl/internal/undo/tree"
)

// A Result says how a restore went.
type Result struct {
	Step   *undo.Step // undoing this one brings back what was replaced
	Failed []Hold     // the actions that could not be carried out
}

// Apply carries out the plan. If it returns an error, it has changed nothing. If it
// is killed, or fails for some paths, the same request finishes the job.
func (p *Plan) Apply(ctx context.Context, by undo.Call, record undo.Recorder) (Result, error) {
	blobs, release, err := p.store.Hold(ctx)
	if err != nil {
		return Result{}, err
	}
	defer release()

	began := time.Now()
	actions := slices.Clone(p.Actions)
	changes, err := keepAll(ctx, blobs, actions)
	if err != nil {
		return Result{}, fmt.Errorf("cannot keep what would be replaced: %w", err)
	}
	step := &undo.Step{Kind: undo.Restored, Call: by, Began: began, Exact: true, Changes: changes}
	step.Refs = undo.RefChanges(changes, blobs, true)
	record(step)
	if err := p.store.Append(step); err != nil {
		return Result{}, fmt.Errorf("cannot keep what would be replaced: %w", err)
	}

	w := &writer{blobs: blobs, modes: make(map[string]fs.FileMode), ready: make(map[string]bool)}
	result := Result{Step: step, Failed: w.run(actions)}
	if len(result.Failed) == 0 && !p.Conflicts() {
		done := &undo.Step{Kind: undo.Completed, Call: by, Began: step.Ended}
		for _, undone := range p.request.Steps {
			if !slices.ContainsFunc(undone.Changes, func(c tree.Change) bool { return !p.request.covers(c) }) {
				done.Undid = append(done.Undid, undone.Ended)
			}
		}
		_ = p.store.Append(done) // without it the steps are listed as not undone, and nothing worse
	}
	return result, nil
}

// keepAll stores what the actions replace, and returns the changes that they will make.
func keepAll(ctx context.Context, blobs *blob.Store, actions []Action) ([]tree.Change, error) {
	const parallel = 16 // the time goes in waiting for the disk
	changes := make([]tree.Change, len(actions))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallel)
	for i := range actions {
		group.Go(func() error {
			a := &actions[i]
			kept, err := keep(ctx, blobs, a)
			changes[i] = tree.Change{Path: a.Now.Path, Before: kept, After: a.Want}
			return err
		})
	}
	return changes, group.Wait()
}

// keep stores the content that an action replaces, and returns the path's present state.
func keep(ctx context.Context, blobs *blob.Store, a *Action) (tree.State, error) {
	state, path := a.Now.State, a.Now.Path
	if !state.HasContent() || a.onlyChmod() {
		return state, nil
	}
	if state.Unsaved != 0 { // a call has taken away the permission to read it
		if !a.Now.Stands() {
			return state, fmt.Errorf("%s has just changed", path)
		}
		if err := os.Chmod(path, state.Mode()|0o400); err != nil {
			return state, err
		}
		var err error
		if a.Now, err = tree.Look(ctx, path, make([]byte, blob.ChunkSize)); err != nil {
			return state, err
		}
	}
	content, err := a.Now.Save(ctx, blobs)
	if err == nil && content != a.Now.Content {
		err = fmt.Errorf("%s has just changed", path)
	}
	if err != nil {
		return state, err
	}
	state.Content, state.Unsaved = content, 0
	return state, blobs.Secure(content)
}

func (a *Action) onlyChmod() bool {
	return a.Now.Kind == a.Want.Kind && a.Now.Content == a.Want.Content && a.Now.Unsaved == 0
}

// A writer changes the disk.
type writer struct {
	blobs  *blob.Store
	modes  map[string]fs.FileMode // what each folder is to be left with
	ready  map[string]bool        // the folders that exist and can be written
	failed []Hold
}

// run clears away what is to go, the deepest first, and then makes what is to come.
func (w *writer) run(actions []Action) []Hold {
	for i := range slices.Backward(actions) {
		a := &actions[i]
		// A file is replaced in one step, but nothing can be renamed over a folder, nor a folder over a file.
		inTheWay := (a.Now.Kind == tree.Dir) != (a.Want.Kind == tree.Dir)
		if a.Now.Kind != tree.Absent && (a.Want.Kind == tree.Absent || inTheWay) {
			w.try(a, w.remove)
		}
	}
	// Objects go before the refs that name them, so git works at every moment.
	for _, objects := range [...]bool{true, false} {
		for i := range actions {
			a := &actions[i]
			if a.Want.Kind != tree.Absent && objects == (a.Want.Kind == tree.Dir || gitdir.InObjects(a.Now.Path)) {
				w.try(a, w.make)
			}
		}
	}
	w.setModes()
	return w.failed
}

func (w *writer) try(a *Action, do func(*Action) error) {
	if err := do(a); err != nil {
		w.fail(a.Now.Path, err)
		a.Want = tree.State{} // no later stage is to go on with it
	}
}

func (w *writer) fail(path string, err error) {
	cause := cmp.Or(errors.Unwrap(err), err) // without the path, which may be a temporary one
	w.failed = append(w.failed, Hold{Path: path, Why: cause.Error()})
}

var errJustChanged = errors.New("it changed while it was being put back")

func (w *writer) remove(a *Action) error {
	path := a.Now.Path
	if err := w.prepare(filepath.Dir(path)); err != nil {
		return err
	}
	if !a.Now.Stands() {
		return errJustChanged
	}
	if a.Now.Kind == tree.Dir {
		_ = os.Remove(tempIn(path)) // an earlier restore may have been killed there
	}
	if err := os.Remove(path); err != nil {
		return err
	}
	delete(w.modes, path)
	delete(w.ready, path)
	a.Now = tree.Sighting{Path: path}
	return nil
}

// tempIn has one name for each folder, so that a restore clears up after one that was killed.
func tempIn(dir string) string { return filepath.Join(dir, undo.TempPrefix+"new") }

func (w *writer) make(a *Action) error {
	path := a.Now.Path
	if a.Want.Kind == tree.Dir {
		err := w.prepare(path)
		if err == nil {
			w.modes[path] = a.Want.Mode()
		}
		return err
	}
	if err := w.prepare(filepath.Dir(path)); err != nil {
		return err
	}
	if a.onlyChmod() && a.Now.Stands() {
		return os.Chmod(path, a.Want.Mode())
	}
	temp := tempIn(filepath.Dir(path))
	_ = os.Remove(temp) // likewise
	err := w.write(temp, a.Want)
	if err == nil && !a.Now.Stands() {
		err = errJustChanged
	}
	if err == nil {
		err = os.Rename(temp, path)
	}
	if err != nil {
		_ = os.Remove(temp)
	}
	return err
}

func (w *writer) write(path string, state tree.State) error {
	if state.Kind == tree.Symlink {
		target, err := w.blobs.Read(state.Content)
		if err != nil {
			return err
		}
		return os.Symlink(string(target), path)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if err := cmp.Or(w.blobs.Copy(file, state.Content), file.Close()); err != nil {
		return err
	}
	return os.Chmod(path, state.Mode())
}

// prepare makes sure of a real folder that can be written, for as long as the restore lasts.
func (w *writer) prepare(dir string) error {
	if w.ready[dir] {
		return nil
	}
	info, err := os.Lstat(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist) && filepath.Dir(dir) != dir:
		if err = w.prepare(filepath.Dir(dir)); err == nil {
			err = os.Mkdir(dir, 0o777)
		}
	case err != nil:
	case !info.IsDir() || !isReal(dir):
		err = fmt.Errorf("%s is no longer a folder", dir)
	case info.Mode()&0o700 != 0o700:
		if err = os.Chmod(dir, info.Mode()|0o700); err == nil {
			w.modes[dir] = info.Mode()
		}
	}
	w.ready[dir] = err == nil
	return err
}

// setModes gives the folders their modes, the deepest first.
func (w *writer) setModes() {
	for _, dir := range slices.Backward(slices.Sorted(maps.Keys(w.modes))) {
		if err := os.Chmod(dir, w.modes[dir]); err != nil {
			w.fail(dir, err)
		}
	}
}
