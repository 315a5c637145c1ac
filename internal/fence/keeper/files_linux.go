package keeper

import (
	"encoding/binary"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"example.com/pawl/internal/fence"
	"example.com/pawl/internal/fence/pathrule"
)

// change answers a call on a path. If it cannot tell which path, Landlock and the mounts decide.
func (s *supervisor) change(r *request) reply {
	flags, value := int(int32(r.argument(r.flags))), r.argument(r.value)
	switch r.op {
	case opOpenHow:
		var how [16]byte // the flags and the mode of a struct open_how
		if len(r.read(value, how[:])) < len(how) {
			return reply{}
		}
		return s.open(r, int(binary.NativeEndian.Uint32(how[:])), binary.NativeEndian.Uint64(how[8:]))
	case opCreate:
		return s.open(r, unix.O_CREAT|unix.O_WRONLY|unix.O_TRUNC, value)
	case opOpen:
		return s.open(r, flags, value)
	case opRename:
		return s.rename(r, flags)
	case opLink:
		return s.link(r, flags)
	}

	follow := r.op == opTruncate || r.op == opAttributes && !r.noFollow && flags&unix.AT_SYMLINK_NOFOLLOW == 0
	target, ok := r.path(r.at, follow)
	if !ok {
		return reply{}
	}
	makes := r.op == opMkdir || r.op == opMknod || r.op == opSymlink
	deletes := r.op == opUnlink || r.op == opRmdir
	rule := s.ruleFor(r, target, makes)
	if r.op == opSymlink && rule.Allow {
		rule = s.ruleForLink(target, rule)
	}
	switch {
	case !rule.Allow && makes && exists(target):
		return result(unix.EEXIST) // as mkdir -p expects of each folder on the way
	case !rule.Allow && !makes && !exists(target):
		return result(unix.ENOENT)
	case !rule.Allow && deletes:
		s.bin.noteRefused(target)
		return s.refuse(fence.Write, target, rule)
	case !rule.Allow:
		return s.refuse(fence.Write, target, rule)
	case deletes && !s.bin.take(target):
		return result(unix.EACCES)
	case r.op == opAttributes, r.op == opTruncate && s.writable.holds(target), s.isOpen(path.Dir(target)):
		return reply{}
	}
	return s.noteMade(target, rule, s.changeFor(r, target, flags, value))
}

// path returns the resolved path that a pair of arguments names.
func (r *request) path(a pathArguments, follow bool) (string, bool) {
	if a.path == 0 {
		return r.pathAt(r.folder(a))
	}
	return r.resolve(r.folder(a), r.text(r.argument(a.path)), follow)
}

// folder returns the descriptor that a path is relative to.
func (r *request) folder(a pathArguments) int32 {
	if a.dir == 0 {
		return unix.AT_FDCWD
	}
	return int32(r.argument(a.dir))
}

type folderKey struct {
	tree *pathrule.Tree
	path string
}

// maxFolders bounds the supervisor's memory of cursors.
const maxFolders = 4096

func (s *supervisor) cursor(tree *pathrule.Tree, name string) pathrule.Cursor {
	if name == "/" {
		return tree.Root()
	}
	key := folderKey{tree, path.Dir(name)}
	folder, known := s.folders[key]
	if !known {
		if len(s.folders) >= maxFolders {
			clear(s.folders)
		}
		folder = s.cursor(tree, key.path)
		s.folders[key] = folder
	}
	return folder.Down(path.Base(name))
}

// decide returns the rule that holds for a process. A loan is looked into only where it matters.
func (s *supervisor) decide(r *request, c pathrule.Cursor, isNew func() bool) *pathrule.Rule {
	rule := c.Rule(func(rule *pathrule.Rule) bool { return rule.By == nil && !rule.OnlyNew })
	if rule.Allow {
		return rule
	}
	return c.Rule(func(rule *pathrule.Rule) bool {
		return (!rule.OnlyNew || isNew()) && (rule.By == nil || r.actsFor(rule.By, s.plan.Projects))
	})
}

func never() bool { return false }

// ruleFor returns the rule that decides a change of a path. If makes is set, the change would create it.
func (s *supervisor) ruleFor(r *request, target string, makes bool) *pathrule.Rule {
	rule := s.decide(r, s.cursor(s.writes, target), func() bool { return makes && !exists(target) })
	if !rule.Allow && rule.Why == "" && s.made.holds(target) {
		return &pathrule.Rule{Allow: true}
	}
	return rule
}

// ruleForLink keeps a symbolic link from standing in for a folder with protected paths in it.
func (s *supervisor) ruleForLink(target string, rule *pathrule.Rule) *pathrule.Rule {
	protects := func(rule *pathrule.Rule) bool {
		return rule.Allow && !rule.OnlyNew || rule.Why != "" && !rule.IfPresent
	}
	c := s.cursor(s.writes, target)
	if slices.Contains(s.plan.Anchors, target) || c.Rule(protects).Allow && c.Varies(protects) {
		return &pathrule.Rule{Why: "a link there would stand in for protected files"}
	}
	return rule
}

