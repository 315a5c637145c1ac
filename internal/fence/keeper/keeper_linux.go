package keeper

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"example.com/pawl/internal/fence"
)

// A keeper's name tells other keepers that the processes below it are fenced, and how.
const (
	ordinaryName = "pawl-fence"
	tightName    = "pawl-tight"
)

// A keeper sets a fence up, starts the command in it, and stays for as long as anything in it runs.
type keeper struct {
	*enclosure
	front    channel
	command  int // the process
	listener int // -1 unless the whole command is supervised

	mounted    bool
	supervised atomic.Bool

	mu     sync.Mutex
	report fence.Report
	ended  bool
}

// Main is the keeper's program. Its arguments are those after [Flag].
func Main(args []string) (status int) {
	runtime.LockOSThread() // so that the thread which enters the fence is another, and can end
	fd, err := strconv.Atoi(args[0])
	if err != nil {
		return 2
	}
	unix.CloseOnExec(fd)
	k := &keeper{front: channel(fd), listener: -1}
	mounts := len(args) > 1
	if mounts && privatize() != nil {
		k.tell(noMounts, "")
		return 1
	}
	if err := k.start(mounts); err != nil {
		k.tell(failed, err.Error())
		return 1
	}
	k.detach()
	go k.relaySignals()
	k.reap()
	return 0
}

func (k *keeper) tell(what byte, detail string) {
	_ = fence.Send(k.front, append([]byte{what}, detail...)) // if the front is gone, nobody wants to know
}

func (k *keeper) start(mounts bool) error {
	if err := k.receiveJob(); err != nil {
		return err
	}
	if err := k.becomeKeeper(); err != nil {
		return err
	}
	walls, err := receiveWalls(k.front)
	if err != nil {
		return err
	}
	k.readable, k.writable = setOf(walls.readable), setOf(walls.writable)
	protectTargets(k.reads, walls.readLinks, k.plan.Home)
	protectTargets(k.writes, walls.writeLinks, k.plan.Home)
	k.spares = takeSpares(k.job.State, walls.rules, !k.readable["/"])
	k.mounted = mounts
	if mounts {
		k.keepState()
		if err := walls.mount(); err != nil {
			return err
		}
	}
	k.bin = newBin(k.plan, fence.BinBeside(k.job.ReportFile))
	proxyURL := ""
	if k.plan.Offline {
		if k.proxy, err = newProxy(); err != nil {
			return err
		}
		proxyURL = k.proxy.url
	}
	env := fence.Environment(os.Environ(), k.job.Mode, proxyURL)

	s := newSupervisor(k.enclosure, k.blocked)
	filter := s.filter
	if k.canSpareInstaller() {
		if variables, err := k.awaitScripts(s); err == nil { // a client's own sandbox may forbid the socket
			env, filter = append(env, variables...), nil
		}
	}
	started := make(chan error)
	go func() { started <- k.enter(walls.rules, filter, env) }()
	if err := <-started; err != nil {
		return err
	}
	unix.Umask(0) // the supervisor applies the caller's
	if k.listener >= 0 {
		k.supervised.Store(true)
		go s.serve(k.listener)
	}
	if k.proxy != nil {
		go k.serveProxy()
	}
	return nil
}

// receiveJob does all that needs no more than the job, while the front looks at the disk.
func (k *keeper) receiveJob() error {
	text, err := fence.Receive(k.front)
	if err != nil {
		return err
	}
	k.enclosure = &enclosure{outputs: outputs(), group: unix.Getpgrp()}
	if k.job, err = fence.DecodeJob(text); err != nil {
		return err
	}
	if k.plan, err = fence.NewPlan(k.job); err != nil {
		return err
	}
	k.trees, err = compile(k.plan)
	return err
}

// keepState holds on to Pawl's state, which is about to be covered for this process too.
func (k *keeper) keepState() {
	fd, err := unix.Open(k.job.State, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	if rest, ok := strings.CutPrefix(k.job.ReportFile, k.job.State); ok {
		k.job.ReportFile = descriptorPath(fd) + rest
	}
	k.job.State = descriptorPath(fd)
}

func (k *keeper) becomeKeeper() error {
	name := []byte(ordinaryName + "\x00")
	if k.job.Mode == fence.Tight {
		name = []byte(tightName + "\x00")
	}
	_, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_NAME, uintptr(unsafe.Pointer(&name[0])), 0)
	return errors.Join(
		errorOf(errno),
		unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0), // daemons stay its descendants
		unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0),        // and none of them can take it over
	)
}

