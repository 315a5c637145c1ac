package engine

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"example.com/pawl/engine/settings"
	"example.com/pawl/hook"
)

// pollEvery is how often the settings are looked at. A change is read once it
// has stood for one look, which lets an editor finish its save.
//
// Looking costs a few stat calls, and unlike notifications it sees through
// symbolic links, directories that do not exist yet and network mounts.
const pollEvery = 40 * time.Millisecond

// A watcher reloads an engine's settings.
type watcher struct {
	engine *Engine
	loaded map[string]os.FileInfo // each path as it was just before it was last read
}

func stat(path string) os.FileInfo {
	info, _ := os.Stat(path) // nil stands for a file that is not there
	return info
}

func unchanged(a, b os.FileInfo) bool {
	if a == nil || b == nil {
		return a == b
	}
	return os.SameFile(a, b) && a.ModTime().Equal(b.ModTime()) && a.Size() == b.Size() && a.Mode() == b.Mode()
}

func (w *watcher) read(src settings.Source) *settings.File {
	w.note(src.Path, stat(src.Path))
	return settings.Read(src, w.engine.opts.Mode)
}

func (w *watcher) note(path string, info os.FileInfo) {
	if w.loaded == nil {
		w.loaded = map[string]os.FileInfo{}
	}
	w.loaded[path] = info
}

func (w *watcher) run(ctx context.Context) {
	ticker := time.NewTicker(pollEvery)
	defer ticker.Stop()
	var previous []os.FileInfo
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		set := w.engine.table.Load().set
		current, changed := make([]os.FileInfo, len(set.Paths)), false
		for i, path := range set.Paths {
			current[i] = stat(path)
			changed = changed || !unchanged(current[i], w.loaded[path])
		}
		if changed && slices.EqualFunc(current, previous, unchanged) {
			w.reload(ctx, set, current)
		}
		previous = current
	}
}

func (w *watcher) reload(ctx context.Context, old *settings.Set, seen []os.FileInfo) {
	e := w.engine
	set := e.opts.Settings.LoadWith(e.opts.Mode, func(src settings.Source) *settings.File {
		var last *settings.File
		if i := slices.IndexFunc(old.Files, func(f *settings.File) bool { return f.Path == src.Path }); i >= 0 {
			last = old.Files[i]
		}
		isSame := slices.Contains(old.Paths, src.Path) && unchanged(stat(src.Path), w.loaded[src.Path])
		if isSame && (last == nil || last.Source == src) {
			return last // also if the change was refused before
		}
		next := w.read(src)
		if err := e.accept(ctx, src, last, next); err != nil {
			e.opts.Report(fmt.Errorf("%w (the settings from before this change stay in force)", err))
			return last
		}
		return next
	})
	for i, path := range old.Paths {
		if !slices.ContainsFunc(set.Files, func(f *settings.File) bool { return f.Path == path }) {
			w.note(path, seen[i])
		}
	}
	e.table.Store(e.newTable(set))
}

// accept decides whether a file may change from last to next. Either is nil
// where there is no file.
func (e *Engine) accept(ctx context.Context, src settings.Source, last, next *settings.File) error {
	if last == nil && next == nil || last != nil && next != nil && !next.Void() && bytes.Equal(last.Data, next.Data) {
		return nil
	}
	if err := breakage(last, next); err != nil {
		return err
	}
	if src.Scope != settings.Plugin {
		event := e.sessions.event(hook.ConfigChange)
		event.Cwd, event.FilePath, event.Source = e.opts.Settings.Project, src.Path, string(src.Scope)+"_settings"
		if src.Scope == settings.Managed {
			event.Source = "policy_settings"
		}
		if result := e.Fire(ctx, event); result.Verdict == hook.Deny && src.Scope != settings.Managed {
			return fmt.Errorf("%s: a ConfigChange hook refused the change: %s", src.Path, result.Reason)
		}
	}
	if next != nil {
		for _, p := range next.Problems {
			e.reportProblem(p)
		}
	}
	return nil
}

// breakage returns what makes an edit a broken one: it leaves the file empty or
// unreadable, or it may have turned a hook into an entry that is dropped.
func breakage(last, next *settings.File) error {
	switch {
	case next == nil:
		return nil
	case last != nil && len(bytes.TrimSpace(next.Data)) == 0 && !next.Void():
		return fmt.Errorf("%s: the file is empty; write {} to remove its hooks", next.Path)
	}
	var broken []error
	for _, p := range next.Problems {
		repeats := func(q settings.Problem) bool { return q.Message == p.Message }
		isNew := last != nil && !slices.ContainsFunc(last.Problems, repeats)
		if p.Loss == settings.LosesFile || p.Loss == settings.LosesHook && isNew {
			broken = append(broken, p)
		}
	}
	return errors.Join(broken...)
}
