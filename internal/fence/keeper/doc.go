// Package keeper enforces a plan on Linux, with three mechanisms.
//
// Landlock is the wall. It opens the places that a command may change, and nothing
// that the command does can move it. But it can only allow: it cannot shut one file
// inside an open folder, tell a new ~/.tool from a new ~/.profile, or see chmod.
//
// Mounts, where user namespaces are allowed, shut existing paths inside open folders.
// They make them read-only, or cover them.
//
// A supervisor hears of each call that changes a path, through seccomp, and holds it
// to the whole plan. It refuses what the plan denies, and says what that was. What the
// plan allows and Landlock cannot, it does in the command's stead. A call that it lets
// through still meets the other two, so racing it wins only what they leave open.
// It also puts what the command deletes from the state of tools in a bin, for undo.
//
// There are three processes:
//
//	front     the one that the client started; it works out the walls, and ends as the command ends
//	keeper    puts them up, and supervises until the last background job is gone
//	command
//
// The keeper is a process of its own because it must outlive the front, and because
// the kernel may let only an ancestor read a process's memory.
package keeper
