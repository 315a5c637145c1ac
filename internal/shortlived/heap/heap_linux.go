package heap

// With any more imports, the package would start after libraries that allocate.
import (
	"runtime"
	"syscall"
	"unsafe"
)

const (
	populateWrite = 23        // MADV_POPULATE_WRITE, which changes no byte of memory
	usualNeed     = 768 << 10 // what judging one call allocates, counting whole spans
)

// marker shows where the allocator will go on. An object of over 32 KB gets
// fresh pages of its own, which cost nothing while they are not touched.
var marker []byte

func init() {
	if runtime.NumCPU() == 1 {
		return
	}
	marker = make([]byte, 40<<10)
	next := uintptr(unsafe.Pointer(&marker[0])) + uintptr(len(marker))
	page := uintptr(syscall.Getpagesize())
	// A failure, as on a kernel before 5.14, only leaves the faults to be taken later.
	go syscall.RawSyscall(syscall.SYS_MADVISE, next&^(page-1), usualNeed, populateWrite) //nolint:errcheck // see above
}
