package keeper

import (
	"maps"
	"path"
	"runtime"

	"golang.org/x/sys/unix"

	"example.com/pawl/internal/effect"
)

// This file makes the changes that the plan allows and Landlock would not. The supervisor
// is outside the fence, so it acts only on the very path that it has judged: it follows no
// symbolic link, and never reads the path from the command's memory a second time.

// inFolder runs f on the folder that holds a path, and the path's last name.
func inFolder(target string, f func(dir int, name string) error) error {
	how := unix.OpenHow{Flags: unix.O_PATH | unix.O_DIRECTORY | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS}
	dir, err := unix.Openat2(unix.AT_FDCWD, path.Dir(target), &how)
	if err != nil {
		return err
	}
	defer unix.Close(dir)
	return f(dir, path.Base(target))
}

// changeFor carries out a call that has one path and returns nothing.
func (s *supervisor) changeFor(r *request, target string, flags int, value uint64) reply {
	return result(inFolder(target, func(dir int, name string) error {
		switch r.op {
		case opMkdir:
			return s.mkdir(dir, target, r.masked(value))
		case opMknod:
			if value&unix.S_IFMT != unix.S_IFIFO {
				return unix.EACCES
			}
			return unix.Mkfifoat(dir, name, r.masked(value))
		case opSymlink:
			return unix.Symlinkat(r.text(value), dir, name)
		case opTruncate:
			fd, err := unix.Openat(dir, name, unix.O_WRONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
			if err != nil {
				return err
			}
			defer unix.Close(fd)
			return unix.Ftruncate(fd, int64(value))
		case opRmdir:
			flags = unix.AT_REMOVEDIR
		}
		err := unix.Unlinkat(dir, name, flags)
		if err == nil {
			s.moved(target, "")
		}
		return err
	}))
}

func (s *supervisor) mkdir(dir int, target string, mode uint32) error {
	name, readable := path.Base(target), s.readable
	switch {
	case !s.couldHoldProtected(target) && s.spares.place(&s.spares.folders, dir, name, mode):
		readable[target], s.writable[target] = true, true
	case !readable.holds(target) && s.spares.place(&s.spares.readableFolders, dir, name, mode):
		readable[target] = true
	default:
		return unix.Mkdirat(dir, name, mode)
	}
	return nil
}

// couldHoldProtected reports whether a folder must stay without a rule of Landlock's.
func (s *supervisor) couldHoldProtected(target string) bool {
	c := s.cursor(s.writes, target)
	return c.Rule(evenIfAbsent).Allow && couldBeMade(c)
}

func (s *supervisor) openFor(r *request, target string, flags int, mode uint64) reply {
	fd := -1
	err := inFolder(target, func(dir int, name string) (err error) {
		perm := r.masked(mode)
		unreadable := flags&unix.O_CREAT != 0 && !s.readable.holds(path.Dir(target))
		if unreadable && perm&0o600 == 0o600 && s.spares.place(&s.spares.readableFiles, dir, name, perm) {
			flags &^= unix.O_EXCL
			s.readable[target] = true
		}
		// A named pipe without a reader must not hold the supervisor up.
		fd, err = unix.Openat(dir, name, flags|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, perm)
		if err == nil {
			_ = unix.SetNonblock(fd, flags&unix.O_NONBLOCK != 0) // it fails only for a bad descriptor
		}
		return err
	})
	return descriptor(fd, err, flags&unix.O_CLOEXEC != 0)
}

func (s *supervisor) bindFor(r *request, target string) reply {
	socket, err := r.borrow(int32(r.argument(1)))
	if err != nil {
		return reply{}
	}
	defer unix.Close(socket)
	return result(inFolder(target, func(dir int, name string) error {
		_ = unix.Fchmod(socket, r.masked(0o777)) // its file gets this mode, and bind says if it is no socket
		return unix.Bind(socket, &unix.SockaddrUnix{Name: descriptorPath(dir) + "/" + name})
	}))
}

func (s *supervisor) linkFor(source, target string) reply {
	return result(inFolders(source, target, func(from int, old string, to int, name string) error {
		return unix.Linkat(from, old, to, name, 0)
	}))
}

func (s *supervisor) renameFor(source, target string, flags int) reply {
	if flags&^unix.RENAME_NOREPLACE != 0 {
		return result(unix.EINVAL) // as from a file system that cannot exchange
	}
	// If Landlock's rules would be wrong at the new place, the answer is that for two file
	// systems, and programs copy instead. An open folder, for one, could be filled with
	// protected names after it had been looked through.
	readable := s.readable
	losesReading := readable.holds(path.Dir(source)) && !readable.holds(path.Dir(target)) && !isLink(source)
	if losesReading && !s.plan.WatchReads || s.couldHoldProtected(target) && kindOf(source) == unix.DT_DIR {
		return result(unix.EXDEV)
	}
	err := inFolders(source, target, func(from int, old string, to int, name string) error {
		return unix.Renameat2(from, old, to, name, uint(flags))
	})
	if err == nil && source != target {
		s.moved(target, "")
		s.moved(source, target)
	}
	return result(err)
}

func inFolders(source, target string, f func(from int, old string, to int, name string) error) error {
	return inFolder(source, func(from int, old string) error {
		return inFolder(target, func(to int, name string) error { return f(from, old, to, name) })
	})
}

// moved notes that Landlock's rules at or below a path have gone with their files: to a new path, or for good.
func (s *supervisor) moved(from, to string) {
	for _, set := range [...]pathSet{s.readable, s.writable} {
		for name, open := range maps.Clone(set) {
			if !effect.Within(name, from) {
				continue
			}
			delete(set, name)
			if to != "" {
				set[to+name[len(from):]] = open
			}
		}
	}
}

// withoutSignals runs a call that must not be interrupted. The kernel takes a request as answered
// as soon as it starts to pass a descriptor, so that cannot be tried again.
func withoutSignals(f func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var all, before unix.Sigset_t
	for i := range all.Val {
		all.Val[i] = ^all.Val[i]
	}
	if err := unix.PthreadSigmask(unix.SIG_SETMASK, &all, &before); err != nil {
		return err
	}
	defer unix.PthreadSigmask(unix.SIG_SETMASK, &before, nil) //nolint:errcheck // it has just worked
	return f()
}