// noteMade remembers what the command has made where it may only add, since that is its own to change.
func (s *supervisor) noteMade(target string, rule *pathrule.Rule, r reply) reply {
	if rule.OnlyNew && r.errno == 0 {
		s.made[target] = true
	}
	return r
}

// refuse denies a call, and reports that unless the call would have failed or mattered to nobody.
func (s *supervisor) refuse(action fence.Action, target string, rule *pathrule.Rule) reply {
	tree, needed, mode := s.reads, target, uint32(unix.R_OK)
	if action == fence.Write {
		tree, mode = s.writes, unix.W_OK
		if !exists(target) || unix.Access(target, mode) != nil {
			needed = path.Dir(target)
		}
	}
	if err := unix.Access(needed, mode); err != nil && rule.Why == "" || !exists(needed) {
		return result(err)
	}
	if !strings.Contains(target, "/__pycache__") { // Python tries, and does without
		s.blocked(s.plan.Blocked(action, target, tree, rule))
	}
	return result(unix.EACCES)
}

func (s *supervisor) open(r *request, flags int, mode uint64) reply {
	const exclusive = unix.O_CREAT | unix.O_EXCL
	writes := flags&writeFlags != 0
	if flags&unix.O_PATH != 0 || !writes && (!s.plan.WatchReads || flags&unix.O_DIRECTORY != 0) {
		return reply{}
	}
	name := r.text(r.argument(r.at.path))
	if !writes && isLibrary(name) {
		return reply{}
	}
	target, ok := r.resolve(r.folder(r.at), name, flags&unix.O_NOFOLLOW == 0 && flags&exclusive != exclusive)
	if !ok || flags&unix.O_TMPFILE == unix.O_TMPFILE { // a file without a name, until it is linked
		return reply{}
	}
	if flags&unix.O_ACCMODE != unix.O_WRONLY {
		switch rule := s.decide(r, s.cursor(s.reads, target), never); {
		case !rule.Allow && exists(target):
			return s.refuse(fence.Read, target, rule)
		case !rule.Allow && !writes:
			return reply{}
		}
	}
	if !writes {
		if s.readable.holds(target) || kindOf(target) != unix.DT_REG {
			return reply{}
		}
		return s.openFor(r, target, flags, 0) // it has come since Landlock's rules were made
	}

	creates := flags&unix.O_CREAT != 0
	rule := s.ruleFor(r, target, creates)
	// This is how mkstemp makes a file. A tool that saves ~/.toolrc safely starts with one such as ~/tmpXk2fQ9.
	isTemporary := flags&exclusive == exclusive && mode&0o777 == 0o600
	if isTemporary && !rule.Allow && rule.Why == "" && path.Dir(target) == s.plan.Home {
		rule = &pathrule.Rule{Allow: true, OnlyNew: true}
	}
	if rule.Allow && (s.isOpen(path.Dir(target)) || s.writable[target] && exists(target)) {
		return reply{}
	}
	switch found := exists(target); {
	case found && flags&exclusive == exclusive:
		return result(unix.EEXIST)
	case found && flags&writeFlags == unix.O_CREAT, !found && !creates: // nothing would change
		return reply{}
	case !rule.Allow && s.isOutput(target):
		return reply{}
	case !rule.Allow:
		return s.refuse(fence.Write, target, rule)
	case rule.OnlyNew:
		flags |= unix.O_EXCL
	}
	return s.noteMade(target, rule, s.openFor(r, target, flags, mode))
}

// isLibrary reports whether a path is among the system's libraries and data. Those are most
// of what a program reads, and they are not worth resolving.
func isLibrary(name string) bool {
	isIn := func(dir string) bool { return strings.HasPrefix(name, dir) }
	dirs := []string{"/usr/lib/", "/usr/share/", "/lib/", "/lib64/"}
	return slices.ContainsFunc(dirs, isIn) && !strings.Contains(name, "..")
}

// isOutput reports whether a file is one that the command was given as its output, and reopens as /dev/stdout.
func (s *supervisor) isOutput(target string) bool {
	var info unix.Stat_t
	return unix.Stat(target, &info) == nil && slices.ContainsFunc(s.outputs, func(o output) bool {
		return o.info.Dev == info.Dev && o.info.Ino == info.Ino
	})
}

