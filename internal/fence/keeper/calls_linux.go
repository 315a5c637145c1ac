package keeper

import "golang.org/x/sys/unix"

// An operation is a kind of system call that the supervisor hears of.
type operation uint8

const (
	opOpen    operation = iota + 1
	opOpenHow           // openat2, whose flags are in memory
	opCreate            // creat
	opMkdir
	opMknod
	opSymlink
	opLink
	opRename
	opUnlink
	opRmdir
	opTruncate
	opAttributes // the mode, the owner, the times or an extended attribute
	opBind       // which makes a file for a Unix socket
	opKill
	opKillByDescriptor
	opMount
	opSocket
	opConnect
	opSendTo
	opSendMessage
)

// An argument is the position of a system call's argument, counted from 1. Zero means that there is none.
type argument uint8

// A pathArguments says where a call has a path, and the folder that it is relative to.
// Without a path, the call is about that descriptor's own file.
type pathArguments struct{ dir, path argument }

// A systemCall says what a call does and where its arguments are.
type systemCall struct {
	number       uint32
	op           operation
	at, from     pathArguments // from is the source of a link or a rename
	flags, value argument      // value is a mode, a length or the text of a link
	noFollow     bool          // the call acts on a symbolic link itself
}

// pathCalls returns the calls that can change a path.
func pathCalls() []systemCall {
	first, second := pathArguments{1, 2}, pathArguments{3, 4}
	plain := pathArguments{path: 1}
	return append(olderCalls(),
		systemCall{number: unix.SYS_OPENAT, op: opOpen, at: first, flags: 3, value: 4},
		systemCall{number: unix.SYS_OPENAT2, op: opOpenHow, at: first, value: 3},
		systemCall{number: unix.SYS_MKDIRAT, op: opMkdir, at: first, value: 3},
		systemCall{number: unix.SYS_MKNODAT, op: opMknod, at: first, value: 3},
		systemCall{number: unix.SYS_SYMLINKAT, op: opSymlink, at: pathArguments{2, 3}, value: 1},
		systemCall{number: unix.SYS_LINKAT, op: opLink, from: first, at: second, flags: 5},
		systemCall{number: unix.SYS_RENAMEAT2, op: opRename, from: first, at: second, flags: 5},
		systemCall{number: unix.SYS_UNLINKAT, op: opUnlink, at: first, flags: 3},
		systemCall{number: unix.SYS_TRUNCATE, op: opTruncate, at: plain, value: 2},
		systemCall{number: unix.SYS_BIND, op: opBind},
		systemCall{number: unix.SYS_FCHMOD, op: opAttributes, at: pathArguments{dir: 1}},
		systemCall{number: unix.SYS_FCHOWN, op: opAttributes, at: pathArguments{dir: 1}},
		systemCall{number: unix.SYS_FCHMODAT, op: opAttributes, at: first},
		systemCall{number: unix.SYS_FCHMODAT2, op: opAttributes, at: first, flags: 4},
		systemCall{number: unix.SYS_FCHOWNAT, op: opAttributes, at: first, flags: 5},
		systemCall{number: unix.SYS_UTIMENSAT, op: opAttributes, at: first, flags: 4},
		systemCall{number: unix.SYS_SETXATTR, op: opAttributes, at: plain},
		systemCall{number: unix.SYS_REMOVEXATTR, op: opAttributes, at: plain},
		systemCall{number: unix.SYS_LSETXATTR, op: opAttributes, at: plain, noFollow: true},
		systemCall{number: unix.SYS_LREMOVEXATTR, op: opAttributes, at: plain, noFollow: true},
		systemCall{number: unix.SYS_SETXATTRAT, op: opAttributes, at: first, flags: 3},
		systemCall{number: unix.SYS_REMOVEXATTRAT, op: opAttributes, at: first, flags: 3},
		systemCall{number: unix.SYS_MOUNT, op: opMount},
	)
}

// signalCalls returns the calls with which programs signal other processes.
func signalCalls() []systemCall {
	return []systemCall{
		{number: unix.SYS_KILL, op: opKill},
		{number: unix.SYS_RT_SIGQUEUEINFO, op: opKill},
		{number: unix.SYS_PIDFD_SEND_SIGNAL, op: opKillByDescriptor},
	}
}

// networkCalls returns the calls that can name another host.
func networkCalls() []systemCall {
	return []systemCall{
		{number: unix.SYS_SOCKET, op: opSocket},
		{number: unix.SYS_CONNECT, op: opConnect, value: 2},
		{number: unix.SYS_SENDTO, op: opSendTo, value: 5},
		{number: unix.SYS_SENDMSG, op: opSendMessage},
		{number: unix.SYS_SENDMMSG, op: opSendMessage, value: 3},
	}
}