// enter puts the calling thread in the fence and starts the command from it. The thread
// is never unlocked, so it ends with its goroutine, and the rest of the keeper stays outside.
func (k *keeper) enter(rules *ruleset, filter program, env []string) (err error) {
	runtime.LockOSThread()
	if err := k.dropCapabilities(); err != nil {
		return fmt.Errorf("cannot drop capabilities: %w", err)
	}
	if err := rules.enforce(); err != nil {
		return err
	}
	if filter != nil {
		// A process can have only one supervisor, so a fence inside a fence goes without.
		k.listener, err = filter.install()
		if err != nil && (k.plan.Offline || k.plan.WatchReads && !errors.Is(err, unix.EBUSY)) {
			return err
		}
	}
	argv := k.job.Argv
	k.command, err = syscall.ForkExec(argv[0], argv, &syscall.ProcAttr{Env: env, Files: []uintptr{0, 1, 2}})
	if err != nil {
		return fmt.Errorf("cannot start %s: %w", argv[0], err)
	}
	return nil
}

// dropCapabilities keeps the command from those that the keeper has in its namespace, and
// keeps root from those that would undo the mounts, or untie a socket from loopback.
func (k *keeper) dropCapabilities() error {
	dangerous := uint32(1<<unix.CAP_SYS_ADMIN | 1<<unix.CAP_SYS_PTRACE | 1<<unix.CAP_DAC_READ_SEARCH)
	if k.plan.Offline {
		dangerous |= 1<<unix.CAP_NET_RAW | 1<<unix.CAP_NET_ADMIN
	}
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var sets [2]unix.CapUserData
	if err := unix.Capget(&header, &sets[0]); err != nil {
		return err
	}
	// Without new privileges, no program that is started gets more than is permitted here.
	sets[0].Effective &^= dangerous
	sets[0].Permitted &^= dangerous
	sets[0].Inheritable &^= dangerous
	return unix.Capset(&header, &sets[0])
}

func (k *keeper) serveProxy() {
	if err := k.proxy.serve(k.job); err != nil {
		why := "the proxy failed: " + err.Error()
		k.blocked(fence.Block{Action: fence.Connect, Target: "any host", Why: why, Sealed: true})
	}
}

// held names the mechanisms that have been in force.
func (k *keeper) held() string {
	held := fence.HeldByLandlock
	if k.supervised.Load() {
		held += "+" + fence.HeldBySeccomp
	}
	if k.mounted {
		held += "+" + fence.HeldByMounts
	}
	if k.proxy != nil {
		held += "+" + fence.HeldByProxy
	}
	return held
}

func (k *keeper) blocked(b fence.Block) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.report.Add(b) && k.ended { // by a background job
		k.job.Store(k.report)
	}
}

// detach lets go of all that the keeper has inherited. The client waits for the command's
// pipes to close, and signals the command's process group.
func (k *keeper) detach() {
	_, _ = unix.Setsid() // it fails only for the leader of a group, which this never is
	_ = unix.Chdir("/")
	null, err := unix.Open(os.DevNull, unix.O_RDWR|unix.O_CLOEXEC, 0)
	open, _ := os.ReadDir("/proc/self/fd")
	for _, entry := range open {
		fd, _ := strconv.Atoi(entry.Name())
		if flags, flagsErr := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); cmp.Or(err, flagsErr) == nil && flags == 0 {
			_ = unix.Dup3(null, fd, 0) // its own descriptors all close on exec
		}
	}
}

// relaySignals passes on what the front is sent. If the front is killed, so is the command.
func (k *keeper) relaySignals() {
	for gone := false; !gone; {
		signal := [1]byte{byte(unix.SIGKILL)}
		n, _ := k.front.Read(signal[:])
		gone = n <= 0
		k.mu.Lock()
		if !k.ended {
			_ = unix.Kill(k.command, unix.Signal(signal[0])) // it may just have ended
		}
		k.mu.Unlock()
	}
}

// reap waits for the command, and then for whatever it has left running.
func (k *keeper) reap() {
	for {
		var status unix.WaitStatus
		pid, err := unix.Wait4(-1, &status, 0, nil)
		switch {
		case errors.Is(err, unix.EINTR):
			continue
		case pid == k.command:
			k.end(status)
			fence.RefreshSurvey(k.job.Home, k.job.State)
		}
		if err != nil || k.ended && k.listener >= 0 && isDeserted(k.listener) {
			return
		}
	}
}

func (k *keeper) end(status unix.WaitStatus) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.ended, k.report.Held = true, k.held()
	if k.proxy != nil {
		for _, b := range k.proxy.blocks() {
			k.report.Add(b)
		}
	}
	if status == 0 {
		k.report.Succeeded(k.job.Unchecked)
	}
	k.bin.close()
	k.job.Store(k.report)
	k.tell(ended, strconv.Itoa(int(status))+" "+string(k.report.Encode()))
}