// bind answers a call that may make a file for a socket.
func (s *supervisor) bind(r *request) reply {
	var buffer [unix.SizeofSockaddrUnix]byte
	address := r.read(r.argument(2), buffer[:min(uint32(r.argument(3)), unix.SizeofSockaddrUnix)])
	if len(address) < 2 || binary.NativeEndian.Uint16(address) != unix.AF_UNIX {
		return reply{}
	}
	name, _, _ := strings.Cut(string(address[2:]), "\x00")
	target, ok := r.resolve(unix.AT_FDCWD, name, false)
	if !ok || exists(target) {
		return reply{}
	}
	switch rule := s.ruleFor(r, target, true); {
	case !rule.Allow:
		return s.refuse(fence.Write, target, rule)
	case s.writable.holds(path.Dir(target)):
		return reply{}
	default:
		return s.noteMade(target, rule, s.bindFor(r, target))
	}
}

func (s *supervisor) link(r *request, flags int) reply {
	target, ok := r.path(r.at, false)
	if !ok {
		return reply{}
	}
	rule := s.ruleFor(r, target, true)
	source, named := r.path(r.from, flags&unix.AT_SYMLINK_FOLLOW != 0)
	if rule.Allow && named && isLink(source) {
		rule = s.ruleForLink(target, rule)
	}
	switch {
	case !rule.Allow && exists(target):
		return result(unix.EEXIST)
	case !rule.Allow:
		return s.refuse(fence.Write, target, rule)
	case !named || !exists(source):
		return reply{}
	case !s.ruleFor(r, source, false).Allow:
		// A second name would be a way to change the file. Programs copy it when they hear this.
		return result(unix.EXDEV)
	case s.isOpen(path.Dir(source)) && s.isOpen(path.Dir(target)):
		return reply{}
	}
	return s.noteMade(target, rule, s.linkFor(source, target))
}

func isLink(path string) bool { return kindOf(path) == unix.DT_LNK }

func (s *supervisor) rename(r *request, flags int) reply {
	source, sourceOK := r.path(r.from, false)
	target, targetOK := r.path(r.at, false)
	if !sourceOK || !targetOK {
		return reply{}
	}
	info, err := os.Lstat(source)
	if err != nil {
		return reply{}
	}
	if flags&unix.RENAME_NOREPLACE != 0 && exists(target) { // which is how mv learns that it is a folder
		return result(unix.EEXIST)
	}
	rule := s.ruleFor(r, target, true)
	if denied, by := s.obstacle(r, source, target, info.Mode(), rule); by != nil {
		return s.refuse(fence.Write, denied, by)
	}
	if other, err := os.Lstat(target); err == nil && flags&unix.RENAME_EXCHANGE != 0 {
		if denied, by := s.obstacle(r, target, source, other.Mode(), s.ruleFor(r, source, false)); by != nil {
			return s.refuse(fence.Write, denied, by)
		}
	}
	s.bin.noteRenamed(source, target)
	if s.isOpen(path.Dir(source)) && s.isOpen(path.Dir(target)) {
		return reply{}
	}
	if rule.OnlyNew {
		flags |= unix.RENAME_NOREPLACE
	}
	return s.noteMade(target, rule, s.renameFor(source, target, flags))
}

// obstacle returns a path that a rename must not take away or put in place, with the rule that says so.
func (s *supervisor) obstacle(
	r *request, source, target string, kind fs.FileMode, onTarget *pathrule.Rule,
) (string, *pathrule.Rule) {
	if onTarget.Allow && kind&fs.ModeSymlink != 0 {
		onTarget = s.ruleForLink(target, onTarget)
	}
	if onSource := s.ruleFor(r, source, false); !onSource.Allow {
		return source, onSource
	}
	if !onTarget.Allow {
		return target, onTarget
	}
	if !kind.IsDir() {
		return "", nil
	}
	budget := maxRenamed
	if denied, rule := s.deniedIn(r, source, source, s.cursor(s.writes, source), &budget); rule != nil {
		return denied, rule
	}
	return s.deniedIn(r, source, target, s.cursor(s.writes, target), &budget)
}

// maxRenamed bounds the folders that are searched for protected paths before one rename.
const maxRenamed = 2000

// deniedIn returns an entry below the folder dir that would be protected if the folder were at name.
func (s *supervisor) deniedIn(r *request, dir, name string, c pathrule.Cursor, budget *int) (string, *pathrule.Rule) {
	if *budget--; *budget < 0 || !c.Varies(forMounts) && !c.Floats(forMounts) && !c.Mentioned() {
		return "", nil
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		inner, innerName := c.Down(entry.Name()), name+"/"+entry.Name()
		rule := s.decide(r, inner, never)
		if rule.Allow && entry.Type()&fs.ModeSymlink != 0 {
			rule = s.ruleForLink(innerName, rule)
		}
		if !rule.Allow && (rule.Why != "" || dir == name && !s.made.holds(dir)) {
			return innerName, rule
		}
		if entry.IsDir() {
			if denied, rule := s.deniedIn(r, dir+"/"+entry.Name(), innerName, inner, budget); rule != nil {
				return denied, rule
			}
		}
	}
	return "", nil
}
